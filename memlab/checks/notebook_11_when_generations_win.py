"""Checks for notebook 11: when generations win."""

from functools import partial
from itertools import product
from typing import Any

import numpy as np
from scipy.special import ndtr

from memlab.checks.comparing import as_often, compare, draws
from memlab.checks.judging import INDEX, Answer, exercise, likely, require, shown


@exercise()
def best_of(answer: Answer) -> None:
    def right(chances: Any, learners: int, pick: Answer = max, first: int = 0) -> Any:
        outcomes = product(range(len(chances)), repeat=learners)
        return sum((first + pick(scores)) * chances[list(scores)].prod() for scores in outcomes)

    def powered(chances: Any, learners: int) -> Any:
        return np.arange(len(chances)) @ chances**learners

    mistakes: dict[str, Answer] = {
        "gives one learner's mean score.": lambda chances, learners: right(chances, 1),
        "gives the worst of their scores.": partial(right, pick=min),
        "counts scores from 1. They should count from 0.": partial(right, first=1),
        "counts only the games in which all score the same. Start from 'at most k'.": powered,
    }
    cases = [([0.3, 0.7], 2), ([0.5, 0.1, 0.4], 3), ([0.15, 0.4, 0.0, 0.35, 0.1], 4)]
    numpy_cases = [(np.array(chances), learners) for chances, learners in cases]
    compare(answer, right, numpy_cases, mistakes, jit=False)


@exercise()
def ratchet_level(answer: Answer) -> None:
    def right(fidelity: float, gain: float, arrive: Any = None, generations: int = 1500) -> float:
        arrive = arrive or (lambda f, n: (f - f ** (n + 1)) / (1 - f))
        known = 0.0
        for _ in range(generations):
            known = arrive(fidelity, known) + gain
        return known

    mistakes: dict[str, Answer] = {
        "keeps the symbols after a lost one. They should be cut off.": lambda f, gain: (
            gain / (1 - f)
        ),
        "sums for ever. It should stop at the n symbols that the elder knows.": lambda f, g: (
            f / (1 - f) + g
        ),
        "starts the sum at 1. It should start at F.": partial(
            right, arrive=lambda f, n: (1 - f**n) / (1 - f)
        ),
    }
    compare(answer, right, [(0.6, 2.0), (0.9, 3.3), (0.2, 0.7)], mistakes, jit=False)
    slow = "With a high fidelity, the level takes many generations to settle. "
    compare(answer, right, [(0.995, 0.4)], {}, jit=False, heading=slow)


@exercise()
def up_to_date(answer: Answer) -> None:
    def right(copiers: float, change: float) -> float:
        # The discovery was made `age` generations ago, and the world has kept still since.
        return sum(
            (1 - copiers) * copiers ** (age - 1) * (1 - change) ** age for age in range(1, 400)
        )

    mistakes: dict[str, Answer] = {
        "forgets that a source who copied can be up to date too.": lambda s, c: (1 - s) * (1 - c),
        "forgets that the source may already be out of date.": lambda s, c: 1 - c,
        "gives everyone's chance, and not a copier's. Or it gives the world no chance to "
        "change after a discovery.": lambda s, c: right(s, c) / (1 - c),
        "has copiers and learners swapped.": lambda s, c: right(1 - s, c),
    }
    compare(answer, right, [(0.3, 0.2), (0.85, 0.04), (0.6, 0.7), (0.0, 0.35)], mistakes, jit=False)


@exercise(order=INDEX)
def by_reputation(answer: Answer) -> None:
    for values, blur in (([2.0, 7.0, 4.5], 3.0), ([1.5, 0.5, 3.0, 0.75], 0.6)):
        scores, given = np.array(values), f"With scores = {values} and blur = {blur}, "
        orders = draws(answer, scores, blur)
        require(
            np.shape(orders)[1:] == scores.shape and (np.sort(orders) == range(len(scores))).all(),
            f"{given}it gave {shown(orders[0])}.\nIt should give each member's index once.",
        )
        require(
            (orders != orders[0]).any(),
            f"{given}every key gave {shown(orders[0])}."
            + likely("ignores the key, or has all members share one error."),
        )
        places = np.argsort(orders)
        later = (places[:, :, None] > places[:, None]).mean(axis=0)
        expected = _chance_of_later(scores, blur)
        mistakes = {
            "puts the highest first. It should be last.": as_often(later, expected.T),
            "mixes up a variance and a standard deviation.": any(
                as_often(later, _chance_of_later(scores, blur**power)) for power in (0.5, 2)
            ),
            "gives the members' ranks. It should give their indices in order.": as_often(
                (orders[:, :, None] > orders[:, None]).mean(axis=0), expected
            ),
        }
        one, other = np.unravel_index(np.abs(later - expected).argmax(), later.shape)
        named = [likely(why) for why, fits in mistakes.items() if fits]
        require(
            as_often(later, expected),
            f"{given}member {one} should come after member {other} with probability "
            f"{expected[one, other]:.2f}, but does with {later[one, other]:.2f}."
            + "".join(named[:1]),
        )


def _chance_of_later(scores: Any, blur: float) -> Any:
    """`[i, j]`: that member i comes after member j."""
    return ndtr((scores[:, None] - scores) / (blur * 2**0.5)) * (1 - np.eye(len(scores)))
