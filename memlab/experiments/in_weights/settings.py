"""The settings of in-weights accumulation."""

from dataclasses import dataclass, replace

from memlab.frame import task_presets
from memlab.frame.allowed import Number, OneOf, Switch, setting
from memlab.frame.presets import REFERENCE, Presets, Training
from memlab.frame.sequence_settings import (
    OfGenerations,
    generations_setting,
    length_setting,
    population_setting,
    symbols_setting,
)

METHODS = ("accumulation", "accumulation-resets", "alone", "random-advisers", "resets")

# fmt: off
_LIFE = Training(
    memory="gru", memory_size=32, trunk=(32,), heads=(32,),
    envs=16, rollout=32, epochs=4, minibatches=2,
    learning_rate=3e-3, anneal=False, entropy=0.01, steps=50_000,
)
_REFERENCE_LIFE = replace(
    REFERENCE, envs=4, epochs=4, minibatches=4, anneal=False, entropy=0.01, steps=100_000,
)
# fmt: on
_PRESETS: Presets = {
    "quick": (_LIFE, replace(_LIFE, memory="none"), replace(_LIFE, memory="window", trunk=())),
    "reference": (_REFERENCE_LIFE,),
}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class InWeights(OfGenerations):
    """Train generation after generation on one sequence. Steps are those of one life."""

    kind = "in-weights"
    scored_by = "generation"
    presets = _PRESETS
    task_presets = task_presets.IN_WEIGHTS

    visibility: float = setting(1.0, Number(0, 1), "chance of seeing advisers at a life's start")
    symbols: int = symbols_setting(10)
    length: int = length_setting()
    population: int = population_setting(5)
    generations: int = generations_setting()
    method: str = setting(
        "accumulation", OneOf(METHODS), "generations, or a single lifetime of as many steps"
    )
    play_on: bool = setting(False, Switch(), "a mistake does not end the trial", since=2)
    change_to: str = setting(
        "random",
        OneOf(("random", "fixed")),
        "what a redrawn symbol becomes: a random one, or that of one fixed sequence",
        since=3,
    )

    def unused(self) -> dict[str, str]:
        unused = super().unused()
        if not self.on_the_sequence:
            unused |= dict.fromkeys(("play_on", "change_to"), "it is for the memory sequence")
        if self.one_lifetime:
            of_generations = ("copy_noise", "population_by_generation")
            unused |= dict.fromkeys(of_generations, "this method has no generations")
        if self.without_advisers:
            unused["visibility"] = "this method has no advisers"
        return unused

    def muted(self) -> dict[str, str]:
        muted = super().muted()
        if self.without_advisers:  # they only widen an input that stays zero
            muted |= dict.fromkeys(("population", "elders"), "this method has no advisers")
        if self.one_lifetime:
            muted |= self._muted_in_one_life()
        if not self.visibility:
            muted["copy_noise"] = "at a visibility of 0, no elder is ever seen"
        return muted | ({} if self.change else {"change_to": "change is 0"})

    @property
    def without_advisers(self) -> bool:
        return self.method in ("alone", "resets")

    @property
    def one_lifetime(self) -> bool:
        """Whether the method is one of the controls with no generations."""
        return not self.method.startswith("accumulation")

    @property
    def members(self) -> int:
        """Agents in training at one time."""
        return 1 if self.one_lifetime else max(self.sizes)
