"""Grade what a class has handed in. This runs the students' code, and is no sandbox."""

import csv
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TextIO

import psutil
from tqdm import tqdm

from memlab.checks.assignments import ASSIGNMENTS
from memlab.checks.assignments.stages import set_in
from memlab.checks.hand_ins import HandIns, copy_with_helpers
from memlab.checks.judging import CHECKS
from memlab.checks.notebooks import code_cells
from memlab.checks.statements import Statement, needed_for, statements_of
from memlab.errors import SettingsError
from memlab.frame.storage import as_cell, explaining, read_json, write_json

Marks = dict[str, int | None]  # None if its check never finished
Report = dict[str, Any]  # as `marker` writes it


def grade(folder: Path, seconds: float, out: TextIO, leave_out: Path | None = None) -> None:
    """Write a CSV row for each file: a status, and marks for each exercise or stage in it."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        with explaining(f"read {folder}"):
            found = HandIns(Path(scratch)).under(folder)
        if leave_out:  # the marks of an earlier run
            found = [x for x in found if (folder / x.name).absolute() != leave_out.absolute()]
        if not found:
            raise SettingsError(
                f"folder must be a folder with .ipynb files in it, or a .zip file; got {folder}"
            )
        holds = {x: statements_of(code_cells(x.file)) if x.file else [] for x in found}
        # An assignment has columns only if somebody has handed it in.
        handed_in = set_in([x for held in holds.values() for x in held], ASSIGNMENTS)
        columns = [name for x in handed_in for name in (x.name, *x.columns)]
        if not handed_in or any(map(_has_answers, holds.values())):
            columns = ["passed", *CHECKS, *columns]
        writer = csv.writer(out, lineterminator="\n")
        writer.writerow(["notebook", "status", *columns])
        for one in tqdm(found, desc="grading", unit="file"):
            status, marks = (
                _grade_one(one.file, holds[one], seconds) if one.file else (one.why_not, {})
            )
            marks["passed"] = sum(marks.get(x) or 0 for x in CHECKS)
            writer.writerow([as_cell(str(one.name)), status, *map(marks.get, columns)])
            out.flush()


def _has_answers(statements: list[Statement]) -> bool:
    """To exercises. An assignment's helper is none, though it may share a name such as `gae`."""
    functions = [name for x in set_in(statements, ASSIGNMENTS) for name in x.functions]
    helpers = needed_for(functions, statements) if functions else []
    return any(x.binds & CHECKS.keys() for x in statements if x not in helpers)


def _grade_one(notebook: Path, statements: list[Statement], seconds: float) -> tuple[str, Marks]:
    """A cell or an answer that hangs or crashes costs no other mark: marking starts again."""
    assignments, answers = set_in(statements, ASSIGNMENTS), _has_answers(statements)
    kinds = ["exercises"] * (answers or not assignments) + ["assignments"] * bool(assignments)
    marks: Marks = {}
    mishaps: list[str] = []
    errors: list[str] = []
    for kind in kinds:
        report, earlier = _mark(kind, notebook, seconds, None), len(mishaps)
        while "mishap" in report:
            mishaps.append(report.pop("mishap"))
            if "checking" in report:
                report["marks"][report.pop("checking")] = None
            elif len(mishaps) > earlier + 1 or not answers or kind == "assignments":
                break
            report = _mark(kind, notebook, seconds, report)
        marks, errors = marks | report["marks"], errors + report.get("errors", [])
    for one in assignments:
        stages = [marks[column] for column in one.columns if marks.get(column) is not None]
        marks[one.name] = sum(filter(None, stages)) if stages else None
    notes = (mishaps or ["graded"]) + errors
    notes += [] if marks or mishaps else ["it defines no exercise"]
    return "; ".join(" ".join(x.split()) for x in dict.fromkeys(notes)), marks


def _mark(kind: str, notebook: Path, seconds: float, so_far: Report | None) -> Report:
    """The marker's report. It runs among copies, so that what was handed in stays as it was."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        path = Path(scratch, ".marks.json")
        try:
            copy = copy_with_helpers(notebook, Path(scratch))
        except OSError as error:
            return (so_far or {"marks": {}}) | {"mishap": f"not graded: {error}"}
        if so_far is not None:
            write_json(path, so_far)
        # With -P, a student's jax.py or random.py cannot stand in for the real one.
        marker = [sys.executable, "-P", "-m", "memlab.checks.marker", kind]
        # Each stage of an assignment writes the report as it begins, and gets the whole time.
        restarts_clock = path if kind == "assignments" else None
        code = _run([*marker, str(copy), str(path)], scratch, seconds, restarts_clock)
        report: Report = read_json(path) if path.exists() else {"marks": {}}
    if "errors" not in report:
        what = (
            f"timed out after {seconds:g} s" if code is None else f"crashed with exit code {code}"
        )
        where = f"checking {report['checking']}" if "checking" in report else "running its cells"
        report["mishap"] = f"{what} while {where}"
    return report


def _run(
    command: list[str], folder: str, seconds: float, restarts_clock: Path | None
) -> int | None:
    """The exit code, or None if the time ran out."""
    variables = os.environ | {"MPLBACKEND": "agg", "IPYTHONDIR": folder, "PYTHONUTF8": "1"}
    variables["JAX_PLATFORMS"] = "cpu"  # marks must not depend on a card, or on who else has it
    nowhere: Any = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with subprocess.Popen(command, cwd=folder, env=variables, **nowhere) as process:
        try:
            left = seconds
            while left > 0:
                with suppress(subprocess.TimeoutExpired):
                    return process.wait(left)
                if not (restarts_clock and restarts_clock.exists()):
                    break
                left = restarts_clock.stat().st_mtime + seconds - time.time()
            return None
        finally:
            if process.poll() is None:
                for one in psutil.Process(process.pid).children(recursive=True):
                    with suppress(psutil.NoSuchProcess):
                        one.kill()
                process.kill()
