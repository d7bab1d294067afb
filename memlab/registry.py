"""The one list of experiments, of memories and of tasks.

An experiment is a folder. Its `__init__` has its settings and its result, and imports no JAX. Its
other modules are imported only when they are needed:

recipe  `plan(settings)`: how to train and measure
plots   optional: `figure(result)`, which gives charts and a title, and any `PANELS` for one arm
lab     optional: its labs
"""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any, NamedTuple

EXPERIMENTS = (
    ("memlab.experiments.in_context", "InContext", "InContextResult"),
    ("memlab.experiments.in_weights", "InWeights", "InWeightsResult"),
    ("memlab.experiments.alone", "RL2", "TrialsResult"),
    ("memlab.experiments.ppo", "PPO", "PPOResult"),
    ("memlab.experiments.alone", "Ideal", "TrialsResult"),
    ("memlab.episodic", "Episodic", "EpisodicResult"),
    ("memlab.frontier", "Frontier", "FrontierResult"),
    ("memlab.world_model", "WorldModel", "WorldModelResult"),
)
MAX_SPAN = 1024  # steps that a memory can keep one by one
MEMORIES = {
    "slots": "memlab.agents.slots:Slots",
    "gru": "memlab.agents.gru:GRU",
    "window": "memlab.agents.window:Window",
    "lstm": "memlab.agents.lstm:LSTM",
    "ssm": "memlab.agents.ssm:StateSpace",
    "transformer": "memlab.agents.transformer:Transformer",
    "recall": "memlab.agents.recall:Recall",
    "recall-gated": "memlab.agents.recall:GatedRecall",
    "recall-bare": "memlab.agents.recall:BareRecall",
    "gru-numbered": "memlab.agents.gru:NumberedGRU",
    "heed": "memlab.agents.heed:Heed",
    "tally": "memlab.agents.tally:Tally",
    "edges": "memlab.agents.edges:Edges",
    "goal-slots": "memlab.agents.goal_slots:GoalSlots",
    "none": "memlab.agents.memory:NoMemory",
}
TASKS = {
    "sequence": "memlab.envs.sequence:MemorySequence",
    "tour": "memlab.envs.tour:Tour",
    "goals": "memlab.envs.goals:GoalSequence",
}


class Experiment(NamedTuple):
    package: str
    settings: Any  # the class
    result: Any

    def part(self, module: str) -> Any:
        return import_module(f"{self.package}.{module}")

    def modules(self) -> list[str]:
        return [x.name for x in iter_modules(import_module(self.package).__path__)]


@cache
def experiments() -> dict[str, Experiment]:
    """Each under its `kind`, which is its name on the command line and in saved runs."""
    found = [
        Experiment(package, *(getattr(import_module(package), x) for x in classes))
        for package, *classes in EXPERIMENTS
    ]
    return {one.settings.kind: one for one in found}


def find(settings: Any) -> Experiment:
    return experiments()[settings.kind]


def kinds() -> dict[str, Any]:
    """The class of each experiment's settings."""
    return {kind: one.settings for kind, one in experiments().items()}


def plan(settings: Any) -> Any:
    """The `Plan` of a run. Making it checks and traces any objects of the user's."""
    from memlab import devices

    devices.use_compilation_cache()
    return devices.in_32_bits(find(settings).part("recipe").plan)(settings)
