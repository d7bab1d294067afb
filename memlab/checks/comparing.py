"""Compare an answer with the right one on irregular cases, and name the mistake that fits."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from functools import cache, wraps
from inspect import signature
from typing import Any

import jax
import numpy as np

from memlab.checks.judging import TRACING_ERRORS, Answer, Wrong, explained, likely, shown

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


def same(actual: Any, expected: Any) -> bool:
    """Equal in shape and, up to rounding, in value. A list will do for an array or a tuple."""
    if isinstance(expected, dict):
        alike = isinstance(actual, dict) and actual.keys() == expected.keys()
        return alike and all(same(actual[key], expected[key]) for key in expected)
    try:
        one, other = np.asarray(actual, float), np.asarray(expected, float)
    except (TypeError, ValueError):
        return False
    alike = actual is not None and one.shape == other.shape
    return alike and np.allclose(one, other, rtol=1e-4, atol=1e-4, equal_nan=True)


def compare(
    answer: Answer,
    right: Answer,
    cases: Sequence[Sequence[Any]],
    mistakes: Mapping[str, Answer],
    jit: bool = True,
    static: Sequence[int] = (),
    alike: Callable[[Any, Any], bool] = same,
    heading: str = "",
) -> None:
    """Require `answer` to agree with `right` on each case, smallest first.

    A failure is named after one of the `mistakes` only if that does what the answer does on every
    case. Lists become arrays: JAX's for the answer, and NumPy's (nothing to compile) for the rest.
    """
    plain = [[np.array(x) if isinstance(x, list) else x for x in case] for case in cases]

    def arguments(n: int) -> list[Any]:
        # As jit would pass them. Unlike a Python number, an array can be divided by zero.
        return [
            jax.device_put(x)
            if isinstance(given, list) or (jit and i not in static)
            else deepcopy(x)
            for i, (given, x) in enumerate(zip(cases[n], plain[n], strict=True))
        ]

    @cache
    def outcome(n: int) -> Any:
        return _attempt(answer, arguments(n))

    def explains(mistake: Answer, n: int) -> bool:
        with np.errstate(all="ignore"):
            wrong = _attempt(mistake, plain[n])
        raised = [isinstance(x, Exception) for x in (outcome(n), wrong)]
        return all(raised) if any(raised) else alike(outcome(n), wrong)

    for n, case in enumerate(plain):
        actual, expected = outcome(n), right(*case)
        if isinstance(actual, (Wrong, NotImplementedError, *TRACING_ERRORS)):
            raise actual
        if not isinstance(actual, Exception) and alike(actual, expected):
            continue
        names = inspect.signature(right).parameters
        given = "".join(f"  {name} = {shown(x)}\n" for name, x in zip(names, case, strict=False))
        if isinstance(actual, Exception):
            raise Wrong(f"{heading}With\n{given}it raised {explained(actual)}") from actual
        every = [n, *range(len(cases))]  # this case first, since it rules most mistakes out
        fits = [why for why, wrong in mistakes.items() if all(explains(wrong, m) for m in every)]
        if all(_is_pair_ending_in(outcome(m), right(*plain[m])) for m in every):
            fits.append("returns scan's last carry too. It should return only the outputs.")
        raise Wrong(
            f"{heading}With\n{given}expected {shown(expected)}\nbut got  {shown(actual)}"
            + (likely(fits[0]) if fits else _remark(actual, expected))
        )
    if jit:
        for n in range(len(cases)):
            jax.jit(answer, static_argnums=static).trace(*arguments(n))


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


def _attempt(function: Answer, arguments: Sequence[Any]) -> Any:
    """What it returns, or else the error that it raises."""
    try:
        return function(*arguments)
    except Exception as error:
        return error


def _is_pair_ending_in(actual: Any, expected: Any) -> bool:
    return isinstance(actual, tuple) and len(actual) == 2 and same(actual[1], expected)


def _remark(actual: Any, expected: Any) -> str:
    """What can be said of one wrong value without guessing at its cause."""
    if actual is None:
        return "\nA function gives None when it reaches no return statement."
    if not isinstance(actual, jax.Array | np.ndarray):
        return ""
    if actual.shape != np.shape(expected):
        return f"\nThe shape should be {np.shape(expected)}, and is {actual.shape}."
    if np.isnan(actual).any():
        return "\nA NaN appears when code divides by zero, overflows, or takes a log of 0 or less."
    return ""
