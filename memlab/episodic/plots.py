"""The panels on episodic memory. Each draws an `Arm` of one seed or of many."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from memlab.episodic import Episodic, EpisodicResult
from memlab.intervals import mean_interval
from memlab.plots import panels, style
from memlab.plots.style import ShownFigure
from memlab.runs.results import Numbers
from memlab.studies import Arm

CUES = ("Uncued", "Cued")
STAYS = ("Paid,\ncommon", "Paid,\nrare", "Unpaid,\ncommon", "Unpaid,\nrare")


def figure(result: EpisodicResult) -> ShownFigure:
    arm, s = Arm.from_results([result]), result.settings
    figure, (training, reward, gate, uncued, cued, lesion) = style.new_figure(3, 2, (4.3, 3.4))
    panels.with_baseline(training, arm)
    rewards(reward, arm)
    gates(gate, arm)
    stays(uncued, arm, cued=False)
    stays(cued, arm, cued=True)
    lesions(lesion, arm)
    figure.suptitle(f"The two-step task: cue probability {s.cue_prob:.2g} (seed {s.seed} only)")
    return figure


def bars(ax: Axes, groups: Sequence[str], series: dict[str, Numbers], colours: Any = None) -> None:
    """A bar in each group for each of `series`, whose values are `[seeds, groups]`."""
    width = 0.8 / len(series)
    for index, (label, by_seed) in enumerate(series.items()):
        mean, half_width = mean_interval(by_seed)
        x = np.arange(len(groups)) + (index + 0.5) * width - 0.4
        look = {"color": (colours or style.COLOURS)[index], "label": label, "capsize": 2}
        ax.bar(x, mean, 0.92 * width, yerr=half_width if len(by_seed) > 1 else None, **look)
    ax.set_xticks(range(len(groups)), groups)
    ax.set_xlim(-0.5, len(groups) - 0.5)
    ax.grid(False, axis="x")


def rewards(ax: Axes, arm: Arm, legend: bool = True) -> None:
    names = Episodic.contenders
    series = {label: arm.by_seed[f"reward/{name}"] for name, label in names.items()}
    bars(ax, CUES, series, (*style.COLOURS[:3], style.GREY))
    ax.set(title="Reward", xlabel="Kind of trial", ylabel="Reward of a trial", ylim=(0, 1))
    if legend:
        style.legend(ax, loc="upper left", ncols=2)


def stays(ax: Axes, arm: Arm, cued: bool, legend: bool = True) -> None:
    series = {
        Episodic.contenders[name]: arm.by_seed[f"stay/{name}"][:, int(cued)].reshape(-1, 4)
        for name in ("agent", "lstm")
    }
    bars(ax, STAYS, series)
    ax.set(title=f"{CUES[cued]} trials", ylabel="Stay probability", ylim=(0, 1.05))
    ax.set_xlabel("The trial that the cue points to" if cued else "The trial before")
    if legend:
        style.legend(ax, loc="upper center")


def gates(ax: Axes, arm: Arm) -> None:
    gate = arm.by_seed["gate"]
    ranked = np.take_along_axis(gate, np.argsort(-np.nansum(gate[:, 1:], axis=1))[:, None], axis=-1)
    units = np.arange(1, gate.shape[-1] + 1)
    for index, (colour, dashes) in enumerate(((style.GREY, "--"), (style.BLUE, "-"))):
        look = {"color": colour, "linestyle": dashes, "label": f"{CUES[index]} trials"}
        style.band(ax, units, ranked[:, index], **look)
    style.counting_axis(ax, "Unit, from the most open on cued trials", len(units))
    ax.set(title="The reinstatement gate", ylabel="Mean openness", ylim=(0, 1))
    style.legend(ax)


def lesions(ax: Axes, arm: Arm) -> None:
    intact = arm.by_seed["reward/agent"]
    names = {"most_open": "The most open units", "random": "As many random units"}
    series = {label: intact - arm.by_seed[f"lesion/{name}"] for name, label in names.items()}
    bars(ax, CUES, series, (style.RED, style.GREY))
    ax.set(title="Noise on some units", xlabel="Kind of trial", ylabel="Reward lost in a trial")
    style.legend(ax, loc="upper left")


PANELS = {"rewards": rewards, "gate": gates, "lesion": lesions} | {
    cue.lower(): partial(stays, cued=bool(index)) for index, cue in enumerate(CUES)
}
