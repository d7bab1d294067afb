"""Checks for notebook 2: the policy gradient."""

from functools import partial
from typing import Any

import numpy as np
from scipy.special import log_softmax, softmax

from memlab.checks.comparing import compare, compare_gradients, flags, noise, require_slopes, slope
from memlab.checks.judging import Answer, exercise


@exercise()
def expected_reward(answer: Answer) -> None:
    def right(logits: Any, means: Any) -> Any:
        return softmax(np.asarray(logits)) @ means

    mistakes: dict[str, Answer] = {
        "takes the logits for probabilities. They need a softmax.": lambda x, m: x @ m,
        "averages the weighted rewards. It should add them.": lambda x, m: right(x, m) / len(m),
    }
    cases = [([0.0, 0.0], [1.0, 3.0]), ([2.0, -1.0, 0.5], [-4.0, 0.0, 11.0]), ([-3.0], [2.5])]
    compare(answer, right, [*cases, (noise(7), noise(7, seed=1))], mistakes)
    require_slopes(answer, right, cases[1], 0)


def sums_to_come(reward: Any, last: Any, discount: float) -> Any:
    totals = [0.0]
    for now, end in zip(reward[::-1], last[::-1], strict=True):
        totals.append(now + discount * totals[-1] * ~end)
    return np.array(totals[:0:-1])


@exercise()
def discounted_returns(answer: Answer) -> None:
    right = sums_to_come
    cases = [
        ([1.0, 2.0, 4.0], flags("001"), 0.5),
        ([1.0, 2.0, 4.0, 8.0], flags("0100"), 0.5),
        ([0.0, -3.0, 0.0, 5.0], flags("0000"), 1.0),
        (noise(13), flags("1001100000010"), 0.9),
    ]
    mistakes: dict[str, Answer] = {
        "runs on past an episode's last step.": lambda r, end, g: right(r, end & False, g),
        "sums forwards in time. It should sum backwards.": (
            lambda r, end, g: right(r[::-1], end[::-1], g)[::-1]
        ),
        "leaves out the discount.": lambda r, end, g: right(r, end, 1.0),
        "drops a last step's own reward.": lambda r, end, g: right(r * ~end, end, g),
    }
    compare(answer, right, cases, mistakes)


@exercise()
def reinforce_loss(answer: Answer) -> None:
    def right(
        logits: Any, actions: Any, returns: Any, baseline: float, of: Answer = log_softmax
    ) -> Any:
        chosen = of(np.asarray(logits), -1)[np.arange(len(actions)), actions]
        return -np.mean((returns - baseline) * chosen)

    cases = [
        ([[0.0, 0.0], [1.0, 0.0]], [1, 0], [3.0, 2.0], 1.0),
        ([[0.5, -2.0, 4.0, 1.0]], [1], [-1.5], 0.0),
        (noise(5, 3), [2, 0, 1, 1, 2], noise(5), -0.7),
    ]
    mistakes: dict[str, Answer] = {
        "has the wrong sign. An optimiser goes downhill.": lambda *x: -right(*x),
        "leaves out the baseline.": lambda x, a, g, b: right(x, a, g, 0),
        "uses the probability. It should use the log of the probability.": partial(
            right, of=softmax
        ),
        "sums over the steps. It should take their mean.": lambda *x: len(x[1]) * right(*x),
        "pairs every step with every action, as [:, actions] does.": (
            lambda x, a, g, b: -np.mean((g - b) * log_softmax(np.asarray(x), -1)[:, a])
        ),
    }
    compare(answer, right, cases, mistakes)
    compare_gradients(answer, slope(right), cases[::2])
