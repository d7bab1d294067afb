"""The panels on the frontier. Each draws an `Arm` of one seed or of many."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes

from memlab.frontier import Frontier, FrontierResult
from memlab.intervals import mean_interval
from memlab.plots import panels, style
from memlab.plots.style import ShownFigure
from memlab.studies import Arm


def figure(result: FrontierResult) -> ShownFigure:
    arm, s = Arm.from_results([result]), result.settings
    figure, (training, unseen, larger) = style.new_figure(3, panel=(4.3, 3.6))
    panels.with_baseline(training, arm)
    coverage(unseen, arm)
    coverage(larger, arm, larger=True)
    figure.suptitle(f"Choosing a path: budget {s.budget}, loops {s.loops:.2g} (seed {s.seed} only)")
    return figure


def coverage(ax: Axes, arm: Arm, larger: bool = False) -> None:
    names, settings = Frontier.contenders, arm.settings.as_dict()
    group, blocks = ("larger", 2 * settings["blocks"]) if larger else ("return", settings["blocks"])
    mean, half_width = mean_interval(np.transpose([arm.by_seed[f"{group}/{x}"] for x in names]))
    colours = [style.BLUE, style.ORANGE, *[style.GREY] * (len(names) - 2)]
    spread = half_width if len(arm.seeds) > 1 else None
    drawn = ax.barh(list(names.values()), mean, color=colours, xerr=spread, capsize=2)
    ax.bar_label(drawn, fmt="%.1f", padding=3, fontsize=9)
    ax.invert_yaxis()
    ax.grid(False, axis="y")
    ax.set(xlabel="Blocks covered", ylabel="Policy", xlim=(0, 1.15 * blocks))
    ax.set_title(f"Unseen programs of {blocks} blocks")


PANELS = {"unseen": coverage, "larger": partial(coverage, larger=True)}
