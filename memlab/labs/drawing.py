"""What a training lab draws: finished seeds, a run in progress, and earlier runs behind them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from memlab.plots import panels, style
from memlab.plots.style import ShownFigure
from memlab.runs.results import Numbers, baseline_training, pooling, training_curve
from memlab.settings import Learning
from memlab.studies.study import varied

_SHORT_NAMES = {
    "oracle_prob": "oracle prob.",
    "eval_visibility": "elders seen",
    "memory_length": "length",
    "gae_lambda": "λ",
    "kl_balance": "KL balance",
    "kl_weight": "KL weight",
}
_FAINT_COLOURS = (style.GREEN, style.PINK, style.SKY, style.GREY, style.RED)


@dataclass(frozen=True, eq=False)
class View:
    settings: Any
    results: tuple[Any, ...] = ()  # one for each finished seed
    controls: tuple[Any, ...] = ()  # the runs that they are compared with
    earlier: tuple[Any, ...] = ()  # under other settings
    training: dict[str, Numbers] | None = None  # of the first seed, while it runs
    unfinished: Any = None  # its finished generations
    stored: bool = False
    most_seeds: bool = False  # no more can be added
    activity: str = "done"
    progress: float = 0

    @property
    def busy(self) -> bool:
        return self.activity not in ("done", "stopped")

    @property
    def trainings(self) -> list[dict[str, Numbers]]:
        """The metrics of each finished seed, or else of the run in progress."""
        return [one.training for one in self.results] or list(filter(None, [self.training]))

    @property
    def references(self) -> dict[str, Numbers]:
        """Each seed has its own worlds, so these are means over the seeds, as the scores are."""
        by_seed = [one.references for one in self.results]
        return {name: np.mean([x[name] for x in by_seed], axis=0) for name in by_seed[0]}

    @property
    def seeds(self) -> str:
        count = len(self.results)
        words = f"{count} seeds, 95% band" if count > 1 else "one seed"
        return words + (", stored" if self.stored and count == 1 else "")


def canvas(
    view: View,
    columns: int,
    named: tuple[str, ...],
    rows: int = 1,
    height: float = 2.9,
    again: ShownFigure | None = None,
) -> tuple[ShownFigure, list[Axes]]:
    """A lab whose axes look alike in every frame can draw `again` on its last figure."""
    if again is None:
        figure, axes = style.new_figure(columns, rows, panel=(9 / columns, height / rows + 0.8))
    else:
        figure, axes = _emptied(again), again.axes
    # Fixed margins draw in half the time, and keep the axes still from frame to frame.
    figure.set_layout_engine(None)
    height = figure.get_figheight()
    figure.subplots_adjust(0.07, 0.5 / height, 0.74, 1 - 0.65 / height, wspace=0.33, hspace=0.45)
    values = view.settings.as_dict()
    title = ", ".join(_in_words(name, values[name]) for name in named)
    title += " (stopped)" if view.activity == "stopped" else ""
    figure.suptitle(title[0].upper() + title[1:], x=0.07, ha="left", fontsize=11, weight="bold")
    return figure, axes


def _emptied(figure: ShownFigure) -> ShownFigure:
    """Its axes and their ticks stay, since making those is half the cost of a figure."""
    figure.legends.clear()
    for ax in figure.axes:
        for artist in (*ax.lines, *ax.collections, *ax.texts):
            artist.remove()
        ax.relim()
        ax.set(xlim=(0, 1), ylim=(0, 1), autoscale_on=True)
    return figure


def with_legend(figure: ShownFigure, ax: Axes) -> ShownFigure:
    if (entries := ax.get_legend_handles_labels())[0]:
        place = {"loc": "upper left", "bbox_to_anchor": (0.745, 0.87)}
        figure.legend(*entries, fontsize=8.5, frameon=False, **place)
    return figure


def metric_panel(ax: Axes, view: View, metric: str) -> None:
    for result, look in _earlier(view):
        ax.plot(*_curve(result.training, result.settings, metric), **look)
    label = f"This run: {view.seeds}"
    training_band(ax, view.trainings, view.settings, metric, color=style.BLUE, label=label)
    style.steps_axis(ax, view.settings.training.steps)
    panels.metric_axis(ax, metric)


def training_band(
    ax: Axes, trainings: list[dict[str, Numbers]], settings: Learning, metric: str, **look: Any
) -> None:
    if curves := [_curve(training, settings, metric) for training in trainings]:
        style.band(ax, curves[0].steps, [one.bridged for one in curves], **look)


def _curve(training: dict[str, Numbers], settings: Learning, metric: str) -> Any:
    budget = settings.training
    return training_curve(training, budget.steps_per_update, metric, pooling(budget.updates))


def generation_scores(ax: Axes, view: View, by_seed: list[Numbers]) -> None:
    s = view.settings
    if by_seed:
        panels.generations(ax, np.array(by_seed), f"This run: {view.seeds}", s.generations)
    for result, look in _earlier(view):
        panels.by_count(ax, [result.score_by_generation], **look)
    style.counting_axis(ax, "Generation", s.generations)
    style.score_axis(ax, s.top_score)


def _earlier(view: View) -> Iterator[tuple[Any, dict[str, Any]]]:
    """Each earlier run, with a faint look and a label that says how it differs from this one."""
    now = view.settings
    for result, colour in zip(view.earlier, _FAINT_COLOURS, strict=False):
        if view.results and not _in_the_same_worlds(result.references, view.references):
            continue  # its scores could stand above the best that these worlds allow
        then, in_force = result.settings.as_dict(), now.as_dict()
        differ = (x for x in varied([result.settings, now]) if then[x] != in_force[x])
        changes = [_in_words(name, then[name]) for name in differ]
        label = "Earlier: " + ",\n".join(changes)
        yield result, {"color": colour, "alpha": 0.5, "linewidth": 1.2, "label": label, "zorder": 1}


def _in_the_same_worlds(references: dict[str, Any], others: dict[str, Any]) -> bool:
    return all(
        name in others and np.shape(x) == np.shape(others[name]) and np.allclose(x, others[name])
        for name, x in references.items()
    )


def _in_words(name: str, value: Any) -> str:
    return style.as_plain(style.setting_in_words(name, value, 2, _SHORT_NAMES))


def lab_training(ax: Axes, view: View) -> None:
    metric_panel(ax, view, "mean_return")
    _, label, *_ = view.settings.contenders.values()
    look = {"color": style.ORANGE, "linestyle": "--", "label": label}
    baselines = [baseline_training(one) for one in view.trainings]
    training_band(ax, baselines, view.settings, "mean_return", **look)
    ax.set_title("Training")


def not_measured(*axes: Axes) -> None:
    for ax in axes:
        ax.set_axis_off()
        ax.text(0.5, 0.5, "Not measured yet", ha="center", color=style.GREY)
