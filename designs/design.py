"""What a study runs. Reported seeds count from 0; tuning uses seeds from 100."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

SEEDS = 10


@dataclass(frozen=True)
class Design:
    question: str
    arms: Mapping[Any, int]  # settings, and how many seeds of each
    first_seed: int = 0

    def pieces(self) -> list[list[Any]]:
        """For each arm, the settings of each of its seeds."""
        return [
            [settings.changed(seed=self.first_seed + n) for n in range(count)]
            for settings, count in self.arms.items()
        ]


RATES = (3e-3, 1e-2, 3e-2)


def merit(arm: Any) -> float:
    """What a memory's rate is chosen by. Final returns often tie at the top, so there it is the
    mean return during training."""
    if arm.settings.scored_by:
        return float(arm.final.mean)
    return float(np.nanmean(arm.by_seed["training_return"]))


def of_memories(arms: Iterable[Any], to_tune: Iterable[Any]) -> dict[str, Design]:
    """An experiment's share of the comparison of memories, and of its tuning."""
    grid = (one.changed(learning_rate=rate) for one in to_tune for rate in RATES)
    return {
        "memories": Design("Which memory suits which task?", dict.fromkeys(arms, 5)),
        "memories-tuning": Design(
            "Which learning rate suits each memory?", dict.fromkeys(grid, 2), first_seed=100
        ),
    }


def tuning(grid: Iterable[Any], seeds: int) -> Design:
    """An experiment's share of the study `other-tuning`."""
    question = (
        "Which settings suit the episodic, frontier and world-model agents, and their baselines?"
    )
    return Design(question, dict.fromkeys(grid, seeds), first_seed=100)
