"""Mark one saved file. `memlab grade`, `memlab progress` and `mark` all get their marks here.

The marker runs the whole file from the top, but cuts short each statement that steps an
environment. It does so in a process of its own, among copies. It is no sandbox.
"""

import hashlib
import json
import os
import re
import shutil
import signal
import site
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import matplotlib
import psutil

from memlab.checks.notebooks import GRADING, MOST_MEGABYTES, code_cells, proper_name, why_not_graded
from memlab.errors import RunError
from memlab.runs.files import is_clutter, read_json, write_json

STAGE_SECONDS, OTHER_SECONDS = 300, 60  # of CPU time; the others are statements and exercises
WAITING = 3  # a step may do nothing for this many times its limit
GLANCE = 0.25  # seconds between looks at the marker
MOST_FOLDERS_UP = 2  # in which a file can name a helper
_UPWARDS = re.compile(r"(?<![.\w])\.\.(?![.\w])|\.parent\b")
_STARTING = "starting the marker"
# Importing and tracing make millions of objects, which by default the collector walks repeatedly.
_MARKER = "import gc; gc.set_threshold(50_000); from memlab.checks.marker import main; main()"


@dataclass
class Marking:
    # For each exercise or stage, each of its parts' outcome and what there is to say about that.
    tried: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)  # of CPU time, for each step begun
    mishaps: dict[str, str] = field(default_factory=dict)  # for each step that hung or crashed
    cut_short: list[str] = field(default_factory=list)  # the steps that were experiments
    problems: list[str] = field(default_factory=list)  # which may be why marks were lost
    used: list[str] = field(default_factory=list)  # files, by their paths from the file's folder

    def outcome(self, exercise: str) -> str:
        if f"checking {exercise}" in self.mishaps:
            return "failed"
        return self.tried[exercise][exercise][0] if exercise in self.tried else "not attempted yet"


def limit_of(step: str, timeout: float | None = None) -> float:
    if step == _STARTING:
        return STAGE_SECONDS
    return timeout or (STAGE_SECONDS if step.startswith("checking assignment") else OTHER_SECONDS)


def mark_saved(
    file: Path,
    names: list[str],
    timeout: float | None = None,
    show: Callable[..., None] = lambda *_: None,
) -> Marking:
    """Try the exercises and stages in `names`, and `show` each part as it is done.

    A step that hangs or crashes costs no other: marking starts again without it.
    """
    marking, files = Marking(), with_helpers(file)
    while True:
        with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            step, mishap = _attempt(files, Path(scratch).resolve(), names, marking, timeout, show)
        if not step:
            del marking.seconds[_STARTING], marking.seconds[step]
            return marking
        if step == _STARTING:
            raise RunError(f"{mishap} while {step}")
        marking.mishaps[step] = f"{mishap} while {step}"


def mark_or_recall(file: Path, names: list[str], timeout: float | None, kept: Path) -> Marking:
    """As `mark_saved`, unless the folder `kept` has its result, and nothing has changed since."""
    ours = sorted(Path(__file__).parents[1].rglob("*.py"))
    installed = [x.stat().st_mtime for x in (Path(sysconfig.get_path("purelib")), *ours)]
    digest = hashlib.sha256(repr((names, timeout, installed)).encode())
    for place, path in with_helpers(file).items():
        for one in [path, *sorted(path.rglob("*"))]:
            if one.is_file():
                digest.update(os.fsencode(place / one.relative_to(path)) + one.read_bytes())
    if not (record := kept / f"{digest.hexdigest()}.json").exists():
        write_json(record, asdict(mark_saved(file, names, timeout)))
    return Marking(**read_json(record))


