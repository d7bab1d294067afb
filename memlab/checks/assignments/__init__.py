"""What a student calls in the two assignments. Marks go by what the saved code does."""

import json
import os
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from textwrap import fill
from typing import Any

from memlab.checks.assignments import lineage, ppo
from memlab.checks.assignments.stages import Problem, Settings, Work, given_weights
from memlab.checks.judging import SIGNS
from memlab.checks.marking import limit_of, mark_saved
from memlab.checks.notebooks import (
    GRADING,
    Statement,
    names_used,
    statements_in,
    statements_of,
    why_not_graded,
)
from memlab.errors import RunError, SettingsError
from memlab.settings.allowed import OneOf

__all__ = ["Settings", "given_weights", "mark", "problem"]

ASSIGNMENTS = (ppo.ASSIGNMENT, lineage.ASSIGNMENT)
PROBLEMS = ppo.PROBLEMS | lineage.PROBLEMS
SECONDS_TO_SAVE = 60


def problem(name: str) -> Problem:
    """The `env`, `params`, `network` and `settings` that the marker uses, for your own trials.

    `name` is "probes", "clip", "minimum", "long episodes", "CartPole", "T-maze" or "sequence".
    The result's `mean_return(weights)` scores what you trained.
    """
    return PROBLEMS[OneOf(tuple(PROBLEMS)).check("name", name)]


def mark(stage: str | None = None, **functions: Callable[..., Any]) -> None:
    """Print your marks, as in `mark(recurrent_ppo=recurrent_ppo)`, or only those of one `stage`.

    It marks the saved file that defines these functions, just as `memlab grade` will. Functions
    that no saved file has under these names are tried as they are, and that is no mark.
    """
    chosen = [x for x in ASSIGNMENTS if functions and functions.keys() <= set(x.functions)]
    if not chosen:
        raise SettingsError(
            "name one assignment's functions: mark(recurrent_ppo=...), or "
            f"mark(train_learner=..., run_lineage=...); got {', '.join(functions) or 'none'}"
        )
    [assignment] = chosen
    if stage is not None:
        OneOf(tuple(assignment.stages)).check("stage", stage)
    stages = {f"{assignment.name} {x}": x for x in assignment.stages if stage in (None, x)}
    if GRADING in os.environ:
        return
    worth = {(column, x.name): x.marks for column in stages for x in assignment.columns[column]}
    earned: dict[str, int] = {}
    said = set()

    def show(column: str, part: str, outcome: str, words: str) -> None:
        if column not in earned:
            print(f"Stage: {stages[column]}")
        marks = worth[column, part] * (outcome == "passed")
        earned[column] = earned.get(column, 0) + marks
        print(f"  {SIGNS[outcome]} {part}: {marks} of {worth[column, part]}", flush=True)
        if words and words not in said:  # one crash spoils many parts
            print(fill(words, 90, initial_indent=" " * 4, subsequent_indent=" " * 4))
        said.add(words)

    with file_with(functions, sys._getframe(1).f_globals) as (file, called):
        if file is None:
            work = Work(functions)
            for column in stages:
                for part in assignment.columns[column]:
                    show(column, part.name, *work.try_part(part))
            print(f"{sum(earned.values())} of {sum(worth.values())} in a trial, which is no mark.")
            print(f"No saved file here defines this as {' and '.join(functions)}.")
            return
        saved = time.strftime("%H:%M", time.localtime(file.stat().st_mtime))
        print(f"Marking {called}, as saved at {saved}.", flush=True)
        marking = mark_saved(file, list(stages), show=show)
    lost = sum(earned.values()) < sum(worth.values())
    for words in [*marking.mishaps.values(), *marking.problems * lost]:
        print(fill(f"Note: {words}.", 90, subsequent_indent=" " * 4))
    step, seconds = max(marking.seconds.items(), key=lambda x: x[1] / limit_of(x[0]))
    print(f"Nearest to its limit: {step}, with {seconds:.0f} of {limit_of(step):g} s of CPU time.")
    if step in marking.cut_short:
        print("That is an experiment, so the marker cut it short where it stepped an environment.")
    helpers = ", ".join(place for place in marking.used if place != file.name)
    print(f"Hand in {called}" + (f", in one zip file with {helpers}." if helpers else "."))
    print(f"{sum(earned.values())} of {sum(worth.values())} marks")


