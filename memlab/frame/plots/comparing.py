"""Panels that set any arms side by side: those of a sweep, or a user's own list of results."""

from collections.abc import Sequence
from itertools import cycle
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from memlab.errors import SettingsError
from memlab.frame.plots import style
from memlab.studies import Arm
from memlab.studies.arms import varied

MOST_CURVES = 12


def labels_of(arms: Sequence[Arm], diverged: Sequence[Any] = ()) -> list[str]:
    """What sets each arm apart from the others."""
    names = varied([*(arm.settings for arm in arms), *diverged])
    kinds = {arm.settings.kind for arm in arms}
    labels = []
    for arm in arms:
        values, kind = arm.settings.as_dict(), type(arm.settings).__name__
        words = [style.setting_in_words(name, values[name]) for name in names if name in values]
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
    ax.set_yticks(range(len(arms)), [fill(style.as_plain(x), 30) for x in labels], fontsize=8.5)
    name = "Final score" if arms[0].settings.scored_by else "Mean return in evaluation"
    ax.set(xlabel=f"{name} (a grey mark is one seed)", ylim=(len(arms) - 0.5, -0.5))


def _looks(labels: Sequence[str]) -> list[dict[str, Any]]:
    """An arm looks the same in every panel."""
    many = len(labels) > len(style.COLOURS)
    colours = style.ordered_colours(len(labels)) if many else style.COLOURS
    return [
        {"label": fill(style.as_plain(x), 44), "color": colour, "marker": marker, "markersize": 3.5}
        for x, colour, marker in zip(labels, colours, cycle(style.MARKERS))
    ]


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
