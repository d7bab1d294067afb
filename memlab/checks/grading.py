"""Grade what a class has handed in, as a table with a row for each file, in a zip file or not."""

import csv
import hashlib
import io
import os
import re
import shutil
import stat
import unicodedata
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any, NamedTuple

from platformdirs import user_cache_path
from tqdm import tqdm

from memlab.checks.assignments import ASSIGNMENTS
from memlab.checks.assignments.stages import marks_for
from memlab.checks.judging import CHECKS
from memlab.checks.marking import Marking, mark_or_recall
from memlab.checks.notebooks import names_used, statements_in, why_not_graded
from memlab.errors import SettingsError
from memlab.runs.files import as_cell, explaining, is_clutter, write_csv

MOST_UNPACKED_MEGABYTES, MOST_UNPACKED_FILES = 2000, 20_000  # from all the archives together
MOST_ARCHIVES_DEEP = 3
_UNSAFE = re.compile(r"^/|^\w:|(^|/)\.\.(/|$)")
_UTF8_NAME = 0x800  # a flag of an entry in a zip file

Row = dict[str, Any]  # a cell is left out if its check never finished


class HandIn(NamedTuple):
    name: PurePosixPath  # as the teacher sees it, with any archives as folders
    file: Path | None  # None if it cannot be graded
    why_not: str = ""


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
    statements = statements_in(file)
    assignments = [x for x in ASSIGNMENTS if any(y.own & set(x.functions) for y in statements)]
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
    """An assignment has columns only if somebody has handed it in.

    They come first, since an exercise notebook that is only its helper brings dozens more.
    """
    handed_in = [x for x in ASSIGNMENTS if names & x.columns.keys()]
    columns = [name for x in handed_in for name in (x.name, *x.columns)]
    return [*columns, "passed", *CHECKS] if names & CHECKS.keys() or not handed_in else columns


def _as_csv(columns: list[str], rows: list[Row]) -> str:
    text = io.StringIO()
    cells = ([as_cell(row.get(column)) for column in columns] for row in rows)
    csv.writer(text, lineterminator="\n").writerows(cells)
    return text.getvalue()


class HandIns:
    """Lists every file, with why it cannot be graded. Archives are unpacked under `scratch`."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._bytes = self._files = 0

    def under(self, top: Path) -> list[HandIn]:
        """Everything in a folder or a zip file; or one file."""
        if top.is_dir():
            return list(self._in_folder(top, PurePosixPath(), depth=0))
        return list(self._find(top, PurePosixPath(top.name), depth=0)) if top.exists() else []

    def _find(self, path: Path, name: PurePosixPath, depth: int) -> Iterator[HandIn]:
        try:
            if path.is_dir():
                yield from self._in_folder(path, name, depth)
            elif path.suffix.lower() == ".zip":
                yield from self._in_archive(path, name, depth + 1)
            else:
                why_not = why_not_graded(path)
                yield HandIn(name, None if why_not else path, why_not)
        except OSError as error:
            yield HandIn(name, None, f"not graded: {error.strerror}")

    def _in_folder(self, folder: Path, name: PurePosixPath, depth: int) -> Iterator[HandIn]:
        inside = [x for x in sorted(folder.iterdir()) if not is_clutter(x)]
        if not inside and name.name:
            yield HandIn(name, None, "not graded: it is empty")
        for path in inside:
            if path.is_symlink() and path.is_dir():
                yield HandIn(name / path.name, None, "not graded: it is a link to a folder")
            else:
                yield from self._find(path, name / path.name, depth)

    def _in_archive(self, path: Path, name: PurePosixPath, depth: int) -> Iterator[HandIn]:
        if depth > MOST_ARCHIVES_DEEP:
            yield HandIn(name, None, f"refused: zip files may be {MOST_ARCHIVES_DEEP} deep")
            return
        folder = Path(mkdtemp(dir=self._scratch))
        try:
            with zipfile.ZipFile(path) as archive:
                entries = archive.infolist()
                # zipfile reads no more than an entry declares, so these sizes can be trusted.
                size = self._bytes + sum(x.file_size for x in entries)
                count = self._files + len(entries)
                if size > MOST_UNPACKED_MEGABYTES * 1e6 or count > MOST_UNPACKED_FILES:
                    limits = f"{MOST_UNPACKED_MEGABYTES} MB and {MOST_UNPACKED_FILES} files in all"
                    yield HandIn(name, None, f"too large: zip files may unpack to {limits}")
                    return
                self._bytes, self._files = size, count
                failures = {x: why for x in entries if (why := _unpack(archive, x, folder))}
        except Exception as error:  # each kind of compression has errors of its own
            yield HandIn(name, None, f"damaged: {error}")
            return
        for entry, why_not in failures.items():
            yield HandIn(name / _name_of(entry).lstrip("/"), None, why_not)
        if not failures or any(folder.iterdir()):
            yield from self._in_folder(folder, name, depth)


def _name_of(entry: zipfile.ZipInfo) -> str:
    """A Mac writes UTF-8 without saying so, with accents apart."""
    name = entry.filename
    if not entry.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return unicodedata.normalize("NFC", name)


def _unpack(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, folder: Path) -> str:
    """Return why it was not unpacked, or nothing."""
    name = _name_of(entry).replace("\\", "/")  # as Windows PowerShell writes them
    target = folder / name
    if _UNSAFE.search(name) or not target.resolve().is_relative_to(folder.resolve()):
        return "refused: its path leads out of the zip file"
    if stat.S_ISLNK(entry.external_attr >> 16):
        return "refused: it is a link"
    if entry.flag_bits & 1:
        return "refused: it needs a password"
    try:
        (target if name.endswith("/") else target.parent).mkdir(parents=True, exist_ok=True)
        if not name.endswith("/"):
            content = archive.read(entry)  # whole, so that a damaged entry leaves no file
            with target.open("xb") as file:
                file.write(content)
    except FileExistsError:
        return "refused: the zip file has another of this name"
    except Exception as error:
        return f"damaged: {getattr(error, 'strerror', None) or error}"
    return ""
