"""`memlab.plot`: results, studies and recordings as matplotlib figures."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import combinations, cycle
from textwrap import fill
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from memlab import registry
from memlab.errors import RunError, SettingsError, in_brief
from memlab.figures import Chart
from memlab.plots import drawing, style
from memlab.plots.charts import METRICS, training_of
from memlab.runs.results import Curve, Result, in_a_sentence, out_of, pooling, training_curve
from memlab.settings.allowed import OneOf
from memlab.studies.study import Arm, Study, arms_of, differing, stacked, varied

MOST_CURVES, _MOST_NAMES, _LETTERS_A_LINE, _MOST_LEGEND_LINES = 12, 3, 44, 14


def plot(result: Any, *panels: str, ax: Axes | None = None) -> Figure:
    """The figure of a result, a study or a recording. A notebook shows it; `savefig` saves it.

    A list of results, arms or studies is compared, and runs that differ only in their seeds share a
    band. A dictionary of them gives each its label. Name the `panels` that you want, or any
    metric of training; a wrong name lists them. With `ax`, one panel is drawn in your own figure.
    """
    if ax is not None and not hasattr(ax, "plot"):
        raise SettingsError(f"ax must be one matplotlib Axes; got {in_brief(ax)}")
    if hasattr(result, "trace") and hasattr(result, "scene") and not panels and ax is None:
        return result.trace()
    if isinstance(result, Result) and ax is None and not panels:
        return drawing.figure(*getattr(_own(result.settings), "figure", _diagnostics)(result))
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


def _diagnostics(result: Result) -> tuple[list[Chart], str]:
    """For an experiment with no figure of its own: the return in training, and how PPO fared."""
    s, final = result.settings, result.for_study()["scores"][-1]
    given = [style.setting_in_words(x, getattr(s, x)) for x in s.changed("seed").given]
    title = f"{', '.join([type(s).__name__, *given])}: final mean return {final:.4g}"
    return [training_of(result, metric) for metric in METRICS], f"{title} (seed {s.seed} only)"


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
    what = "panel"
    if any(name not in tuple(available) for name in names):  # only then are the runs worth opening
        try:
            available = _metric_panels(study, labels) | available
        except RunError:
            what = "with no saved runs to give other metrics, panel"
    chosen = [available[OneOf(tuple(available)).check(what, x)] for x in names or usual]
    if ax is not None:
        both_kinds = len({x.settings.scored_by is None for x in study.arms}) > 1
        if len(names) > 1 or (both_kinds and not names):
            raise SettingsError(f"with ax, name one panel: one of {', '.join(available)}")
        chosen[0](ax)
        return ax.figure

    has_rows = {"final", "returns"} & {*(names or usual)}  # one for each arm
    row = 0.15 * (1 + max(map(_lines, labels or labels_of(study.arms))))
    size = (7.4, max(3.3, 0.9 + row * len(study.arms))) if has_rows else (4.8, 3.7)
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
    for as_curves, as_rows, has_scores in (
        ("scores", "final", True),
        ("training", "returns", False),
    ):
        chosen = [n for n, x in enumerate(study.arms) if bool(x.settings.scored_by) == has_scores]
        arms = [study.arms[n] for n in chosen]
        names = [labels[n] for n in chosen] if labels else labels_of(arms, study.diverged)
        if 0 < len(arms) <= MOST_CURVES:
            panel = curves if has_scores else training
            legible = sum(map(_lines, names)) <= _MOST_LEGEND_LINES
            (usual if legible else on_request)[as_curves] = partial(panel, arms=arms, labels=names)
            on_request["training"] = partial(training, arms=arms, labels=names)
        if arms:
            usual[as_rows] = partial(finals, arms=arms, labels=names)
    if cells := largest_grid(study.arms):
        on_request["grid"] = partial(grid, cells=cells)
        if len(study.arms) > MOST_CURVES and len(cells.arms) > 0.75 * len(study.arms):
            return [{"grid": on_request["grid"]}, on_request | usual]
    if len(study.arms) == 1:
        own = getattr(_own(study.arms[0].settings), "PANELS", {})
        on_request |= {name: partial(_own_panel, x, study.arms[0]) for name, x in own.items()}
    return [usual, on_request]


def _metric_panels(study: Study, labels: Sequence[str] | None) -> dict[str, Any]:
    runs = [arm.results() for arm in study.arms]
    names = {name: None for results in runs for name in results[0].training}
    labels = labels or labels_of(study.arms, study.diverged)
    return {name: partial(metric, name=name, runs=runs, labels=labels) for name in names}


def metric(ax: Axes, name: str, runs: Sequence[list[Result]], labels: Sequence[str]) -> None:
    """One metric of training, for each arm that has it. In weights, it is the members' mean."""
    for results, look in zip(runs, _looks(labels), strict=True):
        if all(name in one.training for one in results):
            budget = results[0].settings.training
            pool = pooling(max(budget.updates, *(len(one.training[name]) for one in results)))
            pooled = [
                training_curve(x.training, budget.steps_per_update, name, pool) for x in results
            ]
            steps = max((one.steps for one in pooled), key=len)
            values = stacked([_of_all_members(one).bridged for one in pooled])
            style.band(ax, steps, values, markevery=_marked(len(steps)), **look)
    style.steps_axis(ax, max(one.steps for results in runs for one in results))
    ax.set_ylabel(METRICS.get(name, in_a_sentence(name)))
    style.legend(ax)


