"""Which exercises a student has passed so far."""

import os
import re
from collections.abc import Iterator
from itertools import groupby
from os import PathLike
from pathlib import Path

from platformdirs import user_cache_path
from tqdm import tqdm

from memlab.checks.hand_ins import why_not_graded
from memlab.checks.judging import CHECKS
from memlab.checks.marking import Marking, mark_or_recall
from memlab.checks.notebooks import GRADING, code_cells
from memlab.checks.statements import statements_of
from memlab.errors import SettingsError
from memlab.frame.storage import as_path, explaining, is_clutter

_RETURNS = re.compile(r"\breturn\b")
SIGNS = {"passed": "✓", "failed": "✗", "not attempted yet": "○"}
CHAPTERS = {  # each file of checks, and its notebook's number
    "jax_basics": 1,
    "policy_gradient": 2,
    "ppo": 3,
    "memory": 4,
    "task": 5,
    "learning_to_learn": 6,
    "learning_from_others": 7,
    "in_context": 8,
    "in_weights": 9,
    "is_it_true": 10,
    "culture": 11,
    "worlds": 12,
    "memories": 13,
    "episodic": 14,
    "frontier": 15,
    "world_model": 16,
}


def progress(folder: str | PathLike[str] = ".") -> None:
    """Print how each exercise and assignment stands in the *saved* notebooks in `folder`.

    They are marked as `memlab grade` marks them, and again only when they have changed.
    """
    if GRADING in os.environ:
        return
    from memlab.checks.assignments import ASSIGNMENTS  # an exercise's check need not wait for it
    from memlab.checks.grading import row_of

    markings, notes = _marked(as_path("folder", folder))
    passed = 0
    for numbered in _by_notebook():
        row = []
        for number, name in numbered:
            outcomes = {
                file: x.tried[name][name][0] for file, x in markings.items() if name in x.tried
            }
            outcomes |= {
                file: "failed" for file, x in markings.items() if f"checking {name}" in x.mishaps
            }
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
    for file, names in groupby(CHECKS, lambda name: CHECKS[name].__module__.split(".")[-1]):
        yield [(f"{CHAPTERS[file]}.{index}", name) for index, name in enumerate(names, start=1)]


def _marked(folder: Path) -> tuple[dict[str, Marking], list[str]]:
    """Each file with work in it, here or among the course's; and whatever could not be read."""
    from memlab.checks.grading import names_to_mark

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
    from memlab.checks.assignments import ASSIGNMENTS

    answers = {*CHECKS, *(name for x in ASSIGNMENTS for name in x.functions)}
    own = [x for x in statements_of(code_cells(file)) if x.binds & answers and not x.borrows]
    return any("raise NotImplementedError" not in x.text or _RETURNS.search(x.text) for x in own)
