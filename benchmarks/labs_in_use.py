"""Use eight labs in one process, and print the timings as JSON. It runs on the last release too."""

import json
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import psutil

import memlab
from memlab import widgets

PAIRS: list[Any] = [{"visibility": 1 - n / 20, "oracle_prob": n / 20} for n in range(1, 11)]
OTHER_LABS = {
    "Episodic lab": (widgets.EpisodicLab, "cue_prob", (0.3, 0.6)),
    "Frontier lab": (widgets.FrontierLab, "loops", (0.3, 0.6)),
    "World-model lab": (widgets.WorldModelLab, "kl_balance", (0.6,)),
}


def seconds(work: Callable[..., Any], *arguments: Any) -> float:
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def move(lab: Any, values: dict[str, float]) -> None:
    lab.set(**values)
    lab.wait()


def compiled(lab: Any) -> Any:
    """A short run shares its compiled code with a long one."""
    memlab.run(replace(lab.settings, steps=2048))
    return lab


def first_generation(lab: Any, visibility: float) -> tuple[float, float]:
    """Seconds until the lab has a generation's score to draw, and until it has finished."""
    began = time.perf_counter()
    lab.set(visibility=visibility)
    while not (lab.result or lab._view.unfinished):
        time.sleep(0.02)
    first = time.perf_counter() - began
    lab.wait()
    return first, time.perf_counter() - began


def generations(length: int) -> list[float]:
    """The time of a run that hardly trains, less that of one with a single sequence."""
    many = memlab.InContext(length=length, steps=2048)
    one = many.changed(sequences=1)
    return [seconds(memlab.run, many) - seconds(memlab.run, one) for _ in range(2)][1:]


def measure() -> dict[str, list[float]]:
    """The first run of each kind compiles, and is not counted."""
    settings, lab = memlab.InContext(preset="lab"), widgets.InContextLab()
    memlab.run(settings)
    rows = {
        "To the scores": [seconds(memlab.run, replace(settings, **x)) for x in PAIRS],
        "To the finished figure": [seconds(move, lab, x) for x in PAIRS],
        "Visibility in the generations": [
            seconds(move, lab, {"eval_visibility": n / 10}) for n in range(5)
        ],
    }
    labs = [lab, widgets.PlayLab(), widgets.LineageLab(), widgets.PPOLab()]
    move(labs[-1], {"clip": 0.3})
    for name, (kind, slider, values) in OTHER_LABS.items():
        labs.append(compiled(kind()))
        rows[name] = [seconds(move, labs[-1], {slider: x}) for x in values]
    labs.append(compiled(widgets.InWeightsLab()))
    first, last = first_generation(labs[-1], 0.8)
    rows |= {"In-weights lab": [last], "Its first generation": [first]}
    rows["Memory, GB"] = [psutil.Process().memory_info().rss / 1e9]
    return rows | {f"Generations at length {n}": generations(n) for n in (24, 240)}


if __name__ == "__main__":
    print(json.dumps(measure()))
