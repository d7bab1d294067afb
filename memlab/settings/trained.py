"""The settings of any experiment that trains with PPO, and the form of its table of presets."""

from dataclasses import dataclass, fields
from pkgutil import resolve_name
from typing import Any, ClassVar

from memlab import registry
from memlab.errors import SettingsError
from memlab.registry import MAX_SPAN
from memlab.settings import Budget, Learning, Values
from memlab.settings.allowed import PRESET, Name, Number, OneOf, Several, Switch, Whole, setting
from memlab.settings.own import NameOrOwn, Own, Subclass

MAX_STEPS_PER_UPDATE = 2**17
MAX_UPDATES = 1_000_000

ANY = None  # in a table of presets: a task or a memory with no entry of its own
# By task, then by the preset's name, then by memory. A preset's first memory is its default.
Presets = dict[str | None, dict[str, dict[str | None, Values]]]
_MEMORY = NameOrOwn(OneOf(tuple(registry.MEMORIES)), "your own memlab.agents.Memory", has="step")
_TRUNK = NameOrOwn(Several(Whole(1, 1024), 0, 4), "a Flax module", has="init_with_output")
_TRAINER = Subclass(None, "memlab.ppo.Trainer", has="loss")


@dataclass(frozen=True, kw_only=True)
class Training(Budget):
    """The network and the budget in force. `Trained` documents the fields."""

    memory: Any  # a name, or the user's `Own`
    memory_size: int
    span: int | None
    trunk: Any  # sizes, or the user's `Own`
    heads: tuple[int, ...]
    epochs: int
    minibatches: int
    learning_rate: float
    anneal: bool
    entropy: float
    clip: float
    discount: float
    gae_lambda: float
    value_weight: float
    max_gradient_norm: float
    trainer: Own | None


class Trained(Learning):
    """An experiment that trains with PPO. A setting with no default takes the preset's value."""

    presets: ClassVar[Presets]
    only_in_training: ClassVar[tuple[str, ...]] = (
        *("steps", "envs", "rollout", "epochs", "minibatches", "learning_rate", "anneal", "clip"),
        *("entropy", "discount", "gae_lambda", "value_weight", "max_gradient_norm", "trainer"),
    )

    preset: str = setting("quick", Name(), "the network and the training budget")
    memory: Any = setting(PRESET, _MEMORY, "how the agent remembers")
    steps: int = setting(
        PRESET, Whole(1, 10**9), "environment steps to train for, rounded down to whole updates"
    )
    memory_size: int = setting(PRESET, Whole(1, 1024), "the memory's width, or the steps it keeps")
    span: int | None = setting(PRESET, Whole(1, MAX_SPAN), "steps that attention can look back")
    trunk: Any = setting(PRESET, _TRUNK, "sizes of the layers before the memory")
    heads: tuple[int, ...] = setting(
        PRESET, Several(Whole(1, 1024), 1, 4), "sizes of the hidden layers after the memory"
    )
    envs: int = setting(PRESET, Whole(1, 4096), "environments played side by side")
    rollout: int = setting(PRESET, Whole(1, 512), "steps in each between two updates")
    epochs: int = setting(PRESET, Whole(1, 64), "passes over each rollout")
    minibatches: int = setting(PRESET, Whole(1, 4096), "in each pass; must divide envs")
    learning_rate: float = setting(PRESET, Number(0, 1), "Adam's step size")
    anneal: bool = setting(PRESET, Switch(), "lower the learning rate linearly to zero")
    entropy: float = setting(PRESET, Number(0, 10), "weight of the entropy bonus")
    clip: float = setting(PRESET, Number(0.001, 100), "PPO's clip, for policy and value")
    discount: float = setting(PRESET, Number(0, 1), "gamma, the worth of waiting one step")
    gae_lambda: float = setting(PRESET, Number(0, 1), "lambda, in advantage estimation")
    value_weight: float = setting(PRESET, Number(0, 100), "weight of the value loss")
    max_gradient_norm: float = setting(PRESET, Number(1e-6, 1e6), "a longer gradient is cut to it")
    trainer: Any = setting(None, _TRAINER, "in place of PPO's own loss or optimiser")

    @classmethod
    def _preset(cls, chosen: Values) -> Values:
        task, preset, memory = chosen.get("task"), chosen["preset"], chosen.get("memory")
        presets = cls.presets.get(task, cls.presets[ANY])
        for_task = f", for {task}," if len(presets) < len(cls.presets[ANY]) else ""
        rows = presets[OneOf(tuple(presets)).check(f"preset{for_task}", preset)]
        if memory is None:
            memory = next(iter(rows))
        elif isinstance(memory, str) and ANY not in rows:
            OneOf(cls.memories(preset)).check(f"memory, with the {preset} preset,", memory)
        name = getattr(getattr(memory, "thing", None), "trains_like", None) or memory
        row = rows.get(name, rows.get(ANY)) or next(iter(rows.values()))
        raw = {"trunk": ()} if isinstance(memory, Own) else {}
        usual = dict(clip=0.2, discount=0.99, gae_lambda=0.95, value_weight=0.5)
        return usual | {"memory": memory, "max_gradient_norm": 0.5} | row | raw

    @classmethod
    def preset_names(cls) -> tuple[str, ...]:
        return tuple(cls.presets[ANY])

    @classmethod
    def memories(cls, preset: str) -> tuple[str, ...]:
        """Those for which a preset has a row on the usual task, its default first."""
        task = cls.declared["task"].default if "task" in cls.declared else ANY
        return tuple(filter(None, cls.presets[task].get(preset, ())))

    @property
    def training(self) -> Training:
        return Training(**{x.name: getattr(self, x.name) for x in fields(Training)})

    def _check(self) -> None:
        per_update = self.envs * self.rollout
        if per_update > MAX_STEPS_PER_UPDATE:
            raise SettingsError(
                f"envs x rollout must be at most {MAX_STEPS_PER_UPDATE}; got {per_update}"
            )
        most = min(10**9, MAX_UPDATES * per_update)
        if not per_update <= self.steps <= most:
            raise SettingsError(
                f"steps must be from {per_update} (one update of {self.envs} envs x "
                f"{self.rollout} rollout) to {most}; got {self.steps}"
            )
        if self.envs % self.minibatches:
            raise SettingsError(
                f"minibatches must divide envs, {self.envs}; got {self.minibatches}"
            )

    def unused(self) -> dict[str, str]:
        unused, memory = {}, self.memory
        # Asking a memory imports JAX, so it is asked only about what was given.
        for name in self.given.keys() & {"memory_size", "span"} if memory else ():
            if isinstance(memory, Own):
                unused[name] = "your own memory has its own sizes"
            elif name.removeprefix("memory_") not in _fields_of(memory):
                unused[name] = f"the memory is {memory}, which has no use for it"
        if self.epochs == self.minibatches == 1 and not self.trainer:
            unused["clip"] = "with one epoch of one minibatch, every ratio is 1"
        return unused

    def muted(self) -> dict[str, str]:
        one_step = self.rollout == 1 or self.discount == 0
        return {"gae_lambda": "an advantage covers one step"} if one_step else {}


def _fields_of(memory: str) -> list[str]:
    return [x.name for x in fields(resolve_name(registry.MEMORIES[memory]))]
