"""Grade what a class has handed in, as a table with a row for each file."""

import csv
import hashlib
import io
import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from platformdirs import user_cache_path
from tqdm import tqdm

from memlab.checks.assignments import ASSIGNMENTS
from memlab.checks.assignments.stages import marks_for, set_in
from memlab.checks.hand_ins import HandIn, HandIns
from memlab.checks.judging import CHECKS
from memlab.checks.marking import Marking, mark_or_recall
from memlab.checks.notebooks import code_cells
from memlab.checks.statements import names_used, statements_of
from memlab.errors import SettingsError
from memlab.frame.storage import as_cell, explaining, write_csv

Row = dict[str, Any]  # a cell is left out if its check never finished


def grade(folder: Path, timeout: float | None, out: Path | None) -> None:
    """Write each row to `out` as it is done, or print it. An unfinished grading is carried on."""
    which = hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:16]
    kept = user_cache_path("memlab") / "grading" / which
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        with explaining(f"read {folder}"):
            found = HandIns(Path(scratch)).under(folder)
        if out:  # the marks of an earlier run
            found = [x for x in found if (folder / x.name).resolve() != out.resolve()]
        if not found:
            raise SettingsError(
                f"folder must be a folder with .ipynb files in it, or a .zip file; got {folder}"
            )
        read = [_read(x) for x in found]
        columns = ["notebook", "status", *_columns({name for _, names in read for name in names})]
        heading: Row = {column: column for column in columns}
        rows: list[Row] = [
            {"notebook": str(x.name), "status": x.why_not or "not graded: not reached yet"}
            for x, _ in read
        ]
        if not out:
            print(_as_csv(columns, [heading]), end="")
        for (one, names), row in zip(tqdm(read, "grading", unit="file"), rows, strict=True):
            row |= _marks_of(one.file, names, timeout, kept) if one.file else {"passed": 0}
            if out:
                write_csv(out, _as_csv(columns, [heading, *rows]))
            else:
                print(_as_csv(columns, [row]), end="", flush=True)
    shutil.rmtree(kept, ignore_errors=True)


def names_to_mark(file: Path) -> list[str]:
    """Its exercises, and the stages of its assignments, whose helpers may share such a name."""
    statements = statements_of(code_cells(file))
    assignments = set_in(statements, ASSIGNMENTS)
    helpers = names_used([name for x in assignments for name in x.functions], statements)
    bound = {name for x in statements for name in x.binds}
    answers = [name for name in CHECKS if name in bound or ("*" in bound and not assignments)]
    stages = [column for x in assignments for column in x.columns]
    return answers * (not helpers.issuperset(answers)) + stages


def row_of(marking: Marking) -> Row:
    marks = {x: int(marking.tried[x][x][0] == "passed") for x in CHECKS if x in marking.tried}
    lost = 0 in marks.values()
    notes = [*marking.mishaps.values()] or ["graded"]
    row = marks | {"passed": sum(marks.values())}
    for assignment in ASSIGNMENTS:
        for column, parts in assignment.columns.items():
            if column in marking.tried:
                row[column], why = marks_for(parts, marking.tried[column])
                row[assignment.name] = row.get(assignment.name, 0) + row[column]
                notes += [f"{column} {why}"] if why else []
                lost |= bool(why)
    notes += marking.problems if lost or not marking.tried else []
    notes += [] if marking.tried or marking.mishaps else ["it defines no exercise"]
    return row | {"status": "; ".join(" ".join(x.split()) for x in notes)}


def _read(one: HandIn) -> tuple[HandIn, list[str]]:
    try:
        return one, names_to_mark(one.file) if one.file else []
    except Exception as error:  # whatever one file does, it costs only its own row
        return HandIn(one.name, None, f"damaged: {error!r}"), []


def _marks_of(file: Path, names: list[str], timeout: float | None, kept: Path) -> Row:
    try:
        return row_of(mark_or_recall(file, names, timeout, kept) if names else Marking())
    except Exception as error:
        return {"status": f"not graded: {error}", "passed": 0}


def _columns(names: set[str]) -> list[str]:
    """An assignment has columns only if somebody has handed it in."""
    handed_in = [x for x in ASSIGNMENTS if names & x.columns.keys()]
    columns = [name for x in handed_in for name in (x.name, *x.columns)]
    return ["passed", *CHECKS, *columns] if names & CHECKS.keys() or not handed_in else columns


def _as_csv(columns: list[str], rows: list[Row]) -> str:
    text = io.StringIO()
    cells = ([as_cell(row.get(column)) for column in columns] for row in rows)
    csv.writer(text, lineterminator="\n").writerows(cells)
    return text.getvalue()
