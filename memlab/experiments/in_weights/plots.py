"""The figure of one run of in-weights accumulation."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from memlab.experiments.in_weights import InWeightsResult
from memlab.plots import panels, style
from memlab.plots.style import ShownFigure
from memlab.studies.study import Arm


def figure(result: InWeightsResult) -> ShownFigure:
    s = result.settings
    figure, (training, scores) = style.new_figure(2)
    steps, returns = result.best_member_curve
    lives(training, steps, [returns])
    style.steps_axis(training, steps.max())
    training.set_title(
        "Training" if s.one_lifetime else "Training of each generation's best member"
    )

    label = "One lifetime" if s.one_lifetime else "Mean of the members"
    panels.generations(scores, [result.score_by_generation], label)
    if s.members > 1:
        generation = np.repeat(np.arange(1, s.generations + 1), s.members)
        members = result.score_by_member.ravel()
        scores.scatter(generation, members, marker="_", color=style.GREY, label="Members")
    panels.references(scores, result.references)
    x_label = "Generations' worth of steps" if s.one_lifetime else "Generation"
    style.counting_axis(scores, x_label, s.generations)
    style.score_axis(scores, s.top_score)
    scores.set_title("Expected score, playing alone")
    style.legend(scores)
    figure.suptitle(f"In weights: {s.method}, entropy {s.training.entropy:g} (seed {s.seed} only)")
    return figure


def lives(ax: Axes, steps: ArrayLike, by_seed: ArrayLike) -> None:
    """Training returns, `[seeds, generations, points]`, each generation in its colour."""
    steps, by_seed = np.asarray(steps), np.asarray(by_seed)
    for index, colour in enumerate(style.ordered_colours(len(steps))):
        style.band(ax, steps[index], by_seed[:, index], color=colour, marker=".", markersize=3)
    ax.set_ylabel("Return of an episode")


def _lives_of(ax: Axes, arm: Arm) -> None:
    lives(ax, arm.steps, arm.by_seed["training_return"])
    style.steps_axis(ax, arm.steps.max())
    ax.set_title("In weights: each generation's best member")


PANELS = {"lives": _lives_of}