def _attempt(
    files: dict[Path, Path],
    scratch: Path,
    names: list[str],
    marking: Marking,
    timeout: float | None,
    show: Callable[..., None],
) -> tuple[str, str]:
    """Add to `marking` what one process manages. Return the step that ended it, if any, and how."""
    folder, log = _copy(files, scratch), scratch / "log"
    copies = set(scratch.rglob("*"))
    log.touch()
    done = [step for step in marking.seconds if step.startswith("checking ")]
    job = {"names": names, "skip": [*done, *marking.mishaps], "parent": os.getpid()}
    job |= {"notebook": str(next(iter(files))), "log": str(log)}
    # With -P, a student's jax.py or random.py cannot stand in for the real one.
    command = [sys.executable, "-P", "-c", _MARKER, json.dumps(job)]
    step, began, began_waiting, unread = _STARTING, 0.0, 0.0, ""
    with Watched(command, cwd=folder, env=_variables(scratch)) as process, log.open() as events:
        while True:
            code = process.glance()
            marking.seconds[step] = process.computed - began
            *lines, unread = (unread + events.read()).split("\n")
            for event in map(json.loads, lines):
                match event:
                    case ["step", step]:
                        began, began_waiting = process.computed, process.waited
                        marking.seconds[step] = 0.0
                    case ["tried", name, part, *outcome]:
                        marking.tried.setdefault(name, {})[part] = outcome
                        show(name, part, *outcome)
                    case ["cut short", experiment]:
                        marking.cut_short.append(experiment)
                    case ["problem", words]:
                        brief = words.split("\n")[0][:200].rstrip(".: ")
                        marking.problems += [brief] * (brief not in marking.problems)
                    case ["opened", path] if Path(path) in copies:
                        place = Path(os.path.relpath(path, folder)).as_posix()
                        marking.used += [place] * (place not in marking.used)
            limit = limit_of(step, timeout)
            if not step or code is not None:
                return step, f"crashed with exit code {code}"
            if marking.seconds[step] > limit:
                return step, f"timed out after {limit:g} s of CPU time"
            if process.waited - began_waiting > WAITING * limit:
                return step, f"timed out after {WAITING * limit:g} s of waiting"
            if process.memory > psutil.virtual_memory().total / 2:
                return step, "crashed by using half of the machine's memory"


class Watched:
    """A process and its children, and what they use. A `with` leaves none of them running."""

    def __init__(self, command: list[str], **options: Any) -> None:
        nowhere: Any = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        self._process = subprocess.Popen(command, start_new_session=True, **nowhere, **options)
        self._family = {psutil.Process(self._process.pid): 0.0}  # and each one's CPU seconds
        self.computed = self.waited = 0.0  # seconds of CPU time, and of using none
        self.memory = 0  # bytes

    def __enter__(self) -> "Watched":
        return self

    def __exit__(self, *_: Any) -> None:
        end_family(self._process.pid, self._family)
        self._process.wait()

    def glance(self) -> int | None:
        """Wait a moment, and count what it used. Return its exit code, if it has ended."""
        with suppress(subprocess.TimeoutExpired):
            return self._process.wait(GLANCE)
        self.memory, before = 0, self.computed
        first, *_ = self._family
        with suppress(psutil.Error):
            for one in (first, *first.children(recursive=True)):
                self._family[one] = sum(one.cpu_times()[:2])
                self.memory += one.memory_info().rss
        self.computed = sum(self._family.values())
        # Not the clock's time, which a busy machine stretches and a sleeping laptop skips.
        self.waited += GLANCE * (self.computed == before)
        return None


def end_family(group: int, members: Iterable[psutil.Process]) -> None:
    """Members may have left the process group, and Windows has none."""
    for one in members:
        with suppress(psutil.Error):
            one.kill()
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, signal.SIGKILL)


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


def _copy(files: dict[Path, Path], scratch: Path) -> Path:
    """Return the first one's new folder, which is deep enough that `..` is its own too."""
    folder = scratch.joinpath(*["_"] * (2 * MOST_FOLDERS_UP + 1))
    folder.mkdir(parents=True)
    for place, path in files.items():
        if path.is_dir():
            with suppress(shutil.Error):  # it has copied all that it can
                shutil.copytree(path, folder / place, symlinks=True, dirs_exist_ok=True)
        else:
            shutil.copyfile(path, folder / place)
    return folder


def _variables(scratch: Path) -> dict[str, Any]:
    (home := scratch / "home").mkdir()
    for fonts in Path(matplotlib.get_cachedir()).glob("fontlist*.json"):  # slow to list again
        shutil.copy(fonts, home)
    homes = ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TMPDIR", "TEMP", "TMP")
    return {
        **{name: x for name, x in os.environ.items() if not name.startswith("XDG_")},
        **dict.fromkeys((*homes, "IPYTHONDIR", "MPLCONFIGDIR"), str(home)),
        GRADING: str(scratch),
        "PYTHONUSERBASE": site.getuserbase(),  # `pip install --user` put packages in the real home
        "PYTHONUTF8": "1",
        "PYTHONHASHSEED": "0",  # or the order of a set would change from one marking to the next
        "MPLBACKEND": "agg",
        "JAX_PLATFORMS": "cpu",  # marks must not depend on a card, or on who else has it
    }
