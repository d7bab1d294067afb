"""List what a class has handed in, unpacking its zip files. Every file is accounted for."""

import os
import re
import stat
import unicodedata
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from tempfile import mkdtemp
from typing import NamedTuple

from memlab.checks.notebooks import code_cells, proper_name
from memlab.errors import RunError
from memlab.frame.storage import is_clutter

MOST_MEGABYTES = 50  # in one notebook
MOST_UNPACKED_MEGABYTES, MOST_UNPACKED_FILES = 2000, 20_000  # from all the archives together
MOST_ARCHIVES_DEEP = 3
MOST_FOLDERS_UP = 2  # in which a file can name a helper
_CODE = (".ipynb", ".py", ".json", ".txt")
_UNSAFE = re.compile(r"^/|^\w:|(^|/)\.\.(/|$)")
_UPWARDS = re.compile(r"(?<![.\w])\.\.(?![.\w])|\.parent\b")
_USES_BOOK = re.compile(r"\bbook\.(figure|source)\(")
_UTF8_NAME = 0x800  # a flag of an entry in a zip file


class HandIn(NamedTuple):
    name: PurePosixPath  # as the teacher sees it, with any archives as folders
    file: Path | None  # None if it cannot be graded
    why_not: str = ""


class HandIns:
    """Archives are unpacked under `scratch`."""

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
                size, count = self._bytes + sum(x.file_size for x in entries), len(entries)
                if (
                    size > MOST_UNPACKED_MEGABYTES * 1e6
                    or self._files + count > MOST_UNPACKED_FILES
                ):
                    limits = f"{MOST_UNPACKED_MEGABYTES} MB and {MOST_UNPACKED_FILES} files in all"
                    yield HandIn(name, None, f"too large: zip files may unpack to {limits}")
                    return
                self._bytes, self._files = size, self._files + count
                failures = {x: why for x in entries if (why := _unpack(archive, x, folder))}
        except Exception as error:  # each kind of compression has errors of its own
            yield HandIn(name, None, f"damaged: {error}")
            return
        for entry, why_not in failures.items():
            yield HandIn(name / _name_of(entry).lstrip("/"), None, why_not)
        if not failures or any(folder.iterdir()):
            yield from self._in_folder(folder, name, depth)


def with_helpers(notebook: Path) -> dict[Path, Path]:
    """It, the files around it that its code names, and those that they name.

    Each is under its place relative to the notebook's folder. Taking every neighbour could mean
    the whole class's work, once for each notebook.
    """
    files, around = {Path(proper_name(notebook)): notebook}, notebook.resolve().parents
    waiting = list(files)
    while waiting:
        place = waiting.pop()
        if files[place].is_dir() or why_not_graded(files[place]):
            continue
        code = "\n".join(code_cells(files[place]))
        for steps in range(min(len(_UPWARDS.findall(code)), MOST_FOLDERS_UP) + 1):
            folder = place.parent.joinpath(*[".."] * steps)
            for path in sorted((notebook.parent / folder).iterdir()):
                new = folder / proper_name(path)
                named = new not in files and _names(code, path) and not is_clutter(path)
                if named and path.resolve() not in around and _size(path) <= MOST_MEGABYTES * 1e6:
                    files[new] = path
                    waiting += [new] if new.parts.count("..") <= MOST_FOLDERS_UP else []
    return files


def _names(code: str, path: Path) -> bool:
    stem = Path(proper_name(path)).stem
    return stem in code and bool(re.search(rf"(?<!\w){re.escape(stem)}(?!\w)", code))


def _size(path: Path) -> float:
    if not (path.is_file() or path.is_dir()) or not os.access(path, os.R_OK):
        return float("inf")  # such as a broken link, which cannot be copied
    return sum(x.lstat().st_size for x in (path.rglob("*") if path.is_dir() else [path]))


def why_not_graded(path: Path) -> str:
    if path.suffix.lower() not in _CODE or not stat.S_ISREG(path.stat().st_mode):
        return "not graded: it is not a notebook, a .py file or a .zip file"
    if path.stat().st_size > MOST_MEGABYTES * 1e6:
        return f"too large: the limit is {MOST_MEGABYTES} MB; clear its outputs"
    try:
        code, prose = ("\n".join(code_cells(path, kind)) for kind in ("code", "markdown"))
    except RunError as error:
        if isinstance(error.__cause__, OSError):
            raise error.__cause__ from None
        if not proper_name(path).lower().endswith((".ipynb", ".py")):
            return "not graded: it does not hold a notebook"
        reason = str(error).removeprefix(f"{path} is ").removeprefix("missing or damaged: ")
        return f"damaged: {reason}"
    # A chapter has the same file name as its exercises, and some of the same functions.
    title = re.search(r"^# (\d+\.)?", prose, re.MULTILINE)
    if title and title[1] and _USES_BOOK.search(code) and "memlab.checks" not in code:
        return f"wrong file: it is chapter {title[1][:-1]} of the book, and not its exercises"
    return ""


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
