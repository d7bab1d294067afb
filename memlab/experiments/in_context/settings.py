"""The settings of in-context accumulation."""

from dataclasses import dataclass, replace
from typing import Any, Self

from memlab.errors import SettingsError
from memlab.frame import task_presets
from memlab.frame.allowed import Number, Several, Switch, setting
from memlab.frame.sequence_settings import (
    IN_CONTEXT,
    MOST_MEMBERS,
    OfGenerations,
    generations_setting,
    length_setting,
    population_setting,
    sequences_setting,
    symbols_setting,
    trials_setting,
)

MAX_POSITIONS = 10**11  # played by all the generations together


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class InContext(OfGenerations):
    """Train one agent beside noisy oracles, then let generations of it learn from each other."""

    kind = "in-context"
    scored_by = "generation"
    presets = IN_CONTEXT
    task_presets = task_presets.IN_CONTEXT
    measuring_only = (
        "eval_visibility",
        "selection",
        "succession",
        "copy_noise",
        "change",
        "population",
        "population_by_generation",
        "generations",
        "sequences",
    )

    visibility: float = setting(1.0, Number(0, 1), "chance of seeing oracles in the first trial")
    oracle_prob: float = setting(1 / 3, Number(0, 1), "upper end of how often an oracle knows")
    eval_visibility: float = setting(1.0, Number(0, 1), "visibility in the generations")
    symbols: int = symbols_setting(3)
    length: int = length_setting()
    trials: int = trials_setting(4, "attempts at the sequence in one life")
    population: int = population_setting(3)
    generations: int = generations_setting()
    sequences: int = sequences_setting()
    constant_visibility: bool = setting(False, Switch(), "train without lowering visibility")
    sort_oracles: bool = setting(True, Switch(), "show the best oracle last")
    fixed_oracles: tuple[float, ...] | None = setting(
        None, Several(Number(0, 1), 1, MOST_MEMBERS), "each oracle's own p, in place of oracle_prob"
    )
    selection: bool = setting(True, Switch(), "sort elders by score, with the best last")
    outdated_oracles: float = setting(
        0.0, Number(0, 1), "chance that all oracles believe in a redrawn symbol", since=2
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.fixed_oracles is not None and len(self.fixed_oracles) != self.advisers:
            raise SettingsError(
                f"fixed_oracles must have one value for each of the {self.advisers} advisers "
                f"(the elders, or else the population); got {len(self.fixed_oracles)}"
            )
        members = max(self.sizes)
        trials = self.sequences * self.generations * members * self.trials
        if (positions := trials * self.trial_steps) > MAX_POSITIONS:
            raise SettingsError(
                f"sequences x generations x population x trials x {self.trial_steps} steps a trial "
                f"must be at most {MAX_POSITIONS:,}; got {positions:,}. Lower some of them"
            )

    def unused(self) -> dict[str, str]:
        replaced = {"oracle_prob": "fixed_oracles takes its place"}
        return super().unused() | (replaced if self.fixed_oracles else {})

    def muted(self) -> dict[str, str]:
        muted, one_trial = super().muted(), "an only trial is played alone"
        of_oracles = ("oracle_prob", "fixed_oracles", "sort_oracles", "outdated_oracles")
        if self.trials == 1:
            muted |= dict.fromkeys(("eval_visibility", "copy_noise", "selection"), one_trial)
            if not self.constant_visibility:
                muted |= dict.fromkeys(("visibility", *of_oracles), one_trial)
        if not self.visibility:
            unseen = "at a visibility of 0, no oracle is ever seen"
            muted |= dict.fromkeys(("constant_visibility", *of_oracles), unseen)
        if not self.eval_visibility:
            unseen = "at a visibility of 0, no elder is ever seen"
            muted |= dict.fromkeys(("copy_noise", "selection"), unseen)
        if self.advisers == 1:
            muted["sort_oracles"] = "there is one oracle"
        if max(self.sizes[:-1], default=1) == 1:
            muted["selection"] = "there are never two members to choose between"
        return muted

    def resized(self, **changes: Any) -> Self:
        """Like `changed`, but any new population replaces the old one, and has as many elders."""
        sizes = ("population", "population_by_generation")
        if changes.keys().isdisjoint(sizes):
            return self.changed(**changes)
        return self.changed(*sizes, **{"elders": self.advisers} | changes)

    def training_only(self) -> Self:
        # With one lineage, so that no size can pass its limit.
        usual: Any = {x: getattr(InContext, x) for x in self.measuring_only}
        return replace(self, **usual | {"elders": self.advisers, "sequences": 1})
