"""The settings of the episodic-memory experiment."""

from dataclasses import dataclass, replace
from typing import ClassVar

from memlab.frame.allowed import Number, Whole, setting
from memlab.frame.presets import Presets, Training
from memlab.frame.settings import Trained

# One pass over one minibatch is advantage actor-critic: the ratio is 1, so nothing is clipped.
# fmt: off
_QUICK = Training(
    memory="dictionary", memory_size=32, trunk=(), heads=(32,),
    envs=16, rollout=100, epochs=1, minibatches=1, discount=0.5,
    learning_rate=1e-2, anneal=True, entropy=0.03, steps=1_600_000,
)
# fmt: on
_PRESETS: Presets = {
    "quick": (_QUICK,),
    "lab": (replace(_QUICK, learning_rate=3e-2, steps=320_000),),
    "brief": (replace(_QUICK, learning_rate=3e-2, steps=102_400),),  # for episodes of 40 trials
}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Episodic(Trained):
    """Train an LSTM with a neural dictionary on the two-step task, beside the same LSTM without."""

    kind = "episodic"
    contenders: ClassVar = {
        "agent": "LSTM with dictionary",
        "lstm": "LSTM alone",
        "model_based": "Bayes' rule, no recall",
        "chance": "Chance",
    }
    presets: ClassVar[Presets] = _PRESETS
    memory: ClassVar[None] = None  # type: ignore[misc]  # both are trained, so it is no setting
    trunk: ClassVar[None] = None  # type: ignore[misc]  # the dictionary reads raw observations
    span: ClassVar[None] = None  # type: ignore[misc]

    memory_size: int | None = setting(None, Whole(1, 128), "units in the LSTM")
    envs: int | None = setting(None, Whole(1, 256), "environments played side by side")
    cue_prob: float = setting(
        0.5, Number(0, 1), "chance that a later trial is cued; 0 is the incremental form"
    )
    swap_prob: float = setting(0.1, Number(0, 1), "chance that the good state changes, each trial")
    common_prob: float = setting(0.8, Number(0.5, 1), "chance of the common transition")
    trials: int = setting(100, Whole(4, 256), "in an episode; only the second half can be cued")
    lesion_noise: float = setting(10.0, Number(0, 100), "standard deviation of a lesion's noise")
    episodes: int = setting(512, Whole(1, 4096), "episodes in each evaluation")

    @property
    def training(self) -> Training:
        # A gradient reaches a stored state only within a rollout, so that is a whole episode.
        return replace(super().training, rollout=self.rollout or self.trials)
