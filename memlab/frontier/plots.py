"""The charts on the frontier. Each draws an `Arm` of one seed or of many."""

from functools import partial

import numpy as np

from memlab.figures import Axis, Bars, Chart, rows
from memlab.frontier import Frontier, FrontierResult
from memlab.intervals import mean_interval
from memlab.plots import charts
from memlab.studies import Arm


def figure(result: FrontierResult) -> tuple[list[Chart], str]:
    arm, s = Arm.from_results([result]), result.settings
    title = f"Choosing a path: budget {s.budget}, loops {s.loops:.2g} (seed {s.seed} only)"
    return [charts.with_baseline(arm), coverage(arm), coverage(arm, larger=True)], title


def coverage(arm: Arm, larger: bool = False) -> Chart:
    names, size = Frontier.contenders, arm.settings.blocks
    group, blocks = ("larger", 2 * size) if larger else ("return", size)
    covered = mean_interval(np.transpose([arm.by_seed[f"{group}/{x}"] for x in names]))
    bars = Bars(range(len(names)), covered, colour=["blue", "orange", *["grey"] * (len(names) - 2)])
    x, y = Axis("Blocks covered", 0, 1.15 * blocks), rows(len(names), [*names.values()])
    return Chart([bars], x, y, f"Unseen programs of {blocks} blocks")


PANELS = {"unseen": coverage, "larger": partial(coverage, larger=True)}
