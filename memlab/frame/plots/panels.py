"""Panels that the figures of single runs, studies and labs share. Data is `[seeds, ...]`."""

from collections.abc import Callable, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from memlab.curves import training_curve
from memlab.frame.plots import style
from memlab.frame.results import Result, in_a_sentence
from memlab.studies import Arm, Study

Panel = Callable[[Axes, Study], None]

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


def curves(ax: Axes, arms: dict[str, Arm], title: str, ordered: bool = False) -> None:
    """Scores by generation, a line for each arm."""
    colours = style.ordered_colours(len(arms)) if ordered else style.COLOURS
    longest = max(arm.scores.shape[1] for arm in arms.values())
    for (label, arm), colour, marker in zip(arms.items(), colours, style.MARKERS, strict=False):
        look = {"marker": marker, "markersize": 3.5, "markevery": -(-longest // 12)}
        by_count(ax, arm.scores, color=colour, label=label, **look)
    style.counting_axis(ax, "Generation", longest)
    style.score_axis(ax, max(arm.settings.top_score or 0 for arm in arms.values()) or None)
    ax.set_title(title)
    style.legend(ax)


def finals(ax: Axes, x: Sequence[float], lines: dict[str, list[Arm]], title: str) -> None:
    """The last score against one setting, a line for each list of arms."""
    for (label, arms), colour, marker in zip(
        lines.items(), style.COLOURS, style.MARKERS, strict=False
    ):
        mean, half_width = np.transpose([arm.final for arm in arms])
        look = {"color": colour, "marker": marker, "markersize": 4, "capsize": 3}
        ax.errorbar(x, mean, half_width, label=label, **look)
    style.score_axis(ax, 24, "Final score (correct symbols)")
    ax.set_title(title)
    if len(lines) > 1:
        style.legend(ax)
