"""Checks for notebook 3: advantages and PPO."""

from typing import Any

import jax
import numpy as np
from scipy.special import log_softmax, softmax

from memlab.checks.comparing import compare, compare_gradients, flags, noise, slope
from memlab.checks.judging import Answer, exercise, require
from memlab.checks.notebook_02_policy_gradient import sums_to_come


@exercise()
def gae(answer: Answer) -> None:
    def right(
        reward: Any, value: Any, next_value: Any, last: Any, discount: float, gae_lambda: float
    ) -> Any:
        return sums_to_come(reward + discount * next_value - value, last, discount * gae_lambda)

    cases = [
        ([1.0, 0.0, 2.0], [1.0, 2.0, 4.0], [2.0, 4.0, 0.0], flags("001"), 0.5, 0.5),
        ([1.0, 0.0, 2.0], [1.0, 2.0, 4.0], [2.0, 6.0, 8.0], flags("010"), 0.5, 1.0),
        (*(noise(2, 3, seed=n) for n in range(3)), flags("100", "010"), 1.0, 0.3),
        (
            *(noise(6, 2, seed=n) for n in range(3)),
            flags("01", "11", "00", "00", "01", "00"),
            0.9,
            0.8,
        ),
    ]
    mistakes: dict[str, Answer] = {
        "runs on past an episode's last step.": (
            lambda r, v, n, end, g, lam: right(r, v, n, end & False, g, lam)
        ),
        "zeroes next_value on every last step, so a truncation loses its future.": (
            lambda r, v, n, end, g, lam: right(r, v, n * ~end, end, g, lam)
        ),
        "fades later advantages by λ alone. They should fade by γλ.": (
            lambda r, v, n, end, g, lam: right(r, v, n, end, g, lam / g)
        ),
        "ignores λ.": lambda r, v, n, end, g, lam: right(r, v, n, end, g, 1.0),
        "gives the critic's targets. It should leave the value out.": (
            lambda r, v, n, end, g, lam: right(r, v, n, end, g, lam) + v
        ),
    }
    compare(answer, right, cases, mistakes)


@exercise()
def clipped_loss(answer: Answer) -> None:
    def right(log_prob: Any, old_log_prob: Any, advantage: Any, clip: float) -> Any:
        return loss(np.exp(log_prob - old_log_prob), advantage, clip)

    def loss(ratio: Any, advantage: Any, clip: float, pick: Answer = np.minimum) -> Any:
        return -pick(ratio * advantage, np.clip(ratio, 1 - clip, 1 + clip) * advantage).mean()

    def picking(pick: Answer) -> Answer:
        return lambda new, old, a, clip: loss(np.exp(new - old), a, clip, pick)

    def minimum_first(new: Any, old: Any, advantage: Any, clip: float) -> Any:
        return -(np.minimum(np.exp(new - old), 1 + clip) * advantage).mean()

    # Ratios inside, above and below the range, with advantages of each sign: alone, then together.
    cases: list[Any] = [
        ([new], [-1.0], [a], 0.2) for new in (-0.9, -0.5, -2.0, -1.0) for a in (2.0, -2.0)
    ]
    new, old = (
        [-0.2, -2.9, -1.1, -0.4, -1.7, -0.8, -2.2],
        [-1.9, -0.3, -1.3, -0.9, -0.6, -0.6, -2.25],
    )
    cases += [(new, old, [-0.7, 1.9, 0.4, 3.1, -1.2, -2.6, 0.0], 0.3), (old, new, noise(7), 0.1)]
    mistakes: dict[str, Answer] = {
        "has the wrong sign. An optimiser goes downhill.": lambda *x: -right(*x),
        "has the ratio upside down.": lambda new, old, *x: right(old, new, *x),
        "divides the logs. The ratio should be the exp of their difference.": (
            lambda new, old, *x: loss(new / old, *x)
        ),
        "takes the better term. It should take the worse of the two.": picking(np.maximum),
        "clips even a ratio that moved the wrong way.": picking(lambda _, x: x),
        "ignores the clipped term.": picking(lambda x, _: x),
        "takes the minimum too early. It should do so after multiplying.": minimum_first,
        "sums over the steps. It should take their mean.": lambda *x: len(x[0]) * right(*x),
    }
    compare(answer, right, cases, mistakes)
    compare_gradients(answer, slope(right), cases)


@exercise()
def entropy_of(answer: Answer) -> None:
    def right(logits: Any) -> Any:
        logs = log_softmax(logits, -1)
        return -(np.exp(logs) * logs).sum(-1).mean()

    def log_of_chances(logits: Any) -> Any:
        chances = softmax(logits.astype(np.float32), -1)
        return -(chances * np.log(chances)).sum(-1).mean()

    mistakes: dict[str, Answer] = {
        "leaves out the minus sign.": lambda x: -right(x),
        "averages over the actions. It should sum over the actions.": lambda x: (
            right(x) / x.shape[-1]
        ),
        "sums over the steps. It should take their mean.": lambda x: right(x) * len(x),
        "takes logs to base 2. It should use the natural logarithm.": lambda x: (
            right(x) / np.log(2)
        ),
        "takes the log of a probability that rounded to 0. Try log_softmax.": log_of_chances,
    }
    certain = [[200.0, 0.0]]
    extreme = [[120.0, 119.0, -80.0], [-0.5, 3.0, 1.0], [0.0, -6.0, 0.0], [-99.0, -97.0, -98.5]]
    cases = [([[0.0, 0.0]],), ([[1.0, -0.5]],), (noise(4, 3),), (certain,), (extreme,)]
    compare(answer, right, cases, mistakes)
    require(
        np.isfinite(jax.jit(jax.grad(answer))(np.array(certain))).all(),
        "With logits = [[200., 0.]] the value is right, but its gradient is NaN. A log of 0 does "
        "that, even where jnp.where hides it from the value. Try log_softmax.",
    )
    compare_gradients(answer, slope(right), cases)


@exercise()
def critic_loss(answer: Answer) -> None:
    def right(prediction: Any, target: Any) -> Any:
        return 0.5 * np.mean((prediction[:, 0] - target) ** 2)

    mistakes: dict[str, Answer] = {
        "broadcasts (n, 1) minus (n,) to (n, n): every prediction meets every target.": (
            lambda prediction, target: 0.5 * np.mean((prediction - target) ** 2)
        ),
        "gives the whole mean squared error. It should give half.": lambda x, target: (
            2 * right(x, target)
        ),
    }
    cases = [
        ([[1.0], [3.0]], [1.0, 2.0]),
        ([[-2.0]], [7.0]),
        (noise(5, 1), [0.3, -4.0, 12.5, 0.0, 1.1]),
    ]
    compare(answer, right, cases, mistakes)
    compare_gradients(answer, slope(right), cases[::2])
