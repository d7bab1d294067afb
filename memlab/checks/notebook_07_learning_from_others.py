"""Checks for notebook 7: learning from others."""

from functools import partial
from typing import Any

import numpy as np

from memlab.accumulation.baselines import oracle_score
from memlab.checks.comparing import DRAWS, as_often, compare, draws
from memlab.checks.judging import FLAG, Answer, exercise, require


@exercise()
def belief(answer: Answer) -> None:
    def right(
        guesses: Any, p: Any, symbols: int, combine: Answer = np.prod, scale: bool = True
    ) -> Any:
        weight = combine(p[:, None] * np.eye(symbols)[guesses] + (1 - p[:, None]) / symbols, axis=0)
        return weight / weight.sum() if scale else weight

    cases = [
        ([1], [0.4], 3),
        ([0, 0], [0.4, 0.4], 3),
        ([2, 1], [0.0, 0.95], 3),
        ([0, 3, 3, 1, 0], [0.8, 0.2, 0.65, 0.5, 0.1], 4),
    ]
    mistakes: dict[str, Answer] = {
        "adds the evidence. It should be multiplied.": partial(right, combine=np.sum),
        "leaves the weights unscaled. They should have a sum of 1.": partial(right, scale=False),
    }
    compare(answer, right, cases, mistakes, static=[2])


@exercise()
def copier_score(answer: Answer) -> None:
    def right(p: float, visibility: float, symbols: int, length: int) -> Any:
        return oracle_score(p * visibility, symbols, length)

    mistakes: dict[str, Answer] = {
        "forgets that a guessing oracle is still right now and then.": (
            lambda p, v, s, n: sum((v * p + (1 - v) / s) ** k for k in range(1, n + 1))
        ),
        "draws visibility once a trial. It should be drawn at each step.": (
            lambda p, v, s, n: v * right(p, 1, s, n) + (1 - v) * right(p, 0, s, n)
        ),
        "starts the powers at 0. They should run from 1 to the length.": lambda p, v, s, n: (
            1 + right(p, v, s, n - 1)
        ),
    }
    cases = [(0.5, 1.0, 2, 2), (1.0, 0.5, 2, 2), (0.9, 0.7, 3, 24), (1.0, 1.0, 3, 24)]
    cases += [(0.0, 0.8, 4, 3), (0.6, 0.0, 5, 1), (0.35, 0.85, 7, 5), (0.99, 0.98, 2, 40)]
    compare(answer, right, cases, mistakes, jit=False)


@exercise(visible=FLAG, knows=FLAG)
def advise(answer: Answer) -> None:
    def events(visible: Any, knows: Any, both: Any) -> Any:
        return {"visible": visible, "knows": knows, "both": both}

    def frequencies(p: float, visibility: float) -> Any:
        visible, knows = draws(lambda *x: tuple(answer(*x)), p, visibility)
        require(np.isin([visible, knows], (0, 1)).all(), "Each result should be true or false.")
        return events(visible.mean(), knows.mean(), (visible * knows).mean())

    def right(p: float, visibility: float) -> Any:
        return events(visibility, p, p * visibility)

    mistakes: dict[str, Answer] = {
        "uses one key for two draws, so they are one draw.": lambda p, v: events(v, p, min(p, v)),
        "has p and visibility swapped. It should return (visible, knows).": (
            lambda p, v: right(v, p)
        ),
        "takes visibility for the chance of being hidden.": lambda p, v: right(p, 1 - v),
        "lets the oracle know only when it is seen.": lambda p, v: events(v, p * v, p * v),
    }
    cases = [(0.3, 0.3), (0.6, 0.8), (0.85, 0.15), (0.1, 1.0), (1.0, 0.45), (0.0, 0.0)]
    heading = f"Here is how often each thing was true in {DRAWS} draws. "
    compare(frequencies, right, cases, mistakes, jit=False, alike=as_often, heading=heading)
