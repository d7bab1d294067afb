"""What every answer owes to the cells that use it, besides the right values."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple

import jax
import numpy as np

from memlab.checks.judging import CHECKS, Answer, Wrong, require, shown

Check = Callable[[Any], None]


class Kind(NamedTuple):
    dtypes: str  # NumPy's letters for the kinds of dtype that will do
    advice: str


NUMBER = Kind("biufO", "It must be a real number.")  # O admits a Fraction
INDEX = Kind("iu", "An index must be an integer. Arithmetic with 0.0 or 1.0 makes a float.")
FLAG = Kind("b", "A flag must be a boolean. Arithmetic makes a number, and &, | and ~ do not.")


def exercise(check: Check, **parts: Kind) -> Check:
    """List a check, and watch each call that it makes to the answer."""

    @wraps(check)
    def watching(answer: Answer) -> None:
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

    CHECKS[check.__name__] = watching
    return watching


def exercise_returning(**parts: Kind) -> Callable[[Check], Check]:
    """As `exercise`, for an answer that returns a tuple of arrays, an index or a flag."""
    return lambda check: exercise(check, **parts)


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