def _of_all_members(curve: Curve) -> Curve:
    by_member = np.ma.masked_invalid(curve.values.reshape(len(curve.steps), -1))
    return curve._replace(values=by_member.mean(axis=1).filled(np.nan))


def _own_panel(chart: Callable[[Arm], Chart], arm: Arm, ax: Axes) -> None:
    drawing.draw(ax, chart(arm))


def labels_of(arms: Sequence[Arm], diverged: Sequence[Any] = ()) -> list[str]:
    """What sets each arm apart from the others."""
    everyone = [*(arm.settings for arm in arms), *diverged]
    names, chosen = differing(everyone), varied(everyone)
    kinds = {arm.settings.kind for arm in arms}
    labels = []
    for arm in arms:
        values, kind = arm.settings.as_dict(), type(arm.settings).__name__
        # With many, one that was left out goes unsaid if it has its usual value.
        usual = type(arm.settings)().as_dict() if len(chosen) > _MOST_NAMES else {}
        shown = [
            x for x in values if x in arm.settings.given or (x, values[x]) not in usual.items()
        ]
        words = [style.setting_in_words(name, values[name]) for name in names if name in shown]
        labels.append(", ".join([kind] * (len(kinds) > 1 or not words) + words))
    # Two definitions of one class have the same name and fields.
    return [
        f"{x} ({labels[:n].count(x) + 1})" if labels.count(x) > 1 else x
        for n, x in enumerate(labels)
    ]


def curves(ax: Axes, arms: Sequence[Arm], labels: Sequence[str]) -> None:
    """Scores by generation or by trial."""
    scored_by = {arm.settings.scored_by for arm in arms}
    ends = []
    for arm, look in zip(arms, _looks(labels), strict=True):
        # Beside one long life, a generation stands at the number of trials played by its end.
        every = _trials_in_a_step(arm) if len(scored_by) > 1 else 1
        x = every * np.arange(1, arm.scores.shape[1] + 1)
        style.band(ax, x, arm.scores, markevery=_marked(len(x)), **look)
        ends.append(x[-1])
    name = "trial, counted through the generations" if len(scored_by) > 1 else scored_by.pop()
    style.counting_axis(ax, str(name).capitalize(), max(ends))
    tops = [arm.settings.top_score for arm in arms]
    style.score_axis(ax, None if None in tops else max(tops))
    style.legend(ax)


def training(ax: Axes, arms: Sequence[Arm], labels: Sequence[str]) -> None:
    """The return in training. In weights, the lives follow one another."""
    for arm, look in zip(arms, _looks(labels), strict=True):
        if arm.steps.size:
            returns = arm.by_seed["training_return"].reshape(len(arm.seeds), -1)
            style.band(ax, arm.steps.ravel(), returns, markevery=_marked(arm.steps.size), **look)
    style.steps_axis(ax, max(arm.steps.max(initial=1) for arm in arms))
    ax.set_ylabel("Return of an episode, in training")
    style.legend(ax)


