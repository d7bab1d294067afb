"""Episodic memory, after Ritter et al. (2018). Read in this order: task, memory, analysis."""

from typing import Any, ClassVar

import numpy as np

from memlab.runs.results import Numbers, ResultWithBaselines
from memlab.settings import Values
from memlab.settings.allowed import PRESET, Number, Whole, setting
from memlab.settings.trained import ANY, Presets, Trained

# One pass over one minibatch is advantage actor-critic: the ratio is 1, so nothing is clipped.
# fmt: off
_QUICK = dict(
    memory_size=32, trunk=(), heads=(32,),
    envs=16, epochs=1, minibatches=1, discount=0.5,
    learning_rate=1e-2, anneal=True, entropy=0.03, steps=1_600_000,
)
# fmt: on
_PRESETS: dict[str, Any] = {
    "quick": {ANY: _QUICK},
    "lab": {ANY: _QUICK | dict(learning_rate=3e-2, steps=320_000)},
    "brief": {ANY: _QUICK | dict(learning_rate=3e-2, steps=102_400)},  # for episodes of 40 trials
}


class Episodic(Trained):
    """Train an LSTM with a neural dictionary on the two-step task, beside the same LSTM without."""

    kind = "episodic"
    contenders: ClassVar = {
        "agent": "LSTM with dictionary",
        "lstm": "LSTM alone",
        "model_based": "Bayes' rule, no recall",
        "chance": "Chance",
    }
    presets: ClassVar[Presets] = {ANY: _PRESETS}
    memory: ClassVar[None] = None  # type: ignore[misc]  # both are trained, so it is no setting
    trunk: ClassVar = ()  # type: ignore[misc]  # the dictionary reads raw observations
    span: ClassVar[None] = None  # type: ignore[misc]

    memory_size: int = setting(PRESET, Whole(1, 128), "units in the LSTM")
    envs: int = setting(PRESET, Whole(1, 256), "environments played side by side")
    cue_prob: float = setting(
        0.5, Number(0, 1), "chance that a later trial is cued; 0 is the incremental form"
    )
    swap_prob: float = setting(0.1, Number(0, 1), "chance that the good state changes, each trial")
    common_prob: float = setting(0.8, Number(0.5, 1), "chance of the common transition")
    trials: int = setting(100, Whole(4, 256), "in an episode; only the second half can be cued")
    lesion_noise: float = setting(10.0, Number(0, 100), "standard deviation of a lesion's noise")
    episodes: int = setting(512, Whole(1, 4096), "episodes in each evaluation")

    @classmethod
    def _preset(cls, chosen: Values) -> Values:
        # A gradient reaches a stored state only within a rollout, so that is a whole episode.
        return super()._preset(chosen) | {"rollout": chosen["trials"]}


_CUES = ("uncued", "cued")
_STAYS = ("paid_common", "paid_rare", "unpaid_common", "unpaid_rare")


def model_based_index(stay: Numbers) -> Numbers:
    """How much more a reward makes a player stay after a common transition than after a rare one.

    `stay` is `[..., paid/unpaid, common/rare]`. It is 0 for a model-free player, and at most 2.
    """
    effect_of_reward = stay[..., 0, :] - stay[..., 1, :]
    return effect_of_reward[..., 0] - effect_of_reward[..., 1]


class EpisodicResult(ResultWithBaselines):
    """Each analysis has a first axis of (uncued, cued). It is NaN where there was no such trial."""

    settings: Episodic

    @property
    def reward(self) -> dict[str, Numbers]:
        """The mean reward of a trial, for the "agent" and for each baseline."""
        return self.measured["reward"]

    @property
    def stay(self) -> dict[str, Numbers]:
        """Stay probabilities of the "agent" and the "lstm": then paid/unpaid, then common/rare."""
        return self.measured["stay"]

    @property
    def gate(self) -> Numbers:
        """The mean openness of each unit's reinstatement gate."""
        return self.measured["gate"]

    @property
    def lesion(self) -> dict[str, Numbers]:
        """The mean reward with noise on the "most_open" units, or on as many "random" ones."""
        return self.measured["lesion"]

    def summary(self) -> dict[str, Any]:
        stay = {
            name: {cue: _named(_STAYS, row.ravel()) for cue, row in zip(_CUES, x, strict=True)}
            for name, x in sorted(self.stay.items())
        }
        return super().summary() | {
            "reward": {name: _named(_CUES, x) for name, x in sorted(self.reward.items())},
            "stay": stay,
            "gate": _named(_CUES, self.gate.mean(axis=-1)),
            "lesioned_units": int(self.measured["open_units"].sum()),
            "lesion": {name: _named(_CUES, x) for name, x in sorted(self.lesion.items())},
        }


def _named(names: tuple[str, ...], values: Numbers) -> dict[str, float | None]:
    return dict(zip(names, np.ma.masked_invalid(values).tolist(), strict=True))
