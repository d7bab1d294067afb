"""How an answer is tried, and how a failure is explained."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from functools import cache
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

Answer = Callable[..., Any]
CHECKS: dict[str, Callable[[Any], None]] = {}  # in the order of the notebooks
_TRACING_ERRORS = jax.errors.JAXTypeError, jax.errors.JAXIndexError


class Wrong(Exception):
    """The message is for the student."""


def judge(name: str, answer: Any) -> tuple[str, str]:
    """The outcome ("passed", "failed" or "not attempted yet"), and the reason for a failure."""
    if answer is None:
        return "not attempted yet", ""
    if (getattr(answer, "__module__", None) or "").startswith("memlab."):
        return "failed", "This is memlab's own code. Write yours."
    return outcome_of(lambda: CHECKS[name](answer))


def outcome_of(check: Callable[[], None]) -> tuple[str, str]:
    try:
        # A mark must not depend on the device, or on how the notebook has set JAX up.
        with jax.default_matmul_precision("highest"), jax.enable_x64(False):
            check()
    except NotImplementedError:
        return "not attempted yet", ""
    except Wrong as wrong:
        return "failed", str(wrong)
    except _TRACING_ERRORS as error:
        return "failed", (
            f"It has to work under jit, and there it raised {type(error).__name__}. A traced value "
            "cannot go through if, and, or, int(), max() or NumPy, or be a boolean index. "
            "Use jnp.where and jax.numpy."
        )
    except Exception as error:
        return "failed", f"It raised {_explained(error)}"
    return "passed", ""


def require(condition: Any, message: str) -> None:
    if not condition:
        raise Wrong(message)


def likely(fault: str) -> str:
    """`fault` says what the answer does. A rule may follow, in a sentence of its own."""
    return f"\nLikely mistake: your answer {fault}"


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


def shown(value: Any) -> str:
    if isinstance(value, list):
        return "[" + ", ".join(map(shown, value)) + "]"
    if callable(value):
        return f"a function: {value.__doc__}"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {shown(x)}" for key, x in value.items()) + "}"
    if isinstance(value, tuple):
        return "(" + ", ".join(map(shown, value)) + (",)" if len(value) == 1 else ")")
    if isinstance(value, jax.Array) and jnp.issubdtype(value.dtype, jax.dtypes.prng_key):
        return f"keys of shape {value.shape}"
    if isinstance(value, jax.Array | np.ndarray | np.generic | float):
        text = np.array2string(np.asarray(value), precision=4, separator=", ", threshold=60)
        return " ".join(text.split())
    return repr(value)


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
        if isinstance(actual, (Wrong, NotImplementedError, *_TRACING_ERRORS)):
            raise actual
        if not isinstance(actual, Exception) and alike(actual, expected):
            continue
        names = inspect.signature(right).parameters
        given = "".join(f"  {name} = {shown(x)}\n" for name, x in zip(names, case, strict=False))
        if isinstance(actual, Exception):
            raise Wrong(f"{heading}With\n{given}it raised {_explained(actual)}") from actual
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


def _explained(error: Exception) -> str:
    if "truth value of an array" in str(error):  # NumPy's own advice, any() or all(), misleads
        return (
            "ValueError: a whole array cannot go through if, and, or, not or max(). "
            "To choose entry by entry, use jnp.where, or np.where in NumPy."
        )
    # JAX's messages are long. A first line that ends in a colon needs the next one too.
    first, second, *_ = [*filter(None, str(error).splitlines()), "", ""]
    return f"{type(error).__name__}: {first}" + (f" {second}" if first.endswith(":") else "")