@contextmanager
def file_with(
    functions: Mapping[str, Any], caller: Mapping[str, Any]
) -> Iterator[tuple[Path | None, str]]:
    """The file that defines them under these names, if any, and what to call it.

    `caller` holds the global names of the script or notebook that asks. A kernel is not always
    told which notebook it serves.
    """
    modules = [sys.modules.get(getattr(f, "__module__", "")) for f in functions.values()]
    homes = [caller, *(vars(x) for x in modules if x)]
    homes = [x for x in homes if all(x.get(name) is f for name, f in functions.items())]
    for home in homes:
        shell = home["get_ipython"]() if "get_ipython" in home else None
        run = statements_of(shell.history_manager.input_hist_raw if shell else [])
        if _defines(run, functions) and "google.colab" in sys.modules:
            with _fetched_from_colab() as file:
                yield file, "this notebook"
            return
        if _defines(run, functions):
            found = _saved_notebook(functions, home, run)
        else:
            script = Path(home.get("__file__") or "")
            found = script if _defines(_statements(script), functions) else None
        if found:
            yield found, found.name
            return
    yield None, ""


def _statements(file: Path) -> list[Statement]:
    return statements_in(file) if file.is_file() and not why_not_graded(file) else []


def _defines(statements: list[Statement], functions: Mapping[str, Any]) -> bool:
    return any(x.own & functions.keys() for x in statements)


def _saved_notebook(
    functions: Mapping[str, Any], home: Mapping[str, Any], run: list[Statement]
) -> Path | None:
    """Once it holds the definitions that were last run, or has been saved again."""
    last = {name: x for x in run for name in x.binds}
    used = names_used(functions, list(last.values())) & last.keys()
    # This is VS Code's name for it, or Jupyter's, which is stale if the notebook has been renamed.
    told = Path(home.get("__vsc_ipynb_file__") or os.environ.get("JPY_SESSION_NAME", ""))
    files = [x for x in (told, Path(told.name)) if x.suffix == ".ipynb" and x.is_file()][:1]
    if not any(_defines(_statements(x), functions) for x in files):
        files += [x for x in Path().glob("*.ipynb") if _defines(_statements(x), functions)]
    if not files:
        return None

    def unsaved(file: Path) -> list[str]:
        saved = {x.text for x in _statements(file)}
        return sorted(name for name in used if last[name].text not in saved)

    file = max(files, key=lambda x: (-len(unsaved(x)), x.stat().st_mtime))
    if not (changed := unsaved(file)):
        return file
    print(
        f"Press Ctrl+S (or ⌘S) now. Not saved as you last ran it: {', '.join(changed)}.", flush=True
    )
    asked = {x: x.stat().st_mtime for x in files}
    for _ in range(SECONDS_TO_SAVE):
        time.sleep(1)
        for file in files:
            if file.is_file() and file.stat().st_mtime != asked[file] and _statements(file):
                return file
    raise RunError("only saved work is marked. Save the notebook, and run this cell again")


@contextmanager
def _fetched_from_colab() -> Iterator[Path]:
    """There the notebook is in the browser, and not on the kernel's disk."""
    from google.colab import _message

    notebook = _message.blocking_request("get_ipynb", timeout_sec=SECONDS_TO_SAVE)["ipynb"]
    with NamedTemporaryFile("w", suffix=".ipynb", dir=".") as file:  # beside its helpers
        json.dump(notebook, file)
        file.flush()
        yield Path(file.name)
