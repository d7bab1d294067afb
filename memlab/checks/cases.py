"""What the checks of several notebooks share: irregular numbers, frequencies and gradients."""

from collections.abc import Mapping, Sequence
from functools import wraps
from inspect import signature
from typing import Any

import jax
import numpy as np

from memlab.checks.judging import Answer, compare

DRAWS = 40_000


def noise(*shape: int, seed: int = 0) -> Any:
    """Numbers with no pattern for a wrong answer to hide behind, and short enough to read."""
    return np.random.default_rng([seed, *shape]).normal(size=shape).round(2).tolist()


def flags(*rows: str) -> Any:
    """Booleans from rows of 0 and 1. One row gives a vector, and several give a matrix."""
    matrix = [[digit == "1" for digit in row] for row in rows]
    return matrix if len(rows) > 1 else matrix[0]


def draws(function: Answer, *arguments: Any) -> Any:
    """`function(key, *arguments)` for each of many keys."""
    inputs = jax.random.split(jax.random.key(0), DRAWS), *jax.device_put(arguments)
    many = jax.vmap(function, (0, *[None] * len(arguments)))
    jax.jit(many).trace(*inputs)
    return jax.device_get(many(*inputs))


def as_often(frequency: Any, chance: Any) -> bool:
    """Whether frequencies over the draws are within six standard errors of these chances."""
    if isinstance(chance, dict):
        return all(as_often(frequency[event], chance[event]) for event in chance)
    spread = np.sqrt(np.abs(chance * (1 - chance)) / DRAWS)
    return bool(np.all(np.abs(frequency - chance) <= 6 * spread + 3 / DRAWS))


def slope(function: Answer, argument: int = 0) -> Answer:
    """The Jacobian of a NumPy function, by central differences."""

    @wraps(function)
    def jacobian(*case: Any) -> Any:
        before, x, after = case[:argument], case[argument], case[argument + 1 :]
        steps = 1e-6 * np.eye(x.size).reshape(-1, *x.shape)
        rises = [function(*before, x + h, *after) - function(*before, x - h, *after) for h in steps]
        return np.stack(rises, -1).reshape(np.shape(rises[0]) + x.shape).round(12) / 2e-6

    return jacobian


def require_slopes(answer: Answer, right: Answer, case: Sequence[Any], *arguments: int) -> None:
    """For an answer that a later cell differentiates by these `arguments`."""
    for n in arguments:
        compare_gradients(answer, slope(right, n), [case], of=n)


def compare_gradients(
    answer: Answer,
    right: Answer,
    cases: Sequence[Sequence[Any]],
    mistakes: Mapping[str, Answer] | None = None,
    of: int | tuple[int, ...] = 0,
) -> None:
    """As `compare`, where `right` and the `mistakes` give gradients by the arguments `of`."""
    blocked = {"lets no gradient through.": lambda *case: np.zeros(np.shape(right(*case)))}
    names = " and ".join(np.take(list(signature(right).parameters), np.ravel(of)))
    heading = f"The value is right, but the gradient by {names} is not. "
    gradient = jax.jit(jax.jacobian(answer, of))
    compare(gradient, right, cases, {**blocked, **(mistakes or {})}, jit=False, heading=heading)
