"""What an assignment is made of, and how a student's functions are called."""

import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from traceback import extract_tb
from types import FrameType
from typing import Any, NamedTuple

import jax

from memlab.checks.assignments.problems import given_weights
from memlab.checks.judging import Wrong, outcome_of
from memlab.checks.statements import Statement

_MEMLAB = Path(__file__).parents[2]
_OURS = tuple(
    str(_MEMLAB / x / "_")[:-1] for x in ("ppo", "accumulation", "experiments", "studies")
)
_LIBRARIES = (str(_MEMLAB / "_")[:-1], *map(sysconfig.get_path, ("stdlib", "purelib")))
TRIES = 3  # seeds that a learning task may use: correct code is sometimes unlucky
NOT_YOURS = "given_weights() is memlab's own code, for trying your lineage. Train your own."


class Part(NamedTuple):
    name: str
    marks: int
    check: Callable[["Work"], str | None]  # raises Wrong, or may say what it measured


class Assignment(NamedTuple):
    name: str
    functions: tuple[str, ...]
    stages: dict[str, tuple[Part, ...]]

    @property
    def columns(self) -> dict[str, tuple[Part, ...]]:
        """Its stages, under their headings in the table of marks."""
        return {f"{self.name} {stage}": parts for stage, parts in self.stages.items()}


def set_in(statements: list[Statement], assignments: Iterable[Assignment]) -> list[Assignment]:
    """Those for which a file has a function of its own, and not one that it only borrows."""
    own = {name for x in statements if not x.borrows for name in x.binds}
    return [x for x in assignments if own.intersection(x.functions)]


class Work:
    """A student's functions, and what has been measured with them so far."""

    def __init__(self, functions: Mapping[str, Any]) -> None:
        self._functions = functions
        self._measured: dict[tuple, Any] = {}

    def call(self, name: str, *arguments: Any) -> Any:
        if self._functions.get(name) is None:
            raise NotImplementedError
        with _own_code_only():
            result = self._functions[name](*arguments)
        if result is None:
            raise Wrong(f"{name} returned None. Does it reach a return statement?")
        return result

    def once(self, measure: Callable[..., Any], *arguments: Any) -> Any:
        """`measure(self, *arguments)`. Parts share its result, or its error."""
        key = (measure, *arguments)
        if key not in self._measured:
            try:
                self._measured[key] = measure(self, *arguments)
            except Exception as error:
                self._measured[key] = error
        if isinstance(self._measured[key], Exception):
            raise self._measured[key]
        return self._measured[key]

    def try_part(self, part: Part) -> tuple[str, str]:
        """Its outcome, and what there is to say about it."""
        said: list[str] = []

        def check() -> None:
            try:
                said.append(part.check(self) or "")
            except Exception as error:
                said.append("" if isinstance(error, Wrong) else _where(error))
                raise

        with jax.disable_jit(False), jax.debug_nans(False):  # a notebook may have left them on
            outcome, reason = outcome_of(check)
        return outcome, "" if outcome == "not attempted yet" else f"{reason} {said[0]}".strip()


def marks_for(parts: tuple[Part, ...], tried: Mapping[str, Sequence[str]]) -> tuple[int, str]:
    """A stage's marks, and which parts lost any, with the reason for the first."""
    marks = sum(x.marks for x in parts if x.name in tried and tried[x.name][0] == "passed")
    if failed := {name: why for name, (outcome, why) in tried.items() if outcome == "failed"}:
        return marks, f"fails at {', '.join(failed)}: {next(iter(failed.values())).rstrip('.')}"
    return marks, "is not finished" if marks < sum(part.marks for part in parts) else ""


def with_tries(attempt: Callable[[int], str]) -> str:
    """The first seed's attempt that passes. If none does, the last one's complaint."""
    for seed in range(TRIES - 1):
        try:
            return attempt(seed)
        except Wrong:
            continue
    return attempt(TRIES - 1)


def _where(error: Exception) -> str:
    frames = extract_tb(error.__traceback__)
    own = [x for x in frames if not x.filename.startswith(_LIBRARIES)]
    return f"(in {own[-1].name}: {own[-1].line or f'line {own[-1].lineno}'})" if own else ""


@contextmanager
def _own_code_only() -> Iterator[None]:
    """Watch every Python call: a look at the imports would miss one made at second hand."""

    def watch(frame: FrameType, event: str, _: Any) -> None:
        code = frame.f_code
        if code is given_weights.__code__:
            raise Wrong(NOT_YOURS)
        if code.co_filename.startswith(_OURS):
            raise Wrong(
                f"It uses memlab's own code: {code.co_name} in {frame.f_globals['__name__']}. "
                "Write yours."
            )

    before = sys.gettrace()
    sys.settrace(watch)
    try:
        yield
    finally:
        sys.settrace(before)
