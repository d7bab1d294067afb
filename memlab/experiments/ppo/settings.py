"""The settings of PPO on any environment."""

from dataclasses import dataclass, replace
from typing import Any

from memlab.frame.allowed import Name, Pairs, Whole, setting
from memlab.frame.own import NameOrOwn
from memlab.frame.presets import COMPARED, Presets, Training, matched
from memlab.frame.settings import Trained

# fmt: off
_FEED_FORWARD = Training(
    memory="none", memory_size=32, trunk=(), heads=(64, 64),
    envs=32, rollout=64, epochs=4, minibatches=4,
    learning_rate=3e-3, anneal=True, entropy=0.003, steps=500_000,
)
# fmt: on
_PRESETS: Presets = {
    "quick": (
        _FEED_FORWARD,
        replace(_FEED_FORWARD, memory="gru", trunk=(64,), heads=(64,)),
        replace(_FEED_FORWARD, memory="window", memory_size=8),
        replace(_FEED_FORWARD, memory="ssm", heads=(64,)),
        replace(_FEED_FORWARD, memory="transformer", heads=(64,), span=32),
        replace(_FEED_FORWARD, memory="recall", heads=(64,), span=32),
    ),
    "matched": matched(
        replace(_FEED_FORWARD, envs=16, rollout=128, epochs=2, span=48, steps=250_000),
        (*COMPARED, "none"),
    ),
}


_ENV = NameOrOwn(Name(), "a gymnax Environment", has="step")
_PARAMS = NameOrOwn(Pairs(), "its EnvParams", has="max_steps_in_episode")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class PPO(Trained):
    """Train an agent on a gymnax environment or a probe, then evaluate it."""

    kind = "ppo"
    presets = _PRESETS

    env: Any = setting("CartPole-v1", _ENV, "a gymnax environment, or a probe")
    env_params: Any = setting(None, _PARAMS, "in place of the environment's defaults", since=2)
    episodes: int = setting(128, Whole(1, 4096), "episodes in the final evaluation")
