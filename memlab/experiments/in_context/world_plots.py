"""The panels of the studies of tours and Goal Sequence, in context."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes

from memlab.experiments.in_context import world_studies as design
from memlab.frame.plots import panels, style
from memlab.frame.plots.panels import Panel
from memlab.studies import Study

_REFERENCES = {"tour": ("shortest_tour", "nearest_neighbour"), "goals": ("knowing_the_order",)}


def _equal_time(ax: Axes, study: Study, task: str) -> None:
    arms = design.contenders(task) | {"Random advisers": design.random_advisers(task)}
    generations = arms["Generations"]
    trials = generations.trials * np.arange(1, generations.generations + 1)
    for (label, one), colour, marker in zip(
        arms.items(), style.COLOURS, style.MARKERS, strict=False
    ):
        scores = study[one].scores[:, trials - 1] if one.kind == "rl2" else study[one].scores
        style.band(ax, trials, scores, label=label, color=colour, marker=marker, markersize=4)
    panels.references(ax, {x: study[generations].by_seed[x].mean() for x in _REFERENCES[task]})
    ax.set(xlabel="Trials in a row", ylabel="Score", xticks=trials, title="Equal time")
    _legend_below(ax)


def _harder(ax: Axes, study: Study, arms: dict, references: tuple[str, ...] = ()) -> None:
    panels.curves(
        ax, {label: study[one] for label, one in arms.items()}, "Towards the paper's task"
    )
    usual = study[next(iter(arms.values()))]
    panels.references(ax, {x: usual.by_seed[x].mean() for x in references})
    _legend_below(ax)


def _legend_below(ax: Axes) -> None:
    style.legend(ax, loc="upper center", bbox_to_anchor=(0.45, -0.2), ncols=2, fontsize=9.5)


def _tuning(ax: Axes, study: Study, task: str) -> None:
    lines = {
        label: [study[one] for one in design.grid(settings)]
        for label, settings in design.contenders(task).items()
    }
    for (label, arms), marker in zip(lines.items(), style.MARKERS, strict=False):
        ax.plot([arm.final.mean for arm in arms], marker, label=label)
    tried = [arm.settings.training for arm in lines["Generations"]]
    ax.set_xticks(range(len(tried)), [f"{x.discount}, {x.entropy}" for x in tried], rotation=90)
    ax.set(xlabel="Discount, entropy weight", ylabel="Final score", title=task.capitalize())
    style.legend(ax)


PANELS: dict[str, dict[str, Panel]] = {
    "tours": {
        "time": partial(_equal_time, task="tour"),
        "harder": partial(
            _harder, arms={"Edges": design.TOUR} | design.HARDER_TOURS, references=("random_tour",)
        ),
    },
    "goals": {
        "time": partial(_equal_time, task="goals"),
        "harder": partial(_harder, arms={"Goal slots": design.GOALS} | design.HARDER_GOALS),
    },
    "worlds-tuning": {task: partial(_tuning, task=task) for task in design.DISCOUNTS},
}
