"""Checks for notebook 14: episodic memory."""

from functools import partial
from itertools import product
from typing import Any

import numpy as np
from scipy.special import expit

from memlab.checks.comparing import compare, noise, require_slopes
from memlab.checks.judging import Answer, exercise


@exercise()
def nearest_value(answer: Answer) -> None:
    def right(keys: Any, values: Any, written: Any, query: Any, sign: int = 1) -> Any:
        return values[(sign * np.square(keys[:written] - query).sum(axis=1)).argmin()]

    mistakes: dict[str, Answer] = {
        "chooses a row that is not written yet.": lambda k, v, _, q: right(k, v, len(k), q),
        "chooses the farthest key.": partial(right, sign=-1),
        "reads the row numbered `written`, which is not written yet.": (
            lambda k, v, n, q: right(k, v, n + 1, q)
        ),
        "chooses the largest dot product, which is not the nearest key.": (
            lambda k, v, n, q: v[(k[:n] @ q).argmax()]
        ),
        "adds up the differences. It should add up their squares.": (
            lambda k, v, n, q: v[np.abs(k[:n] - q).sum(axis=1).argmin()]
        ),
        "returns the key. It should return the value.": lambda k, _, n, q: right(k, k, n, q),
    }
    keys, values = [[1.0, 0], [0, 1], [3, 3], [0, 0]], [[5.0, 6], [7, 8], [9, 10], [11, 12]]
    queries = (
        (4, [0.1, 0.9]),
        (2, [0.2, 0.1]),
        (2, [0.1, -0.5]),
        (2, [0.9, 0.95]),
        (2, [2.5, 3.0]),
        (3, [1.0, 0.5]),
    )
    cases = [(keys, values, *query) for query in (*queries, (4, [0.0, 0.0]), (1, [3.0, 3.0]))]
    # Different mistakes often choose the same row, so it takes many cases to tell them apart.
    cases += [
        (noise(6, 3, seed=n), noise(6, 2, seed=n), 1 + n % 6, noise(3, seed=n)) for n in range(90)
    ]
    compare(answer, right, cases, mistakes)
    require_slopes(answer, right, cases[0], 1)


@exercise()
def reinstated_cell(answer: Answer) -> None:
    def right(
        cell: Any, recalled: Any, logits: Any, gates: Any = (0, 1, 3), squash: Any = np.tanh
    ) -> Any:
        forget, admit, reinstate = (expit(logits[row]) for row in gates)
        return forget * cell + admit * np.tanh(logits[2]) + reinstate * squash(recalled)

    mistakes: dict[str, Answer] = {
        "leaves out the recalled state's tanh.": partial(right, squash=lambda x: x),
        "reinstates nothing, and so is a plain LSTM.": partial(right, squash=np.zeros_like),
        "sends the recalled state through the wrong gate.": partial(right, gates=(0, 1, 1)),
        "leaves out the gates' sigmoids.": lambda cell, recalled, x: (
            x[0] * cell + x[1] * np.tanh(x[2]) + x[3] * np.tanh(recalled)
        ),
        "has the forget and admit gates swapped.": partial(right, gates=(1, 0, 3)),
    }
    cases = [
        ([1.0], [2.0], [[0.0], [1.0], [0.5], [-1.0]]),
        ([0.5, -2.0], [-1.0, 3.0], [[2.0, -1], [0, 1], [-2, 0.3], [1, 4]]),
        ([6.5, 0.0, -0.3, -11.0, 1.2], noise(5), noise(4, 5)),
    ]
    compare(answer, right, cases, mistakes)
    require_slopes(answer, right, cases[1], 0, 1, 2)


@exercise()
def stay_table(answer: Answer) -> None:
    def right(action: Any, common: Any, paid: Any, earlier: slice = slice(None, -1)) -> Any:
        stayed, common, paid = np.diff(action) == 0, common[earlier], paid[earlier]
        kinds = [[(paid == p) & (common == c) for c in (True, False)] for p in (True, False)]
        return np.array([[stayed[np.asarray(kind)].mean() for kind in row] for row in kinds])

    def case(seed: int, trials: int) -> Any:
        action, common, paid = np.random.RandomState(seed).rand(3, trials) < 0.5
        return action.astype(int), common, paid

    mistakes: dict[str, Answer] = {
        "sorts a pair by its later trial. It should go by the earlier.": partial(
            right, earlier=slice(1, None)
        ),
        "gives the chances of switching.": lambda *x: 1 - right(*x),
        "has rows and columns swapped.": lambda *x: right(*x).T,
        "puts paid and common last. They should come first.": lambda *x: right(*x)[::-1, ::-1],
    }
    compare(
        answer, right, [case(1, 12), case(4, 23), case(5, 37), case(2, 60)], mistakes, jit=False
    )


@exercise()
def next_belief(answer: Answer) -> None:
    def observed(belief: Any, state: Any, paid: Any) -> Any:
        likelihood = 0.9 if (state == 0) == paid else 0.1
        return belief * likelihood / (belief * likelihood + (1 - belief) * (1 - likelihood))

    def swapped(belief: Any, swap_prob: Any) -> Any:
        return belief + swap_prob * (1 - 2 * belief)

    def right(belief: Any, state: Any, paid: Any, swap_prob: Any) -> Any:
        return swapped(observed(belief, state, paid), swap_prob)

    mistakes: dict[str, Any] = {
        "leaves out the swap before the next trial.": lambda b, s, p, _: observed(b, s, p),
        "swaps before the evidence. The swap should come after it.": (
            lambda b, s, p, h: observed(swapped(b, h), s, p)
        ),
        "takes the belief to be about state 1. It should be about state 0.": (
            lambda b, s, *x: right(b, 1 - s, *x)
        ),
        "learns nothing from an unpaid trial.": lambda b, s, p, h: (
            right(b, s, p, h) if p else swapped(b, h)
        ),
    }
    cases: list[Any] = [
        (0.5, 0, True, 0.0),
        (0.5, 0, True, 0.1),
        (0.8, 1, True, 0.2),
        (0.3, 1, False, 0.1),
    ]
    cases += product((0.7, 0.04, 0.98), (0, 1), (False, True), (0.3, 0.025, 0.65))
    compare(answer, right, cases, mistakes)
