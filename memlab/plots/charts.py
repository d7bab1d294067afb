"""Charts and marks that single runs, studies and labs share. Data is `[seeds, ...]`."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from memlab.figures import Axis, Chart, Dots, Line
from memlab.intervals import mean_interval
from memlab.plots.style import SCORE, ordered_colours
from memlab.runs.results import Numbers, in_a_sentence, pooling, training_curve
from memlab.settings import Learning
from memlab.studies import Arm

METRICS = {
    "mean_return": "Return of an episode",
    "entropy": "Entropy (nats)",
    "explained_variance": "Explained variance",
    "value_loss": "Value loss",
    "approximate_kl": "Approximate KL (nats)",
    "clip_fraction": "Clip fraction",
}


def steps_axis(total: float) -> Axis:
    return Axis("Environment steps", 0, total)


def score_axis(top: int | None) -> Axis:
    """`top` is a sequence's length, or None for a task whose best score is not known."""
    return Axis("Score") if top is None else Axis(SCORE, 0, top * 1.04)


def by_count(by_seed: ArrayLike, *look: str) -> Line:
    """A value for each generation, or each trial, counted from 1."""
    return Line(np.arange(1, np.shape(by_seed)[1] + 1), mean_interval(by_seed), *look)


def generations(by_seed: ArrayLike, label: str, planned: int) -> list[Any]:
    """The headline curve: a score for each generation, marked in that generation's colour."""
    line = by_count(by_seed, label)
    return [line, Dots(np.c_[line.x, line.y.mean], ordered_colours(planned)[: len(line.x)])]


def references(scores: dict[str, Any], count: int, every: int = 1) -> list[Line]:
    """A line for each of a task's scores to compare with, across `count` places of the axis.

    In a changing world it has a step for each score, which covers `every` places.
    """
    lines = []
    best_first = sorted(scores, key=lambda name: -np.mean(scores[name]))
    for name, look in zip(best_first, cycle(("dotted", "dashes", "dash-dots"))):
        steps = np.atleast_1d(scores[name])
        edges = 0.5 + np.arange(len(steps) + 1) * (every if np.ndim(scores[name]) else count)
        lines.append(Line(edges.repeat(2)[1:-1], steps.repeat(2), in_a_sentence(name), "ink", look))
    return lines


def training_line(
    by_seed: Sequence[dict[str, Numbers]], settings: Learning, metric: str, *look: str
) -> Line:
    budget = settings.training
    pool = pooling(budget.updates)
    curves = [training_curve(one, budget.steps_per_update, metric, pool) for one in by_seed]
    return Line(curves[0].steps, mean_interval([one.bridged for one in curves]), *look)


def training(lines: Sequence[Line], settings: Learning, metric: str, title: str = "") -> Chart:
    y = Axis("KL from the prior (nats)" if metric == "kl" else METRICS[metric])
    if metric == "explained_variance":  # it has no floor once the targets stop varying
        y = Axis(y.label, -1, 1.1)
    return Chart(lines, steps_axis(settings.training.steps), y, title)


def training_of(result: Any, metric: str = "mean_return", title: str = "") -> Chart:
    line = training_line([result.training], result.settings, metric)
    return training([line], result.settings, metric, title)


def with_baseline(arm: Arm) -> Chart:
    """The training of an agent, always blue, and of its learned baseline, always orange."""
    agent, baseline, *_ = arm.settings.contenders.values()
    own, other = (mean_interval(arm.by_seed[f"{x}training_return"]) for x in ("", "baseline_"))
    lines = [Line(arm.steps, own, agent), Line(arm.steps, other, baseline, "orange", "dashes")]
    return training(lines, arm.settings, "mean_return", "Training")
