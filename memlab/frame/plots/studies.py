"""The figure of a study: the named panels of a shipped one, or general ones for any other."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from matplotlib.axes import Axes

from memlab import registry
from memlab.errors import SettingsError
from memlab.frame.allowed import OneOf
from memlab.frame.design import Design
from memlab.frame.plots import comparing, style
from memlab.frame.plots.panels import Panel
from memlab.studies import Study


def figure(study: Study, names: Sequence[str], ax: Axes | None, labels: Any = None) -> Any:
    design = None if labels else _design_of(study)
    available = {
        name: panel
        for own in registry.gather("study_plots", "PANELS")
        for name, panel in own.get(design, {}).items()
    }
    general = not available
    available = available or _general_panels(study, labels, on_request=bool(names))
    chosen = [available[OneOf(tuple(available)).check("panel", x)] for x in names or available]
    if ax is not None:
        if len(names) > 1 or (
            not names and len({x.settings.scored_by is None for x in study.arms}) > 1
        ):
            raise SettingsError(f"with ax, name one panel: one of {', '.join(available)}")
        chosen[0](ax, study)
        return ax.figure

    columns = 1 if general else min(len(chosen), 2)
    size = (6.4, max(3.3, 0.9 + 0.3 * len(study.arms))) if general else (4.8, 3.7)
    drawn, axes = style.new_figure(columns, -(-len(chosen) // columns), size)
    for ax, panel in zip(axes, chosen, strict=False):
        panel(ax, study)
    for ax in axes[len(chosen) :]:
        ax.remove()
    counts = sorted({len(arm.seeds) for arm in study.arms})
    note = style.seeds_note(*counts).capitalize()
    if design in ("other-tuning", "memories-tuning", "crowd-tuning", "worlds-tuning"):
        seeds = " or ".join(map(str, counts))
        note = f"Each mark is one point of a grid: a mean of {seeds} seeds"
    if study.diverged:
        note += f". Arms that diverged, and are not shown: {len(study.diverged)}"
    drawn.supxlabel(note, fontsize=9, color=style.GREY)
    return drawn


def _design_of(study: Study) -> str | None:
    """By its arms and not its name, since a user may rename a study, or give theirs that name."""

    def fits(design: Design) -> bool:
        return len(study.arms) == len(design.arms) and all(one in study for one in design.arms)

    fitting = [name for name, design in registry.designs().items() if fits(design)]
    return study.name if study.name in fitting else next(iter(fitting), None)


def _general_panels(
    study: Study, labels: Sequence[str] | None, on_request: bool
) -> dict[str, Panel]:
    """Scores and returns never share an axis. Arms with scores show their training `on_request`."""

    def draw(panel: Any, chosen: list[int], ax: Axes, study: Study) -> None:
        arms = [study.arms[n] for n in chosen]
        own = comparing.labels_of(arms, study.diverged)
        panel(ax, arms, [labels[n] for n in chosen] if labels else own)

    panels: dict[str, Panel] = {}
    for curves, finals, has_scores in (("scores", "final", True), ("training", "returns", False)):
        chosen = [n for n, x in enumerate(study.arms) if bool(x.settings.scored_by) == has_scores]
        if 0 < len(chosen) <= comparing.MOST_CURVES:
            panels[curves] = partial(
                draw, comparing.curves if has_scores else comparing.training, chosen
            )
            if on_request:
                panels["training"] = partial(draw, comparing.training, chosen)
        if chosen:
            panels[finals] = partial(draw, comparing.finals, chosen)
    return panels
