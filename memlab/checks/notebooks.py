"""Get a student's code out of a saved notebook."""

import builtins
import io
import os
import re
import sys
from collections.abc import Collection
from contextlib import chdir, redirect_stdout
from importlib.util import decode_source
from os import PathLike
from pathlib import Path, PureWindowsPath
from typing import Any

from memlab.checks.definitions import Definitions
from memlab.checks.statements import needed_for, statements_of
from memlab.errors import RunError
from memlab.frame.storage import as_path, read_json

# In the marker, where a notebook's own checks are skipped, this names the folder of copies.
GRADING = "MEMLAB_GRADING"

reported: list[str] = []  # every problem that `from_notebook` has printed
_open: list[Path] = []  # the notebooks being read, outermost first


def proper_name(path: Path) -> str:
    """Its name without the .txt that browsers and mail programs add."""
    return re.sub(r"(\.ipynb|\.py)\.txt$", r"\1", path.name, flags=re.IGNORECASE)


def code_cells(path: Path, kind: str = "code") -> list[str]:
    """Only the source is read, since editors disagree about everything else in the file."""
    if proper_name(path).lower().endswith(".py"):
        try:
            script = decode_source(path.read_bytes())
        except (OSError, SyntaxError, ValueError) as error:
            raise RunError(f"{path} is not Python saved as UTF-8: {error}") from error
        return [x for x in re.split(r"^# ?(?:%%|In\[).*", script, flags=re.MULTILINE) if x.strip()]
    notebook = read_json(path)
    try:
        return ["".join(cell["source"]) for cell in notebook["cells"] if cell["cell_type"] == kind]
    except (KeyError, TypeError) as error:
        raise RunError(f"{path} is not a notebook: it has no list of cells") from error


def _read_saved(path: Path, names: Collection[str]) -> tuple[dict[str, Any], list[str]]:
    """What it defines when it is run quietly, in its own folder, for `names`; and any problems."""
    if path.resolve() in _open:
        raise RunError(f"{path.name} cannot take an answer from itself")
    statements = statements_of(code_cells(path))
    needed, earlier = needed_for(names, statements), len(reported)
    namespace: dict[str, Any] = {"__name__": "__main__"}
    ran = Definitions(names, namespace)
    _open.append(path.resolve())
    folder, search_path = path.resolve().parent, sys.path
    sys.path = [*search_path, str(folder)]  # for the student's own modules
    try:
        with chdir(folder), redirect_stdout(io.StringIO()):
            ran.run(needed)
    finally:
        _open.pop()
        sys.path = search_path
    problems = reported[earlier:] + [
        f"In {path.name}, code cell {x.cell} raised {type(error).__name__}: {error}"
        for x, error in ran.errors.items()
    ]
    known = {*namespace, *vars(builtins)}.union(*(x.binds for x in needed))
    problems += [
        f"In {path.name}, code cell {x.cell} uses {name}, which no saved cell there defines."
        for x in needed
        if x not in ran.errors and x not in ran.experiments
        for name in sorted(x.reads - known)
    ]
    return namespace | ran.last, list(dict.fromkeys(problems))


def is_copy(path: str | Path) -> bool:
    """Whether it is in the marker's own folder."""
    return Path(path).resolve().is_relative_to(os.environ[GRADING])


def _as_handed_in(file: Path) -> Path:
    """A teacher has only the copies, and a zip file may not have kept the student's folders."""
    name = PureWindowsPath(file).name  # which takes either kind of slash
    above = Path("..", name)  # last, since in a class's folder it may be somebody else's
    places = [*{file} - {above}, Path(name), above]
    return next((x for x in places if x.exists() and is_copy(x)), Path(name))


def from_notebook(path: str | PathLike[str], *names: str) -> list[Any]:
    """Your answers or helpers from an earlier, saved notebook; None for any that is not there.

    It runs their last definitions, with the imports, constants and helpers that they use, and
    none of the experiments. If any of that fails, it prints why.
    """
    file = as_path("path", path)
    if GRADING in os.environ:
        file = _as_handed_in(file)
    absent = [f"{path} is not in this folder."]
    found, problems = _read_saved(file, names) if file.exists() else ({}, absent)
    problems = problems or [
        f"{file.name} has no {x}. Is it saved?" for x in names if x not in found
    ]
    for problem in problems:
        reported.append(problem)
        print(problem)
    return [found.get(name) for name in names]
