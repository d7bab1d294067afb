"""Checks for notebook 4: PPO with memory."""

from functools import partial
from typing import Any

import jax.numpy as jnp
import numpy as np
from scipy.special import expit

from memlab.checks.comparing import compare, flags, noise, require_slopes
from memlab.checks.judging import FLAG, Answer, exercise


@exercise()
def gru_step(answer: Answer) -> None:
    def cell(weights: Any, kept: Any, read: Any, inputs: Any) -> Any:
        x_r, x_z, x_n = np.split(inputs @ weights["input"], 3, -1)
        h_r, h_z, h_n = np.split(read @ weights["hidden"], 3, -1)
        z = expit(x_z + h_z)
        return z * kept + (1 - z) * np.tanh(x_n + expit(x_r + h_r) * h_n)

    def right(weights: Any, hidden: Any, inputs: Any, first: Any) -> Any:
        hidden = hidden * ~first[:, None]
        return cell(weights, hidden, hidden, inputs)

    def gate_swapped(weights: Any, *rest: Any) -> Any:
        flip = np.repeat([1, -1, 1], len(weights["hidden"]))
        return right({name: x * flip for name, x in weights.items()}, *rest)

    def case(size: int, width: int, first: list[bool]) -> Any:
        weights = {"input": noise(width, 3 * size), "hidden": noise(size, 3 * size, seed=1)}
        arrays = {name: np.array(x) for name, x in weights.items()}
        return arrays, noise(len(first), size, seed=2), noise(len(first), width, seed=3), first

    mistakes: dict[str, Answer] = {
        "keeps the old memory on a first step.": (
            lambda w, h, x, first: right(w, h, x, first & False)
        ),
        "clears after the step, and so loses the first observation.": (
            lambda w, h, x, first: right(w, h, x, first & False) * ~first[:, None]
        ),
        "has g_keep and 1 - g_keep swapped.": gate_swapped,
        "clears the memory only for the gates, and keeps the old one.": (
            lambda w, h, x, first: cell(w, h, h * ~first[:, None], x)
        ),
    }
    cases = [
        case(1, 2, [False]),
        case(1, 2, [True]),
        *(case(2, 4, flags(x)) for x in ("010", "101")),
    ]
    compare(answer, right, cases, mistakes)
    require_slopes(answer, right, cases[2], 1, 2)


@exercise()
def replay(answer: Answer) -> None:
    def add(hidden: Any, inputs: Any, first: Any) -> Any:
        """adds its input to the memory, which it first clears where `first` is true"""
        return hidden * ~first[:, None] + inputs

    def blend(hidden: Any, inputs: Any, first: Any) -> Any:
        """gives tanh(the sum of the inputs - the memory), first clearing where `first` is true"""
        return jnp.tanh(inputs.sum(-1, keepdims=True) - jnp.where(first[:, None], 0, hidden))

    def right(step: Answer, hidden: Any, inputs: Any, first: Any) -> Any:
        return np.array([hidden := step(hidden, *now) for now in zip(inputs, first, strict=True)])

    cases = [
        (add, [[10.0]], [[[1.0]], [[2.0]], [[4.0]]], flags("0", "0", "1")),
        (blend, noise(2, 4), noise(5, 2, 3), flags("10", "00", "01", "11", "00")),
    ]
    mistakes: dict[str, Answer] = {
        "starts from an empty memory. It should start from the stored one.": (
            lambda s, h, *x: right(s, 0 * h, *x)
        ),
        "gives the memories before each step. It should give those after.": (
            lambda s, h, *x: [h, *right(s, h, *x)[:-1]]
        ),
        "returns only the final memory.": lambda *x: right(*x)[-1],
    }
    compare(answer, right, cases, mistakes, static=[0])
    require_slopes(partial(answer, add), partial(right, add), cases[0][1:], 1)


@exercise(first=FLAG)
def first_flags(answer: Answer) -> None:
    def right(last: Any, began: Any) -> Any:
        return np.vstack([began, last[:-1]])

    cases = [
        (flags("0", "1", "0"), [True]),
        (flags("1", "0", "1"), [False]),
        ([flags("10")], flags("01")),
        (flags("100", "101", "000", "011", "110"), flags("011")),
    ]
    mistakes: dict[str, Answer] = {
        "marks last steps. A first step should come one row after them.": (
            lambda last, b: np.vstack([b, last[1:]])
        ),
        "has the final row wrapped round to row 0.": lambda last, began: np.roll(last, 1, axis=0),
        "moves the flags a row earlier. They should move a row later.": (
            lambda last, b: np.vstack([b, np.roll(last, -1, axis=0)[1:]])
        ),
        "ignores began. Row 0 should come from it.": lambda last, began: right(last, began & False),
    }
    compare(answer, right, cases, mistakes)


@exercise()
def value_after(answer: Answer) -> None:
    def right(reached_value: Any, terminated: Any, truncated: Any) -> Any:
        return reached_value * ~terminated

    mistakes: dict[str, Answer] = {
        "treats a truncation as a termination.": lambda v, ended, cut: v * ~ended * ~cut,
        "gives a future to a task that terminates just at the time limit.": lambda v, e, c: (
            v * (~e | c)
        ),
        "gives a future to a terminated episode.": lambda v, ended, cut: v,
        "has the flags swapped. Only a termination should give 0.": lambda v, ended, cut: v * ~cut,
    }
    cases = [
        ([5.0, 6.0, 7.0, 8.0], flags("0101"), flags("0011")),
        ([-2.5, 0.3, -0.7, 40.0, -1.0, 0.0, -9.0], flags("1001100"), flags("1100001")),
        (noise(7), flags("0000000"), flags("0010000")),
    ]
    compare(answer, right, cases, mistakes)
