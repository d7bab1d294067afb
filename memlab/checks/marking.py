"""Mark one saved file. `memlab grade`, `memlab progress` and `mark` all get their marks here.

The marker runs the whole file from the top, but cuts short each statement that steps an
environment. It does so in a process of its own, among copies. It is no sandbox.
"""

import hashlib
import json
import os
import shutil
import site
import sys
import sysconfig
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import matplotlib
import psutil

from memlab.checks.hand_ins import MOST_FOLDERS_UP, with_helpers
from memlab.checks.notebooks import GRADING
from memlab.checks.processes import Watched
from memlab.errors import RunError
from memlab.frame.storage import read_json, write_json

STAGE_SECONDS, OTHER_SECONDS = 300, 60  # of CPU time; the others are statements and exercises
WAITING = 3  # a step may do nothing for this many times its limit
_STARTING = "starting the marker"


@dataclass
class Marking:
    # For each exercise or stage, each of its parts' outcome and what there is to say about that.
    tried: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)  # of CPU time, for each step begun
    mishaps: dict[str, str] = field(default_factory=dict)  # for each step that hung or crashed
    problems: list[str] = field(default_factory=list)  # which may be why marks were lost
    used: list[str] = field(default_factory=list)  # files, by their paths from the file's folder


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
    skip, notebook = [*done, *marking.mishaps], str(next(iter(files)))
    job = {
        "notebook": notebook,
        "names": names,
        "skip": skip,
        "log": str(log),
        "parent": os.getpid(),
    }
    # With -P, a student's jax.py or random.py cannot stand in for the real one.
    command = [sys.executable, "-P", "-m", "memlab.checks.marker", json.dumps(job)]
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
