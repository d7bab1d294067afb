"""The figure of one run of in-context accumulation, and its panels."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import ArrayLike

from memlab.accumulation.baselines import ideal_scores
from memlab.experiments.in_context import (
    Family,
    InContext,
    InContextResult,
    best_training_oracle_score,
)
from memlab.plots import panels, style
from memlab.plots.style import ShownFigure
from memlab.studies.study import Arm


def figure(result: InContextResult) -> ShownFigure:
    s = result.settings
    figure, axes = style.new_figure(*((2, 2) if s.elders else (3, 1)), panel=(4.3, 3.9))
    training, last_trials, all_trials = axes[:3]
    if s.elders:
        family_tree(axes[3], result.family)
        style.score_axis(axes[3], s.top_score)
    panels.training_metric(training, result)
    training.set_title("Training, beside oracles")

    panels.generations(last_trials, [result.score_by_generation], "Generations")
    exact_baselines(last_trials, s, every=s.trials)
    style.counting_axis(last_trials, "Generation", s.generations)
    last_trials.set_title("Each generation's last trial, played alone")

    every_trial(all_trials, [result.score_by_trial])
    exact_baselines(all_trials, s, every=1)
    all_trials.set_title("Every trial")
    for ax, every in ((last_trials, 1), (all_trials, s.trials)):
        panels.references(ax, result.references, every)
        style.score_axis(ax, s.top_score)
        style.legend(ax)
    worlds = "sequences" if s.on_the_sequence else "worlds"
    figure.suptitle(
        f"In-context accumulation: memory {s.training.memory}, visibility {s.visibility:.2g}, "
        f"oracle probability {s.oracle_prob:.2g} (seed {s.seed} only; {s.sequences} {worlds})",
        parse_math=False,
        wrap=True,
    )
    return figure


def every_trial(ax: Axes, by_seed: ArrayLike) -> None:
    """`[seeds, generations, trials]` on one axis of trials. Each segment is a new life."""
    by_seed = np.asarray(by_seed)
    _, count, trials = by_seed.shape
    for index, colour in enumerate(style.ordered_colours(count)):
        x = index * trials + np.arange(1, trials + 1)
        name = "Generations, dark to light" if index == 0 else None
        style.band(ax, x, by_seed[:, index], color=colour, marker="o", markersize=3, label=name)
    style.counting_axis(ax, "Trial, counted through the generations", count * trials)


def family_tree(ax: Axes, family: Family) -> None:
    """A dot for each member, and a line from each elder to everyone who watched it."""
    points = np.stack([family.places, family.scores], axis=-1)
    colours = style.ordered_colours(len(points))
    for generation, members in enumerate(points):
        ax.plot(*members.T, "o", color=colours[generation], markersize=3)
        if generation + 1 < len(points):
            elders = members[np.unique(family.elders[generation]).astype(int)]
            pupils = points[generation + 1, ~np.isnan(family.scores[generation + 1])]
            lines = [(elder, pupil) for elder in elders for pupil in pupils]
            faint = np.clip(2 / len(lines) ** 0.6, 0.03, 0.6)
            ax.add_collection(LineCollection(lines, color=colours[generation], alpha=faint, lw=0.7))
            ax.plot(*elders.T, "o", color=style.RED, fillstyle="none", markersize=7, zorder=3)
    style.counting_axis(ax, "Generation", len(points))
    ax.set_title("One lineage: elders are ringed", y=1)


def ideal_learner(ax: Axes, s: InContext, every: int) -> None:
    """After `every` trials, twice that, and so on."""
    ideal = ideal_scores(s.symbols, s.length, s.generations * s.trials)[every - 1 :: every]
    look = {"color": style.INK, "linestyle": ":", "marker": "_" if len(ideal) == 1 else None}
    panels.by_count(ax, [ideal], label="Ideal learner, one long life", **look)


def exact_baselines(ax: Axes, settings: InContext, every: int) -> None:
    if settings.has_exact_baselines:
        ideal_learner(ax, settings, every)
        oracle = best_training_oracle_score(settings)
        ax.axhline(oracle, color=style.GREY, linestyle="--", linewidth=1, label="Best oracle alone")


def _trials_of(ax: Axes, arm: Arm) -> None:
    every_trial(ax, arm.by_seed["score_by_trial"])
    exact_baselines(ax, arm.settings, every=1)
    style.score_axis(ax, arm.settings.top_score)
    style.legend(ax, loc="upper left")


def _family_of(ax: Axes, arm: Arm) -> None:
    family_tree(ax, Family.of(arm))
    style.score_axis(ax, arm.settings.top_score)


PANELS = {"trials": _trials_of, "family": _family_of}
