"""Marks for the course's two assignments. They go by what the code does, stage by stage."""

import os
from collections.abc import Callable
from textwrap import fill
from typing import Any

from memlab.checks.assignments import lineage, ppo
from memlab.checks.assignments.problems import Settings, given_weights, problem
from memlab.checks.assignments.stages import Work
from memlab.checks.notebooks import GRADING
from memlab.checks.overview import SIGNS
from memlab.errors import SettingsError
from memlab.frame.allowed import OneOf

__all__ = ["Settings", "given_weights", "mark", "problem"]

ASSIGNMENTS = (ppo.ASSIGNMENT, lineage.ASSIGNMENT)


def mark(stage: str | None = None, **functions: Callable[..., Any]) -> None:
    """Print your marks, as in `mark(recurrent_ppo=recurrent_ppo)`, or only those of one `stage`."""
    chosen = [x for x in ASSIGNMENTS if functions and functions.keys() <= set(x.functions)]
    if not chosen:
        raise SettingsError(
            "name one assignment's functions: mark(recurrent_ppo=...), or "
            f"mark(train_learner=..., run_lineage=...); got {', '.join(functions) or 'none'}"
        )
    stages = chosen[0].stages
    if stage is not None:
        stages = {stage: stages[OneOf(tuple(stages)).check("stage", stage)]}
    if GRADING in os.environ:
        return
    work, earned, most, said = Work(functions), 0, 0, set()
    for name, parts in stages.items():
        print(f"Stage: {name}", flush=True)
        for part in parts:
            outcome, words = work.try_part(part)
            marks = part.marks * (outcome == "passed")
            earned, most = earned + marks, most + part.marks
            print(f"  {SIGNS[outcome]} {part.name}: {marks} of {part.marks}", flush=True)
            if words and words not in said:  # one crash spoils many parts
                print(fill(words, 90, initial_indent=" " * 4, subsequent_indent=" " * 4))
            said.add(words)
    print(f"{earned} of {most} marks")