def finals(ax: Axes, arms: Sequence[Arm], labels: Sequence[str]) -> None:
    """Each arm's last score or mean return, with its interval, and a grey mark for each seed."""
    for row, (arm, look) in enumerate(zip(arms, _looks(labels), strict=True)):
        ax.plot(arm.scores[:, -1], [row] * len(arm.seeds), "|", color=style.GREY, markersize=11)
        ax.errorbar([arm.final.mean], [row], xerr=arm.final.half_width, capsize=3, **look)
    ax.set_yticks(range(len(arms)), list(map(_wrapped, labels)), fontsize=8.5)
    name = "Final score" if arms[0].settings.scored_by else "Mean return in evaluation"
    ax.set(xlabel=f"{name} (a grey mark is one seed)", ylim=(len(arms) - 0.5, -0.5))


class Grid(NamedTuple):
    names: tuple[str, ...]  # of the two settings
    arms: dict[tuple[Any, ...], Arm]  # by their values


def largest_grid(arms: Sequence[Arm]) -> Grid | None:
    """The most arms that differ in two numeric settings, and in nothing else."""
    names, values = varied([x.settings for x in arms]), [x.settings.as_dict() for x in arms]
    grids: dict[Any, Grid] = {}
    for arm, own in zip(arms, values, strict=True):
        for pair in combinations([x for x in names if type(own.get(x)) in (int, float)], 2):
            others = pair, arm.settings.kind, *(own.get(x) for x in names if x not in pair)
            grids.setdefault(others, Grid(pair, {})).arms[tuple(own[x] for x in pair)] = arm
    whole = (x for x in grids.values() if all(len(set(v)) > 1 for v in zip(*x.arms, strict=True)))
    return max(whole, key=lambda x: len(x.arms), default=None)


def grid(ax: Axes, cells: Grid) -> None:
    """Each arm's last score or mean return. The setting with more values runs across."""
    axes = [sorted(set(values)) for values in zip(*cells.arms, strict=True)]
    up, across = sorted((0, 1), key=lambda n: len(axes[n]))
    finals = np.full((len(axes[up]), len(axes[across]), 2), np.nan)
    for at, arm in cells.arms.items():
        finals[axes[up].index(at[up]), axes[across].index(at[across])] = arm.final
    top = arm.settings.top_score
    limits = {"vmin": 0, "vmax": top} if top else {}
    image = ax.imshow(finals[..., 0], origin="lower", cmap="cividis", aspect="auto", **limits)
    for row, column in np.argwhere(~np.isnan(finals[..., 0])):
        mean, half_width = finals[row, column]
        words = f"{mean:.1f}" + (f"\n±{half_width:.1f}" if np.isfinite(half_width) else "")
        look = {"ha": "center", "va": "center", "fontsize": 8}
        ax.text(column, row, words, color="kw"[int(image.norm(mean) < 0.55)], **look)
    for axis, n in ((ax.xaxis, across), (ax.yaxis, up)):
        axis.set_ticks(
            range(len(axes[n])), [f"{x:.2g}" if abs(x) < 1 else f"{x:g}" for x in axes[n]]
        )
        axis.set_label_text(in_a_sentence(cells.names[n]))
    ax.set_title(f"Final score{out_of(arm.settings)}" if arm.settings.scored_by else "Mean return")
    ax.grid(False)


def _looks(labels: Sequence[str]) -> list[dict[str, Any]]:
    """An arm looks the same in every panel."""
    many = len(labels) > len(style.COLOURS)
    colours = style.ordered_colours(len(labels)) if many else style.COLOURS
    return [
        {"label": _wrapped(x), "color": colour, "marker": marker, "markersize": 3.5}
        for x, colour, marker in zip(labels, colours, cycle(style.MARKERS))
    ]


def _wrapped(label: str) -> str:
    return fill(style.as_plain(label), _LETTERS_A_LINE)


def _lines(label: str) -> int:
    return 1 + _wrapped(label).count("\n")


def _marked(points: int) -> tuple[int, int]:
    """At most ten markers, the last of them on the last point."""
    every = -(-points // 10)
    return (points - 1) % every, every


def _trials_in_a_step(arm: Arm) -> int:
    if arm.settings.scored_by == "trial":
        return 1
    if "trials" not in (values := arm.settings.as_dict()):
        raise SettingsError(f"{arm.settings.kind} counts no trials, so it cannot share their axis")
    return values["trials"]
