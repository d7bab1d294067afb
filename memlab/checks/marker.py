"""The process that marks one notebook: `python -m memlab.checks.marker KIND NOTEBOOK REPORT`.

KIND is `exercises` or `assignments`.

If REPORT is there, an earlier process hung or crashed. This one then runs only what the answers
need, and marks those that are left.
"""

import os
import sys
from pathlib import Path

from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from memlab.checks.assignments import ASSIGNMENTS
from memlab.checks.assignments.stages import Work, set_in
from memlab.checks.definitions import Definitions
from memlab.checks.judging import CHECKS, judge
from memlab.checks.notebooks import GRADING, code_cells, reported
from memlab.checks.statements import needed_for, statements_of
from memlab.frame.storage import read_json, write_json


def _shell() -> InteractiveShell:
    shell = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    # Marking installs nothing, and has no screen to draw on.
    shell.system = lambda command: None  # type: ignore[method-assign]
    for magic in ("pip", "conda", "matplotlib"):
        shell.register_magic_function(lambda line: None, magic_name=magic)
    return shell


def mark_exercises(notebook: Path, report: Path) -> None:
    """The report is kept up to date, so that marks survive a later hang or crash."""
    statements, marks = statements_of(code_cells(notebook)), {}
    if report.exists():
        statements, marks = needed_for(CHECKS, statements), read_json(report)["marks"]
    ran = Definitions(statements, CHECKS, _shell().user_ns)
    for name in [name for name in CHECKS if name in ran.last and name not in marks]:
        write_json(report, {"marks": marks, "checking": name})
        marks[name] = int(judge(name, ran.last[name])[0] == "passed")
    errors = _errors(ran)
    if 0 in marks.values():  # it may be the reason
        errors += [problem.rstrip(".") for problem in reported]
    write_json(report, {"marks": marks, "errors": errors})


def mark_assignments(notebook: Path, report: Path) -> None:
    """Only what the functions need is run, since a student's own experiments may take long."""
    statements = statements_of(code_cells(notebook))
    so_far = read_json(report) if report.exists() else {}
    marks, lost = so_far.get("marks", {}), so_far.get("lost", [])
    for assignment in set_in(statements, ASSIGNMENTS):
        names = assignment.functions
        ran = Definitions(needed_for(names, statements), names, _shell().user_ns)
        work, lost = Work(ran.last), lost + _errors(ran)
        for column, parts in assignment.columns.items():
            if column not in marks:
                write_json(report, {"marks": marks, "lost": lost, "checking": column})
                marks[column], why = work.try_stage(parts)
                lost += [f"{column} {why}"] if why else []
    write_json(report, {"marks": marks, "errors": lost + [x.rstrip(".") for x in reported]})


def _errors(ran: Definitions) -> list[str]:
    return [f"code cell {x.cell} raised {type(y).__name__}" for x, y in ran.errors.items()]


if __name__ == "__main__":
    os.environ[GRADING] = "1"
    sys.path.append(str(Path.cwd()))  # for the student's own modules
    kind, *paths = sys.argv[1:]
    (mark_assignments if kind == "assignments" else mark_exercises)(*map(Path, paths))
    os._exit(0)  # without waiting for threads that the notebook left running
