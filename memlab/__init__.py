"""Reinforcement learning with memory, and learning across generations.

>>> import memlab
>>> result = memlab.run(memlab.InContext(oracle_prob=0.5))
>>> print(result.score_by_generation)
>>> memlab.plot(result).savefig("generations.png")
"""

import os
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from memlab import registry
from memlab.episodic import Episodic
from memlab.errors import MemlabError, MemlabWarning, RunError, SettingsError
from memlab.experiments.alone import RL2, Ideal
from memlab.experiments.in_context import InContext
from memlab.experiments.in_weights import InWeights
from memlab.experiments.ppo import PPO
from memlab.frontier import Frontier
from memlab.runs import run, run_many
from memlab.runs.saving import load, save
from memlab.studies import sweep
from memlab.world_model import WorldModel

__all__ = [
    "PPO",
    "RL2",
    "Episodic",
    "Frontier",
    "Ideal",
    "InContext",
    "InWeights",
    "MemlabError",
    "MemlabWarning",
    "RunError",
    "SettingsError",
    "WorldModel",
    "load",
    "plot",
    "record",
    "run",
    "run_many",
    "save",
    "studies",
    "sweep",
]

# JAX would take three quarters of a GPU at its first use, and leave a second notebook too little.
if not any(name.startswith(("XLA_PYTHON_CLIENT_", "XLA_CLIENT_")) for name in os.environ):
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"


# These import JAX or matplotlib, which `import memlab` and `--help` do not wait for.
_LATE = {
    "Task": "memlab.envs.task",
    "Succession": "memlab.accumulation.succession",
    "plot": "memlab.plots",
    "record": "memlab.plots.episodes",
}


def __dir__() -> list[str]:
    return [*globals(), *_LATE]


def __getattr__(name: str) -> Any:
    """The settings of any other registered experiment, or a module that is not imported yet."""
    if name in _LATE:
        return getattr(import_module(_LATE[name]), name)
    for kind in registry.kinds().values():
        if kind.__name__ == name:
            return kind
    if name.isidentifier() and find_spec(f"memlab.{name}"):
        return import_module(f"memlab.{name}")
    raise AttributeError(f"module 'memlab' has no attribute {name!r}")
