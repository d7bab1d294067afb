"""The settings of RL²."""

from dataclasses import dataclass
from typing import Any

from memlab.frame import task_presets
from memlab.frame.allowed import Whole, setting
from memlab.frame.sequence_settings import (
    IN_CONTEXT,
    OnATask,
    length_setting,
    sequences_setting,
    symbols_setting,
    trials_setting,
)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class RL2(OnATask):
    """The baseline for in-context accumulation: one learner, with no advisers at any time."""

    kind = "rl2"
    scored_by = "trial"
    presets = IN_CONTEXT
    task_presets = task_presets.IN_CONTEXT

    symbols: int = symbols_setting(3)
    length: int = length_setting()
    trials: int = trials_setting(4, "attempts at the sequence in a training episode")
    eval_trials: int = trials_setting(32, "attempts at the sequence in evaluation")
    sequences: int = sequences_setting()
    change_every: int = setting(
        4,
        Whole(1, 128),
        "with change or a succession, the trials that count as a generation",
        since=2,
    )

    @property
    def _task_defaults(self) -> dict[str, Any]:
        """Its world changes as often as a lineage's on this task: once in each short life."""
        defaults = super()._task_defaults
        changes = "trials" in defaults and self.world_changes
        return defaults | ({"change_every": defaults["trials"]} if changes else {})

    def muted(self) -> dict[str, str]:
        still = {"change_every": "the world never changes"}
        return super().muted() | self._muted_in_one_life() | ({} if self.world_changes else still)
