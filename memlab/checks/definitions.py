"""Run a notebook's statements without its experiments, and keep each answer's last definition."""

import ast
import codeop
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any
from unittest.mock import patch

from gymnax.environments.environment import Environment

from memlab.checks.statements import Statement, names_used

_STEP = Environment.step
_CAN_STEP = ContextVar("can_step", default=True)  # a lab may be training in another thread


class _Experiment(BaseException):
    """Not an Exception, so that a student's own `except` lets it through."""


class Definitions:
    """Runs statements in `namespace`, from the top, watching for definitions of `names`.

    One that steps an environment is an experiment, and stops there, unless it makes something that
    the answers lack. One that fails is tried again, in case it was moved above what it needs. It
    never replaces what a statement further down has made.
    """

    def __init__(self, names: Collection[str], namespace: dict[str, Any]) -> None:
        self.last: dict[str, Any] = {}  # None where the last definition could not run
        self.errors: dict[Statement, BaseException] = {}
        self.experiments: list[Statement] = []
        self._names, self._namespace = names, namespace
        self._bound_at: dict[str, int] = {}
        self._defined_at: dict[str, int] = {}
        self._compile = codeop.Compile()  # it remembers a `from __future__`

    def run(
        self, statements: list[Statement], announce: Callable[[Statement], None] = lambda _: None
    ) -> None:
        used, waiting = names_used([*self._names, "*"], statements), dict(enumerate(statements))
        while True:
            self.errors, before = {}, len(waiting)
            for position, statement in list(waiting.items()):
                announce(statement)
                with _environments(can_step=bool(statement.binds & used - self._namespace.keys())):
                    if self._run(position, statement):
                        del waiting[position]
            if len(waiting) == before:
                return

    def _run(self, position: int, statement: Statement) -> bool:
        namespace, before = self._namespace, dict(self._namespace)
        try:
            if isinstance(statement.code, Exception):
                raise statement.code
            module = ast.Module([statement.code], [])
            exec(self._compile(module, statement.filename, "exec"), namespace)  # type: ignore[arg-type]
        except (Exception, SystemExit, _Experiment) as error:
            lacks = error.name if isinstance(error, NameError) else None
            if isinstance(error, _Experiment) or any(lacks in x.binds for x in self.experiments):
                self.experiments.append(statement)  # or it shows the result of one
                namespace.update(before)  # a sweep must not leave its first value in force
                return True
            self.errors[statement] = error
        failed = statement in self.errors

        changed = {name for name, value in namespace.items() if value is not before.get(name)}
        made: dict[str, Any] = dict.fromkeys(statement.defines) if failed else {}
        if "from_notebook" not in statement.reads or statement.defines:  # or it is only borrowed
            made |= {name: namespace[name] for name in changed if callable(namespace[name])}
        for name in made.keys() & self._names:
            if position >= self._defined_at.get(name, 0):
                self.last[name], self._defined_at[name] = made[name], position

        for name in changed if failed else changed | statement.binds:
            if position >= self._bound_at.get(name, 0):
                self._bound_at[name] = position
            elif name in before:
                namespace[name] = before[name]
        return not failed


@contextmanager
def _environments(can_step: bool) -> Iterator[None]:
    earlier = _CAN_STEP.set(can_step)
    try:
        with patch.object(Environment, "step", _step):
            yield
    finally:
        _CAN_STEP.reset(earlier)


def _step(*arguments: Any, **more: Any) -> Any:
    """It outlives the patch if a notebook keeps it, as in `step_all = jax.vmap(env.step)`."""
    if not _CAN_STEP.get():
        raise _Experiment
    return _STEP(*arguments, **more)
