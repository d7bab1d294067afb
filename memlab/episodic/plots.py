"""The charts on episodic memory. Each draws an `Arm` of one seed or of many."""

from functools import partial
from typing import Any

import numpy as np

from memlab.episodic import Episodic, EpisodicResult
from memlab.figures import Axis, Bars, Chart, counting, places
from memlab.intervals import mean_interval
from memlab.plots import charts
from memlab.runs.results import Numbers
from memlab.studies import Arm

CUES = ("Uncued", "Cued")
STAYS = ("Paid,\ncommon", "Paid,\nrare", "Unpaid,\ncommon", "Unpaid,\nrare")
_BY_CUE = places(2, CUES, "Kind of trial")


def figure(result: EpisodicResult) -> tuple[list[Chart], str]:
    arm, s = Arm.from_results([result]), result.settings
    drawn = [charts.with_baseline(arm), *(panel(arm) for panel in PANELS.values())]
    return drawn, f"The two-step task: cue probability {s.cue_prob:.2g} (seed {s.seed} only)"


def _bars(series: dict[str, Numbers], *colours: str) -> list[Bars]:
    """The values of `series` are `[seeds, places]`."""
    return [
        Bars(range(by_seed.shape[1]), mean_interval(by_seed), label, colour)
        for (label, by_seed), colour in zip(series.items(), colours, strict=True)
    ]


def rewards(arm: Arm) -> Chart:
    series = {label: arm.by_seed[f"reward/{name}"] for name, label in Episodic.contenders.items()}
    bars = _bars(series, "blue", "orange", "green", "grey")
    return Chart(bars, _BY_CUE, Axis("Reward of a trial", 0, 1), "Reward")


def stays(arm: Arm, cued: bool) -> Chart:
    series = {
        Episodic.contenders[name]: arm.by_seed[f"stay/{name}"][:, int(cued)].reshape(-1, 4)
        for name in ("agent", "lstm")
    }
    x = places(4, STAYS, "The trial that the cue points to" if cued else "The trial before")
    y = Axis("Stay probability", 0, 1.05)
    return Chart(_bars(series, "blue", "orange"), x, y, f"{CUES[cued]} trials")


def gates(arm: Arm) -> Chart:
    gate = arm.by_seed["gate"]
    ranked = np.take_along_axis(gate, np.argsort(-np.nansum(gate[:, 1:], axis=1))[:, None], axis=-1)
    lines = [
        charts.by_count(ranked[:, 0], "Uncued trials", "grey", "dashes"),
        charts.by_count(ranked[:, 1], "Cued trials"),
    ]
    x = counting("Unit, from the most open on cued trials", gate.shape[-1])
    return Chart(lines, x, Axis("Mean openness", 0, 1), "The reinstatement gate")


def lesions(arm: Arm) -> Chart:
    intact = arm.by_seed["reward/agent"]
    names = {"most_open": "The most open units", "random": "As many random units"}
    series = {label: intact - arm.by_seed[f"lesion/{name}"] for name, label in names.items()}
    y = Axis("Reward lost in a trial")
    return Chart(_bars(series, "red", "grey"), _BY_CUE, y, "Noise on some units")


PANELS: dict[str, Any] = {
    "rewards": rewards,
    "gate": gates,
    "uncued": partial(stays, cued=False),
    "cued": partial(stays, cued=True),
    "lesion": lesions,
}
