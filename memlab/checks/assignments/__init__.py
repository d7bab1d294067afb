"""Marks for the course's two assignments. They go by what the code does, stage by stage."""

import os
import sys
import time
from collections.abc import Callable
from textwrap import fill
from typing import Any

from memlab.checks.assignments import lineage, ppo
from memlab.checks.assignments.own_file import file_with
from memlab.checks.assignments.problems import Settings, given_weights, problem
from memlab.checks.assignments.stages import Work
from memlab.checks.marking import limit_of, mark_saved
from memlab.checks.notebooks import GRADING
from memlab.checks.overview import SIGNS
from memlab.errors import SettingsError
from memlab.frame.allowed import OneOf

__all__ = ["Settings", "given_weights", "mark", "problem"]

ASSIGNMENTS = (ppo.ASSIGNMENT, lineage.ASSIGNMENT)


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
    stages = {f"{assignment.name} {name}": name for name in assignment.stages}
    if stage is not None:
        OneOf(tuple(assignment.stages)).check("stage", stage)
        stages = {column: name for column, name in stages.items() if name == stage}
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
    helpers = ", ".join(place for place in marking.used if place != file.name)
    print(f"Hand in {called}" + (f", in one zip file with {helpers}." if helpers else "."))
    print(f"{sum(earned.values())} of {sum(worth.values())} marks")
