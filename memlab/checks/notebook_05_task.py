"""Checks for notebook 5: the task."""

from functools import partial
from itertools import product
from typing import Any

import numpy as np
from scipy import stats

from memlab.accumulation.baselines import ideal_scores
from memlab.checks.comparing import DRAWS, as_often, compare, draws
from memlab.checks.judging import INDEX, NUMBER, Answer, exercise, require, shown
from memlab.envs.advisers import falling_visibility


@exercise(reward=NUMBER, trial=NUMBER, position=INDEX)
def next_state(answer: Answer) -> None:
    def right(
        sequence: Any, trial: int, position: int, action: int, ends: Any = (0,), wrong: int = -1
    ) -> Any:
        correct, to_come = sequence[position] == action, len(sequence) - 1 - position
        reward = 1 if correct else wrong
        if correct and to_come not in ends:
            return reward, trial, position + 1
        return reward, trial + 1, 0

    cases = [
        (sequence, trial, position, action)
        for sequence, trial in (([2, 0, 1], 1), ([1], 0), ([3, 3, 0, 1, 3], 6))
        for position, action in product(range(len(sequence)), range(max(sequence) + 1))
    ]
    mistakes: dict[str, Answer] = {
        "gives 0 for a wrong symbol. It should give -1.": partial(right, wrong=0),
        "ends the trial one symbol early.": partial(right, ends=(1,)),
        "ends the trial before it asks for the last symbol.": partial(right, ends=(0, 1)),
        "goes on after the last symbol. The trial should end there.": partial(right, ends=()),
    }
    compare(answer, right, cases, mistakes)


@exercise(guess=INDEX)
def oracle_guess(answer: Answer) -> None:
    def frequencies(truth: int, p: float, symbols: int) -> Any:
        guesses = draws(lambda key, *x: answer(key, *x, symbols), truth, p)
        require(np.shape(guesses) == (DRAWS,), "A guess should be one number.")
        strays = np.setdiff1d(guesses, np.arange(symbols))
        require(not strays.size, f"With symbols = {symbols}, it guessed {shown(strays[:4])}.")
        return np.bincount(guesses.astype(int), minlength=symbols) / DRAWS

    def right(truth: int, p: float, symbols: int, left_out: int = -1) -> Any:
        guessed = np.arange(symbols) != left_out
        return p * np.eye(symbols)[truth] + (1 - p) * guessed / guessed.sum()

    def one_draw(truth: int, p: float, symbols: int) -> Any:
        above_p = np.diff(np.maximum(np.linspace(0, 1, symbols + 1), p))
        return p * np.eye(symbols)[truth] + above_p

    mistakes: dict[str, Answer] = {
        "leaves the truth out of the random guess. Luck should find it too.": (
            lambda truth, p, n: right(truth, p, n, left_out=truth)
        ),
        "leaves the last symbol out of the random guess.": lambda t, p, n: right(t, p, n, n - 1),
        "leaves symbol 0 out of the random guess.": partial(right, left_out=0),
        "guesses with probability p. It should know with probability p.": (
            lambda t, p, n: right(t, 1 - p, n)
        ),
        "uses one key for two draws, so they are one draw.": one_draw,
    }
    cases = [(1, 0.4, 3), (0, 0.0, 2), (2, 1.0, 3), (4, 0.7, 5), (2, 0.15, 7)]
    heading = f"Here is how often each symbol came up in {DRAWS} guesses. "
    compare(frequencies, right, cases, mistakes, jit=False, alike=as_often, heading=heading)


@exercise()
def visibility_in(answer: Answer) -> None:
    cases = [(0.6, 0, 4), (0.6, 1, 4), (0.6, 3, 4), (1.0, 1, 3), (1.0, 0, 1)]
    cases += [(0.35, 0, 2), (0.35, 1, 2), (0.85, 5, 7), (0.45, 0, 1), (0.0, 1, 5), (0.9, 13, 32)]
    mistakes: dict[str, Answer] = {
        "stays above 0 in the last trial, which is number trials - 1.": lambda v, k, n: (
            v * (1 - k / n)
        ),
        "rises. It should fall.": lambda v, k, n: v * k / max(n - 1, 1),
        "shows advisers in an only trial. It should be played alone.": lambda v, k, n: (
            v * (1 - k / max(n - 1, 1))
        ),
        "starts too low. The first trial should have the whole visibility.": lambda v, k, n: (
            v * (n - 1 - k) / n
        ),
    }
    compare(answer, falling_visibility, cases, mistakes)


@exercise()
def ideal_learner(answer: Answer) -> None:
    def forgets_failures(symbols: int, length: int, trials: int) -> Any:
        failures, found = np.ogrid[:trials, 1 : length + 1]
        return stats.nbinom.cdf(failures, found, 1 / symbols).sum(axis=1)

    mistakes: dict[str, Answer] = {
        "tries symbols again that were ruled out.": forgets_failures,
        "starts one trial late.": lambda s, n, k: ideal_scores(s, n, k + 1)[1:],
        "gives a score that passes the length.": lambda s, n, k: ideal_scores(s, 60, k),
        "counts only the first position.": lambda s, n, k: ideal_scores(s, 1, k),
    }
    cases = [(3, 1, 4), (2, 2, 1), (2, 3, 4), (7, 3, 2), (4, 2, 9), (5, 6, 12), (3, 24, 32)]
    compare(answer, ideal_scores, cases, mistakes, jit=False)
