"""Checks for notebook 16: a world model."""

from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit, log_softmax, softmax

from memlab.checks.comparing import compare, compare_gradients, flags, noise, slope
from memlab.checks.judging import Answer, exercise


def _discounts(*shape: int) -> Any:
    return expit(noise(*shape, seed=2)).round(2).tolist()


@exercise()
def one_hot_sample(answer: Answer) -> None:
    def right(logits: Any, noise: Any) -> Any:
        return np.eye(len(logits))[(logits + noise).argmax()]

    def chances(logits: Any, noise: Any) -> Any:
        return softmax(logits)

    mistakes: dict[str, Any] = {
        "ignores the noise.": lambda logits, noise: right(logits, 0 * noise),
        "adds the noise to the probabilities. It should go on the logits.": (
            lambda logits, noise: right(softmax(logits), noise)
        ),
        "gives the probabilities. Its value should be the one-hot draw.": chances,
        "adds the probabilities, and never takes their value away again.": (
            lambda *x: right(*x) + chances(*x)
        ),
    }
    cases = [([0.0, 1], [2.0, 0]), ([-3.0, -1], [1.0, -0.5])]
    cases += [(noise(5, seed=n), noise(5, seed=50 + n)) for n in range(12)]
    compare(answer, right, cases, mistakes)
    mistakes = {
        "has the gradient of the logits. It should have that of their softmax.": (
            lambda logits, _: np.eye(len(logits))
        ),
        "lets the noise into the gradient. It should be in the draw only.": slope(
            lambda logits, noise: softmax(logits + noise)
        ),
    }
    compare_gradients(answer, slope(chances), cases, mistakes)


@exercise()
def balanced_kl(answer: Answer) -> None:
    def right(posterior: Any, prior: Any, balance: float) -> Any:
        log_q, log_p = log_softmax(posterior, -1), log_softmax(prior, -1)
        return (np.exp(log_q) * (log_q - log_p)).sum()

    def gradients(posterior: Any, prior: Any, balance: float, shares: Any = None) -> Any:
        shares = shares or (1 - balance, balance)
        return tuple(x * slope(right, n)(posterior, prior, balance) for n, x in enumerate(shares))

    mistakes: dict[str, Any] = {
        "gives KL(prior ‖ posterior). It should be the other way round.": (
            lambda q, p, balance: right(p, q, balance)
        ),
        "averages over the latents. It should add them.": lambda q, *x: right(q, *x) / len(q),
    }
    cases: list[Any] = [([[0.0, 0]], [[2.0, 0]], 0.8), ([[1.0, -4]], [[-3.0, 2]], 0.3)]
    cases += [(*noise(2, 3, 4, seed=n), balance) for n, balance in enumerate((0.65, 1.0))]
    compare(answer, right, cases, mistakes)
    mistakes = {
        "has the shares swapped. The prior should get `balance`.": (
            lambda q, p, b: gradients(q, p, 1 - b)
        ),
        "gives both the whole gradient. Try stop_gradient.": partial(gradients, shares=(1, 1)),
        "moves only the prior.": partial(gradients, shares=(0, 1)),
        "ignores `balance`.": partial(gradients, shares=(0.2, 0.8)),
    }
    compare_gradients(answer, gradients, cases, mistakes, of=(0, 1))


@exercise()
def lambda_returns(answer: Answer) -> None:
    def right(reward: Any, discount: Any, next_value: Any, mix: float, tail: int = 1) -> Any:
        returns = [tail * next_value[-1]]
        for r, d, v in zip(reward[::-1], discount[::-1], next_value[::-1], strict=True):
            returns.append(r + d * ((1 - mix) * v + mix * returns[-1]))
        return np.array(returns[:0:-1])

    mistakes: dict[str, Answer] = {
        "has λ and 1 - λ swapped.": lambda r, d, v, mix: right(r, d, v, 1 - mix),
        "puts zero after the horizon. It should put the last value there.": partial(right, tail=0),
        "sums forwards in time. It should sum backwards.": (
            lambda r, d, v, mix: right(r[::-1], d[::-1], v[::-1], mix)[::-1]
        ),
    }
    cases = [
        ([1.0, 2], [0.5, 0.5], [10.0, 20], 0.75),
        (
            [[0.0, 1], [1, 0], [2, 3]],
            [[0.9, 0.9], [0, 0.5], [0.9, 0.1]],
            [[1.0, 2], [3, 4], [5, 6]],
            0.9,
        ),
        ([-1.5], [0.7], [4.0], 0.2),
        (noise(4, 2, 3), _discounts(4, 2, 3), noise(4, 2, 3, seed=1), 0.35),
    ]
    compare(answer, right, cases, mistakes)


@exercise()
def step_weights(answer: Answer) -> None:
    def right(alive: Any, discount: Any) -> Any:
        return np.cumprod(np.vstack([alive, discount[:-1]]), axis=0)

    mistakes: dict[str, Answer] = {
        "weights a step by its own discount. Only those before it should count.": (
            lambda alive, discount: alive * np.cumprod(discount, axis=0)
        ),
        "counts a dream that starts after a real end.": (
            lambda alive, discount: right(np.ones_like(alive), discount)
        ),
        "uses only the latest discount. It should multiply them up.": (
            lambda alive, discount: np.vstack([alive, alive * discount[:-1]])
        ),
    }
    cases = [([True], [[0.5], [0.2], [0.9]]), ([True, False], [[0.9, 0.9], [0, 0.5], [0.5, 0.5]])]
    cases += [(flags("01"), [[0.3, 0.8]]), (flags("011"), _discounts(5, 3))]
    compare(answer, right, cases, mistakes)
