"""gymnax environments: the memory sequence or any `Task`, a maze, and probes for debugging PPO."""

from typing import Any

import gymnax
from gymnax.environments.environment import Environment

from memlab.envs.advised import InContextTask, InWeightsTask
from memlab.envs.hidden import HIDDEN
from memlab.envs.maze import TMaze
from memlab.envs.probes import PROBES
from memlab.envs.sequence import InContextSequence, InWeightsSequence, SequenceParams
from memlab.envs.task import MemorySequence, Task
from memlab.errors import SettingsError, suggestion

__all__ = [
    "InContextSequence",
    "InContextTask",
    "InWeightsSequence",
    "InWeightsTask",
    "MemorySequence",
    "SequenceParams",
    "Task",
    "make",
]

_NEEDS_A_DOWNLOAD = {"MNISTBandit-bsuite"}


def make(name: str, others: dict[str, Environment] | None = None) -> tuple[Environment, Any]:
    """A probe, a registered gymnax environment or one of `others`, with its default parameters."""
    own = PROBES | HIDDEN | {"T-maze": TMaze()} | (others or {})
    names = [*own, *sorted(set(gymnax.registered_envs) - _NEEDS_A_DOWNLOAD)]
    if name not in names:
        hint = suggestion(name, names)
        raise SettingsError(f"env must be one of {', '.join(names)}; got {name!r}{hint}")
    env = own[name] if name in own else gymnax.make(name)[0]
    return env, env.default_params
