"""The process that `marking` starts, to run one file and try its answers.

It logs each step before taking it, so that a step which hangs or crashes can be named.
"""

import json
import os
import random
import sys
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import Any

import numpy as np
import psutil
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.text import SList
from traitlets.config import Config

from memlab.checks.assignments import ASSIGNMENTS
from memlab.checks.assignments.stages import Work
from memlab.checks.judging import CHECKS, judge
from memlab.checks.marking import end_family
from memlab.checks.notebooks import Definitions, Statement, is_copy, reported, statements_in

_MAGICS = ("cd", "env", "run", "time", "writefile")  # an answer may depend on these


class _Shell(InteractiveShell):
    """IPython without shell commands, or magics that install, draw or repeat."""

    def system(self, command: str) -> None:
        pass

    def getoutput(self, *arguments: Any, **more: Any) -> SList:
        return SList()

    def run_line_magic(self, name: str, line: str, _stack_depth: int = 1) -> Any:
        return super().run_line_magic(name, line, _stack_depth + 1) if name in _MAGICS else None

    def run_cell_magic(self, name: str, line: str, cell: str) -> Any:
        return super().run_cell_magic(name, line, cell) if name in _MAGICS else None


def main() -> None:
    job = json.loads(sys.argv.pop())
    Thread(target=_end_with, args=[job.pop("parent")], daemon=True).start()
    sys.path.append(str(Path.cwd()))  # for the student's own modules
    mark_file(**job)
    _end()


def mark_file(notebook: str, names: list[str], skip: list[str], log: str) -> None:
    """Run it, and try its answers to `names`, which are exercises and columns of assignments."""

    def tell(*event: Any) -> None:
        os.write(descriptor, json.dumps(event).encode() + b"\n")

    def begin(statement: Statement) -> None:
        tell("step", f"running {statement.place}")
        # A teacher has none of the student's other folders, so a mark must not rest on them.
        sys.path[:] = [x for x in sys.path if x in search_path or is_copy(x)]
        if not is_copy("."):
            os.chdir(folder)

    def watch_files(event: str, about: tuple) -> None:
        if event != "open" or not isinstance(about[0], str | os.PathLike):
            return
        path, _, flags = about
        if is_copy(path):
            tell("opened", str(Path(path).resolve()))
        elif loading and ran.experiments and flags & os.O_TRUNC and Path(path).is_file():
            raise PermissionError(f"{path} is not replaced by an experiment that was cut short")

    descriptor, folder = os.open(log, os.O_WRONLY | os.O_APPEND), Path.cwd()
    shell = _Shell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    functions = [name for x in ASSIGNMENTS if x.columns.keys() & names for name in x.functions]
    ran, loading = Definitions([*names, *functions], shell.user_ns), True
    search_path = list(sys.path)
    _seed()
    sys.addaudithook(watch_files)
    statements = statements_in(Path(notebook))
    ran.run([x for x in statements if f"running {x.place}" not in skip], begin)
    loading = False
    for statement in ran.experiments:
        tell("cut short", f"running {statement.place}")
    for statement, error in ran.errors.items():
        tell("problem", f"code cell {statement.cell} raised {type(error).__name__}: {error}")

    stages = {column: parts for x in ASSIGNMENTS for column, parts in x.columns.items()}
    work = Work(ran.last)
    for name in [x for x in names if f"checking {x}" not in skip]:
        tell("step", f"checking {name}")
        _seed()
        if name in CHECKS and name in ran.last:
            broken = ran.last[name] is None
            tell("tried", name, name, *(("failed", "") if broken else judge(name, ran.last[name])))
        for part in stages.get(name, ()):
            tell("tried", name, part.name, *work.try_part(part))
        while reported:
            tell("problem", reported.pop(0))
    tell("step", "")


def _seed() -> None:
    """Code that shuffles with NumPy must get the same mark each time."""
    random.seed(0)
    np.random.seed(0)


def _end() -> None:
    """With whatever the notebook left running."""
    end_family(os.getpid(), psutil.Process().children(recursive=True))
    os._exit(0)


def _end_with(parent: int) -> None:
    """If the terminal is closed, there is nobody left to stop an endless loop."""
    with suppress(psutil.NoSuchProcess):
        psutil.Process(parent).wait()
    _end()
