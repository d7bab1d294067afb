"""What a student calls to check the exercises. Any answer that does the right thing passes."""

import os
import re
from collections.abc import Iterator
from importlib import import_module
from itertools import groupby
from os import PathLike
from pathlib import Path
from pkgutil import iter_modules
from typing import Any

from platformdirs import user_cache_path
from tqdm import tqdm

from memlab.checks.assignments import ASSIGNMENTS
from memlab.checks.grading import names_to_mark, row_of
from memlab.checks.judging import CHECKS, SIGNS, judge
from memlab.checks.marking import Marking, mark_or_recall
from memlab.checks.notebooks import GRADING, from_notebook, statements_in, why_not_graded
from memlab.errors import SettingsError
from memlab.runs.files import as_path, explaining, is_clutter
from memlab.settings.allowed import OneOf

__all__ = ["check", "from_notebook", "progress", "ready"]

# Importing a notebook's file lists its checks, so this is the order of the columns of marks.
for _name in sorted(x.name for x in iter_modules(__path__) if x.name.startswith("notebook_")):
    import_module(f"memlab.checks.{_name}")


def check(name: str, answer: Any) -> None:
    """Try your `answer` to the exercise `name`, and print how it went."""
    OneOf(tuple(CHECKS)).check("name", name)
    if GRADING not in os.environ:
        outcome, reason = judge(name, answer)
        print(f"{SIGNS[outcome]} {name}: {outcome}\n{reason}".strip())


def ready(**answers: Any) -> bool:
    """Whether all of these answers pass, so that it is worth training with them."""
    if GRADING in os.environ:
        return False
    for name in answers:
        OneOf(tuple(CHECKS)).check("name", name)
    judged = {name: judge(name, answer) for name, answer in answers.items()}
    lacking = [
        f"{name} ({outcome})" for name, (outcome, _) in judged.items() if outcome != "passed"
    ]
    if lacking:
        print(f"This cell waits for: {', '.join(lacking)}.")
        print(*(f"{name}: {why}\n" for name, (_, why) in judged.items() if why), sep="", end="")
        print("An answer in another notebook counts once it passes there and is saved.")
    return not lacking


def progress(folder: str | PathLike[str] = ".") -> None:
    """Print how each exercise and assignment stands in the *saved* notebooks in `folder`.

    They are marked as `memlab grade` marks them, and again only when they have changed.
    """
    if GRADING in os.environ:
        return
    markings, notes = _marked(as_path("folder", folder))
    passed = 0
    for numbered in _by_notebook():
        row = []
        for number, name in numbered:
            outcomes = {file: x.outcome(name) for file, x in markings.items()}
            best = min(outcomes.values(), key=list(SIGNS).index, default="not attempted yet")
            row.append(f"{SIGNS[best]} {number:<4}")
            passed += best == "passed"
            if best == "failed":
                files = ", ".join(file for file in outcomes if outcomes[file] == best)
                notes.append(f"{number}, {name}, fails in {files}.")
        print("   ".join(row).rstrip())
    rows = {file: row_of(marking) for file, marking in markings.items()}
    for name in (assignment.name for assignment in ASSIGNMENTS):
        marks = [f"{row[name]} of 100 in {file}" for file, row in rows.items() if name in row]
        print(f"{name.capitalize()}: {', '.join(marks) or 'not attempted yet'}")
    statuses = {file: row["status"].removeprefix("graded; ") for file, row in rows.items()}
    said = [f"{file}: {status}." for file, status in statuses.items() if status != "graded"]
    key = ", ".join(f"{sign} {outcome}" for outcome, sign in SIGNS.items())
    print(f"\n{passed} of {len(CHECKS)} passed ({key}). Only saved work counts.")
    print(*(f"{note}\n" for note in said + notes), sep="", end="")


def _by_notebook() -> Iterator[list[tuple[str, str]]]:
    """Each exercise's number and name. A notebook's checks share a file."""
    for number, names in groupby(CHECKS, lambda name: int(CHECKS[name].__module__.split("_")[1])):
        yield [(f"{number}.{index}", name) for index, name in enumerate(names, start=1)]


def _marked(folder: Path) -> tuple[dict[str, Marking], list[str]]:
    """Each file with work in it, here or among the course's; and whatever could not be read."""
    with explaining(f"read the folder {folder}"):
        files = [x for top in (folder, folder / "course") if top.is_dir() for x in top.iterdir()]
    files = sorted(x for x in files if x.suffix.lower() in (".ipynb", ".py") and not is_clutter(x))
    if not files:
        raise SettingsError(f"folder must be the one with your notebooks in it; got {folder}")
    markings, notes, kept = {}, [], user_cache_path("memlab") / "progress"
    for file in tqdm(files, "marking", unit="file", leave=False, delay=1):
        name = file.relative_to(folder).as_posix()
        if why_not := why_not_graded(file):
            notes.append(f"{name}: {why_not}.")
        elif _is_begun(file) and (names := names_to_mark(file)):
            markings[name] = mark_or_recall(file, names, None, kept)
    return markings, notes


def _is_begun(file: Path) -> bool:
    """Whether any answer is more than a stub. It takes seconds to start the marker."""
    answers = {*CHECKS, *(name for x in ASSIGNMENTS for name in x.functions)}
    own = [x.text for x in statements_in(file) if x.own & answers]
    return any("raise NotImplementedError" not in x or re.search(r"\breturn\b", x) for x in own)
