"""`memlab.plot`: results, studies and recordings as matplotlib figures."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from memlab import registry
from memlab.errors import SettingsError, in_brief
from memlab.plots import comparing, style
from memlab.plots.panels import METRICS, training_metric
from memlab.runs.results import Result
from memlab.settings.allowed import OneOf
from memlab.studies.study import Arm, Study, arms_of


def plot(result: Any, *panels: str, ax: Axes | None = None) -> Figure:
    """The figure of a result, a study or a recording. A notebook shows it; `savefig` saves it.

    A list of results, arms or studies is compared, and runs that differ only in their seeds share a
    band. A dictionary of them gives each its label. For these, name the `panels` that you want;
    a wrong name lists them. With `ax`, one panel is drawn in your own figure.
    """
    if ax is not None and not hasattr(ax, "plot"):
        raise SettingsError(f"ax must be one matplotlib Axes; got {in_brief(ax)}")
    if hasattr(result, "trace") and hasattr(result, "scene") and not panels and ax is None:
        return result.trace()
    if isinstance(result, Result) and ax is None:
        if panels:
            raise SettingsError(f"panels must be left out, except for a study; got {panels!r}")
        return getattr(_own(result.settings), "figure", _diagnostics)(result)
    if isinstance(result, Study):
        return _figure(result, panels, ax)
    if not isinstance(result, Mapping):
        return _figure(Study("comparison", tuple(_arms(result))), panels, ax)
    arms = {str(label): _arms(one) for label, one in result.items()}
    if several := [label for label in arms if len(arms[label]) > 1]:
        raise SettingsError(f"the runs labelled {several[0]!r} must differ only in their seeds")
    return _figure(Study("comparison", tuple(x for [x] in arms.values())), panels, ax, [*arms])


def _own(settings: Any) -> Any:
    experiment = registry.find(settings)
    return experiment.part("plots") if "plots" in experiment.modules() else None


def _diagnostics(result: Result) -> Figure:
    """For an experiment with no figure of its own: the return in training, and how PPO fared."""
    figure, axes = style.new_figure(3, 2, panel=(3.8, 2.8))
    for ax, metric in zip(axes, METRICS, strict=True):
        training_metric(ax, result, metric)
    s, final = result.settings, result.for_study()["scores"][-1]
    title = f"{s.changed('seed')!r}: final mean return {final:.4g} (seed {s.seed} only)"
    figure.suptitle(title, parse_math=False, wrap=True)
    return figure


def _arms(given: Any) -> list[Arm]:
    things = [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
    if not things or not all(isinstance(x, Result | Arm | Study) for x in things):
        raise SettingsError(
            f"result must come from memlab.run or memlab.load, or be a study or a list of these; "
            f"got {in_brief(given)}"
        )
    arms = arms_of(x for x in things if isinstance(x, Result))
    for one in things:
        arms += [one] if isinstance(one, Arm) else getattr(one, "arms", [])
    return arms


def _figure(study: Study, names: Sequence[str], ax: Axes | None, labels: Any = None) -> Any:
    usual, on_request = _panels(study, labels)
    available = usual | {name: x for name, x in on_request.items() if name not in usual}
    chosen = [available[OneOf(tuple(available)).check("panel", x)] for x in names or usual]
    if ax is not None:
        both_kinds = len({x.settings.scored_by is None for x in study.arms}) > 1
        if len(names) > 1 or (both_kinds and not names):
            raise SettingsError(f"with ax, name one panel: one of {', '.join(available)}")
        chosen[0](ax)
        return ax.figure

    has_rows = {"final", "returns"} & {*(names or usual)}  # one for each arm
    size = (6.4, max(3.3, 0.9 + 0.3 * len(study.arms))) if has_rows else (4.8, 3.7)
    columns = 1 if has_rows else min(len(chosen), 2)
    drawn, axes = style.new_figure(columns, -(-len(chosen) // columns), size)
    for ax, panel in zip(axes, chosen, strict=False):
        panel(ax)
    for ax in axes[len(chosen) :]:
        ax.remove()
    note = style.seeds_note(*sorted({len(arm.seeds) for arm in study.arms})).capitalize()
    if study.diverged:
        note += f". Arms that diverged, and are not shown: {len(study.diverged)}"
    drawn.supxlabel(note, fontsize=9, color=style.GREY)
    return drawn


def _panels(study: Study, labels: Sequence[str] | None) -> list[dict[str, Any]]:
    """Those drawn by default, and those on request. Scores and returns never share an axis."""
    usual: dict[str, Any] = {}
    on_request: dict[str, Any] = {}
    for curves, finals, has_scores in (("scores", "final", True), ("training", "returns", False)):
        chosen = [n for n, x in enumerate(study.arms) if bool(x.settings.scored_by) == has_scores]
        arms = [study.arms[n] for n in chosen]
        names = [labels[n] for n in chosen] if labels else comparing.labels_of(arms, study.diverged)
        if 0 < len(arms) <= comparing.MOST_CURVES:
            panel = comparing.curves if has_scores else comparing.training
            usual[curves] = partial(panel, arms=arms, labels=names)
            on_request["training"] = partial(comparing.training, arms=arms, labels=names)
        if arms:
            usual[finals] = partial(comparing.finals, arms=arms, labels=names)
    if cells := comparing.largest_grid(study.arms):
        on_request["grid"] = partial(comparing.grid, cells=cells)
        if len(study.arms) > comparing.MOST_CURVES and len(cells.arms) > 0.75 * len(study.arms):
            return [{"grid": on_request["grid"]}, on_request | usual]
    if len(study.arms) == 1:
        own = getattr(_own(study.arms[0].settings), "PANELS", {})
        on_request |= {name: partial(panel, arm=study.arms[0]) for name, panel in own.items()}
    return [usual, on_request]
