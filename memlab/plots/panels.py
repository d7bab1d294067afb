"""Panels that the figures of single runs, studies and labs share. Data is `[seeds, ...]`."""

from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from memlab.plots import style
from memlab.runs.results import Result, in_a_sentence, training_curve
from memlab.studies import Arm

METRICS = {
    "mean_return": "Return of an episode",
    "entropy": "Entropy (nats)",
    "explained_variance": "Explained variance",
    "value_loss": "Value loss",
    "approximate_kl": "Approximate KL (nats)",
    "clip_fraction": "Clip fraction",
}


def metric_axis(ax: Axes, metric: str) -> None:
    ax.set_ylabel("KL from the prior (nats)" if metric == "kl" else METRICS[metric])
    if metric == "explained_variance":  # it has no floor once the targets stop varying
        ax.set_ylim(-1, 1.1)


def by_count(ax: Axes, by_seed: ArrayLike, **look: Any) -> None:
    """A value for each generation, or each trial, counted from 1."""
    style.band(ax, np.arange(1, np.shape(by_seed)[1] + 1), by_seed, **look)


def generations(ax: Axes, by_seed: ArrayLike, label: str, planned: int = 0) -> None:
    """The headline curve: a score for each generation, marked in that generation's colour."""
    mean = np.mean(np.asarray(by_seed), axis=0)
    by_count(ax, by_seed, color=style.BLUE, label=label, linewidth=2)
    colours = style.ordered_colours(planned or len(mean))[: len(mean)]
    ax.scatter(np.arange(1, len(mean) + 1), mean, c=colours, zorder=3)


def references(ax: Axes, scores: dict[str, Any], every: int = 1) -> None:
    """A line for each of a task's scores to compare with.

    In a changing world it has a step for each score, which covers `every` places of the axis.
    """
    for name, dashes in zip(
        sorted(scores, key=lambda name: -np.mean(scores[name])), cycle((":", "--", "-."))
    ):
        look = {"color": style.INK, "linestyle": dashes, "linewidth": 1}
        look["label"] = style.as_plain(in_a_sentence(name))
        if np.ndim(scores[name]):
            edges = 0.5 + every * np.arange(len(scores[name]) + 1)
            ax.plot(edges, [*scores[name], scores[name][-1]], drawstyle="steps-post", **look)
        else:
            ax.axhline(scores[name], **look)


def training_metric(ax: Axes, result: Result, metric: str = "mean_return") -> None:
    curve = training_curve(result.training, result.settings.training.steps_per_update, metric)
    ax.plot(*curve, color=style.BLUE, marker=".", markersize=3)
    metric_axis(ax, metric)
    style.steps_axis(ax, curve.steps[-1])


def with_baseline(ax: Axes, arm: Arm) -> None:
    """The training of an agent, always blue, and of its learned baseline, always orange."""
    agent, baseline, *_ = arm.settings.contenders.values()
    style.band(ax, arm.steps, arm.by_seed["training_return"], label=agent)
    style.band(ax, arm.steps, arm.by_seed["baseline_training_return"], label=baseline, ls="--")
    style.steps_axis(ax, arm.steps[-1])
    ax.set(title="Training", ylabel="Return of an episode")
    style.legend(ax, loc="lower right")
