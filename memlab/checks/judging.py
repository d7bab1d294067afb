"""How a check is listed and run, what every answer owes to it, and how a failure is worded."""

import inspect
from collections.abc import Callable
from functools import partial, wraps
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

Answer = Callable[..., Any]
Check = Callable[[Any], None]
CHECKS: dict[str, Check] = {}  # in the order of the notebooks
SIGNS = {"passed": "✓", "failed": "✗", "not attempted yet": "○"}
TRACING_ERRORS = jax.errors.JAXTypeError, jax.errors.JAXIndexError


class Wrong(Exception):
    """The message is for the student."""


class Kind(NamedTuple):
    dtypes: str  # NumPy's letters for the kinds of dtype that will do
    advice: str


NUMBER = Kind("biufO", "It must be a real number.")  # O admits a Fraction
INDEX = Kind("iu", "An index must be an integer. Arithmetic with 0.0 or 1.0 makes a float.")
FLAG = Kind("b", "A flag must be a boolean. Arithmetic makes a number, and &, | and ~ do not.")


def exercise(**parts: Kind) -> Callable[[Check], None]:
    """List a check under its name. Give the answer's `parts`, unless it returns only numbers."""

    def add(check: Check) -> None:
        CHECKS[check.__name__] = wraps(check)(partial(_watching, check, parts))

    return add


def judge(name: str, answer: Any) -> tuple[str, str]:
    """The outcome ("passed", "failed" or "not attempted yet"), and the reason for a failure."""
    if answer is None:
        return "not attempted yet", ""
    if (getattr(answer, "__module__", None) or "").startswith("memlab."):
        return "failed", "This is memlab's own code. Write yours."
    return outcome_of(lambda: CHECKS[name](answer))


def outcome_of(
    check: Callable[[], str | None], where: Callable[[Exception], str] = lambda _: ""
) -> tuple[str, str]:
    """As `judge`. A check that passes may say what it measured. `where` places an error."""
    try:
        # A mark must not depend on the device, or on how the notebook has set JAX up.
        with jax.default_matmul_precision("highest"), jax.enable_x64(False):
            return "passed", check() or ""
    except NotImplementedError:
        return "not attempted yet", ""
    except Wrong as wrong:
        return "failed", str(wrong)
    except TRACING_ERRORS as error:
        return "failed", (
            f"It has to work under jit, and there it raised {type(error).__name__}. A traced value "
            "cannot go through if, and, or, int(), max() or NumPy, or be a boolean index. "
            f"Use jnp.where and jax.numpy.{where(error)}"
        )
    except Exception as error:
        return "failed", f"It raised {explained(error)}{where(error)}"


def require(condition: Any, message: str) -> None:
    if not condition:
        raise Wrong(message)


def likely(fault: str) -> str:
    """`fault` says what the answer does. A rule may follow, in a sentence of its own."""
    return f"\nLikely mistake: your answer {fault}"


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


def explained(error: Exception) -> str:
    if "truth value of an array" in str(error):  # NumPy's own advice, any() or all(), misleads
        return (
            "ValueError: a whole array cannot go through if, and, or, not or max(). "
            "To choose entry by entry, use jnp.where, or np.where in NumPy."
        )
    # JAX's messages are long. A first line that ends in a colon needs the next one too.
    first, second, *_ = [*filter(None, str(error).splitlines()), "", ""]
    return f"{type(error).__name__}: {first}" + (f" {second}" if first.endswith(":") else "")


def _watching(check: Check, parts: dict[str, Kind], answer: Answer) -> None:
    """Right values are not enough: the cells that use an answer need more of each call."""
    calls = []

    def watched(*arguments: Any) -> Any:
        before = jax.tree.map(lambda x: x.copy() if type(x) is np.ndarray else x, arguments)
        result = answer(*arguments)
        _require_unchanged(answer, before, arguments)
        dtypes = jax.tree.map(lambda x: getattr(x, "dtype", type(x)), result)
        calls.append((dtypes, any(isinstance(x, jax.Array) for x in arguments)))
        return result

    check(watched)  # first, because a wrong value says more than a wrong type
    for dtypes, in_jax in calls:
        _require_kinds(dtypes, parts or {"result": NUMBER}, in_jax)


def _require_unchanged(answer: Answer, before: tuple, after: tuple) -> None:
    def kept(old: Any, new: Any) -> bool:
        return np.array_equal(old, new) if type(old) is np.ndarray else old is new

    for n, (old, new) in enumerate(zip(before, after, strict=True)):
        alike = len({jax.tree.structure(x) for x in (old, new)}) == 1
        if not (alike and jax.tree.all(jax.tree.map(kept, old, new))):
            *_, name = inspect.signature(answer).bind_partial(*after[: n + 1]).arguments
            raise Wrong(
                f"Your answer changed its argument `{name}`, which the caller still needs. It was\n"
                f"  {shown(old)}\nand is now\n  {shown(new)}\n"
                "Change a copy. A row or a slice of a NumPy array is not a copy."
            )


def _require_kinds(dtypes: Any, parts: dict[str, Kind], in_jax: bool) -> None:
    # One array may hold all the parts, as its rows.
    apart = len(parts) > 1 and isinstance(dtypes, tuple | list)
    for n, (name, kind) in enumerate(parts.items()):
        part, start = dtypes[n] if apart else dtypes, f"The values are right, but your `{name}`"
        require(
            not (in_jax and isinstance(part, tuple | list)),
            f"{start} is a {type(part).__name__}. JAX needs one array, which jnp.stack can make.",
        )
        for dtype in map(np.dtype, jax.tree.leaves(part)):
            require(dtype.kind in kind.dtypes, f"{start} has the type {dtype}. {kind.advice}")
