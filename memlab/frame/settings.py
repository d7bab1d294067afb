"""What all settings share: they are frozen, checked when made, and remember what was given."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import Any, ClassVar, Self

from memlab import registry
from memlab.errors import SettingsError, suggestion
from memlab.frame.allowed import Name, Number, OneOf, Several, Switch, Whole, setting
from memlab.frame.own import NameOrOwn, Own
from memlab.frame.presets import MAX_SPAN, Budget, Presets, Training, row_for

MAX_STEPS_PER_UPDATE = 2**17
MAX_UPDATES = 1_000_000
_MEMORY = NameOrOwn(OneOf(tuple(registry.MEMORIES)), "your own memlab.agents.Memory", has="step")
_WITH_A_SPAN = ("transformer", "recall", "recall-gated", "recall-bare")
_NOT_SIZES = ("seed", "steps", "epochs", "minibatches", "warm_up", "update_every", "target_every")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Settings:
    kind: ClassVar[str]  # its name on the command line and in saved runs
    measuring_only: ClassVar[tuple[str, ...]] = ()  # settings that need no new training
    scored_by: ClassVar[str | None] = None  # "generation" or "trial"; or None, if it has a return
    contenders: ClassVar[dict[str, str]] = {}  # labels: the agent, its learned baseline, any others

    def __new__(cls, **given: Any) -> Self:
        known = {x.name: x for x in fields(cls)}
        for name in given.keys() - known.keys():
            raise SettingsError(f"{cls.__name__} has no setting {name}{suggestion(name, known)}")
        # An instance's fields are those that it was given. So `dataclasses.replace` passes on only
        # those, and whatever was left out follows a new task or preset.
        made = super().__new__(cls)
        vars(made)["__dataclass_fields__"] = {x: known[x] for x in known if x in given}
        return made

    def __post_init__(self) -> None:
        vars(self).update({x: v for x, v in self._task_defaults.items() if x not in self.given})
        for field in fields(type(self)):
            value = getattr(self, field.name)
            if value is not None or field.default is not None:
                checked = field.metadata["allowed"].check(field.name, value)
                object.__setattr__(self, field.name, checked)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), **self.given), ()

    def __eq__(self, other: object) -> bool:
        """Two are equal if every value in force is, whether it was given or left out."""
        return isinstance(other, Settings) and self._in_force == other._in_force

    def __hash__(self) -> int:
        return hash(self._in_force)

    @cached_property
    def _in_force(self) -> tuple[Any, ...]:
        return self.kind, *self.as_dict().values()

    def __repr__(self) -> str:
        """The code that makes these settings, with defaults left out."""
        arguments = ", ".join(f"{name}={value!r}" for name, value in self.unusual.items())
        return f"{type(self).__name__}({arguments})"

    @property
    def given(self) -> dict[str, Any]:
        """The settings that were not left out, even if they equal a default."""
        return {x.name: getattr(self, x.name) for x in fields(self)}

    @property
    def unusual(self) -> dict[str, Any]:
        """Those of them that differ from their defaults."""
        usual = {x.name: x.default for x in fields(self)} | self._task_defaults
        return {name: value for name, value in self.given.items() if value != usual[name]}

    @property
    def _task_defaults(self) -> dict[str, Any]:
        return {}

    def changed(self, *left_out: str, **changes: Any) -> Self:
        """A copy with other values. Any setting that is only named goes back to its default."""
        for name in left_out:
            OneOf(tuple(self.as_dict())).check("a setting to leave out", name)
        kept = {name: value for name, value in self.given.items() if name not in left_out}
        return type(self)(**kept | changes)

    def as_dict(self) -> dict[str, Any]:
        """Every setting with the value in force, the preset's included."""
        return {x.name: getattr(self, x.name) for x in fields(type(self))}

    def unused(self) -> dict[str, str]:
        """The settings that this experiment has no use for, each with the reason."""
        return {}

    def muted(self) -> dict[str, str]:
        """Those that another's value keeps from mattering, as with a slider at its end."""
        return {}

    def in_use(self, *kept: str) -> Self:
        """Without what was given and is `unused`, apart from the `kept`."""
        return self.changed(*(self.unused().keys() & self.given.keys()) - {*kept})

    @property
    def top_score(self) -> int | None:
        """The most that a trial can score, if that is known."""
        return None

    def own(self) -> dict[str, Own]:
        """The settings that are objects of the user's."""
        return {name: value for name, value in vars(self).items() if isinstance(value, Own)}

    def refreshed(self) -> Self:
        """With the user's objects as they are now: a constant that one reads may have changed."""
        things = {name: x.thing for name, x in self.own().items() if x.thing is not None}
        now = replace(self, **things) if things else self
        if things and things.keys() == self.own().keys():
            from memlab.frame.in_progress import plan

            plan(now)  # type: ignore[arg-type]  # it traces each of them
        return now

    def with_own(self, **things: Any) -> Self:
        """Loaded settings, with the user's objects given again. Any that differs is refused."""
        saved = self.own()
        for name in things.keys() - saved.keys():
            raise SettingsError(f"{name} must be left out: this run used no {name} of your own")
        given = replace(self, **things).refreshed()
        for name in things:
            saved[name].require_same(name, getattr(given, name))
        return given


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Learning(Settings):
    """Any experiment in which something learns."""

    seed: int = setting(0, Whole(0, 2**31 - 1), "fixes every random draw")

    @property
    def training(self) -> Budget:
        raise NotImplementedError

    def training_only(self) -> Self:
        """The same for all settings that train the same weights."""
        usual = {x.name: x.default for x in fields(type(self)) if x.name in self.measuring_only}
        return replace(self, **usual)  # type: ignore[arg-type]

    def enlarged(self) -> list[str]:
        """The settings that make arrays larger than they are by default."""
        now, usual = self.as_dict(), type(self)().as_dict()
        sizes = [x for x in now if type(usual[x]) in (int, tuple) and x not in _NOT_SIZES]
        return [name for name in sizes if now[name] > usual[name]] or sizes


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Trained(Learning):
    """An experiment that trains with PPO. A setting left as None takes the preset's value."""

    presets: ClassVar[Presets]

    preset: str = setting("quick", Name(), "the network and the training budget")
    memory: Any = setting(None, _MEMORY, "how the agent remembers")
    steps: int | None = setting(
        None, Whole(1, 10**9), "environment steps to train for, rounded down to whole updates"
    )
    memory_size: int | None = setting(
        None, Whole(1, 1024), "the memory's width; for slots, of each; for a window, its steps"
    )
    span: int | None = setting(
        None, Whole(1, MAX_SPAN), "steps that a transformer or recall can look back", since=2
    )
    trunk: tuple[int, ...] | None = setting(
        None, Several(Whole(1, 1024), 0, 4), "sizes of the layers before the memory"
    )
    heads: tuple[int, ...] | None = setting(
        None, Several(Whole(1, 1024), 1, 4), "sizes of the hidden layers after the memory"
    )
    envs: int | None = setting(None, Whole(1, 4096), "environments played side by side")
    rollout: int | None = setting(None, Whole(1, 512), "steps in each between two updates")
    epochs: int | None = setting(None, Whole(1, 64), "passes over each rollout")
    minibatches: int | None = setting(None, Whole(1, 4096), "in each pass; must divide envs")
    learning_rate: float | None = setting(None, Number(0, 1), "Adam's step size")
    anneal: bool | None = setting(None, Switch(), "lower the learning rate linearly to zero")
    entropy: float | None = setting(None, Number(0, 10), "weight of the entropy bonus")
    clip: float | None = setting(None, Number(0.001, 100), "PPO's clip, for policy and value")
    discount: float | None = setting(None, Number(0, 1), "gamma, the worth of waiting one step")
    gae_lambda: float | None = setting(None, Number(0, 1), "lambda, in advantage estimation")

    def __post_init__(self) -> None:
        super().__post_init__()
        OneOf(tuple(self.presets)).check("preset", self.preset)
        if isinstance(self._memory, str):
            memories = OneOf(memories_in(self._rows))
            memories.check(f"memory, for {self.kind} with the {self.preset} preset,", self._memory)
        training = self.training
        per_update = training.steps_per_update
        if per_update > MAX_STEPS_PER_UPDATE:
            raise SettingsError(
                f"envs x rollout must be at most {MAX_STEPS_PER_UPDATE}; got {per_update}"
            )
        most = min(10**9, MAX_UPDATES * per_update)
        if not per_update <= training.steps <= most:
            raise SettingsError(
                f"steps must be from {per_update} (one update of {training.envs} envs x "
                f"{training.rollout} rollout) to {most}; got {training.steps}"
            )
        if training.envs % training.minibatches:
            raise SettingsError(
                f"minibatches must divide envs, {training.envs}; got {training.minibatches}"
            )
        if training.memory in ("slots", "edges", "goal-slots") and training.trunk:
            raise SettingsError(
                f"trunk must be empty with {training.memory}, which read raw observations; "
                f"got {training.trunk}"
            )
        if training.memory == "slots" and training.memory_size > 64:
            raise SettingsError(
                f"memory_size must be from 1 to 64 with slots; got {training.memory_size}"
            )

    def unused(self) -> dict[str, str]:
        training, unused = self.training, super().unused()
        memory = training.memory
        if memory not in _WITH_A_SPAN:
            unused["span"] = f"it is for a transformer or recall, and the memory is {memory}"
        if isinstance(memory, Own):
            unused["memory_size"] = "your own memory has its own size"
        elif memory in ("none", "edges"):
            unused["memory_size"] = f"the memory is {memory}, which has no size"
        if training.epochs == training.minibatches == 1:
            unused["clip"] = "with one epoch of one minibatch, every ratio is 1"
        return unused

    def muted(self) -> dict[str, str]:
        one_step = self.training.rollout == 1 or self.training.discount == 0
        return {"gae_lambda": "an advantage covers one step"} if one_step else {}

    @classmethod
    def memories(cls, preset: str) -> tuple[str, ...]:
        """The names that can be used with a preset, its default first."""
        return memories_in(cls.presets.get(preset, ()))

    @property
    def _rows(self) -> tuple[Training, ...]:
        return self.presets[self.preset]

    @property
    def _memory(self) -> Any:
        """None leaves it to the preset."""
        return self.memory

    @property
    def training(self) -> Training:
        """The preset, with every value that was given here in place of its own."""
        preset = row_for(self._rows, self._memory)
        assert preset is not None
        given = {field.name: getattr(self, field.name) for field in fields(Training)}
        return replace(preset, **{name: v for name, v in given.items() if v is not None})

    def as_dict(self) -> dict[str, Any]:
        in_force = vars(self.training)
        return {name: in_force.get(name, value) for name, value in super().as_dict().items()}


def memories_in(rows: tuple[Training, ...]) -> tuple[str, ...]:
    names = dict.fromkeys([*(row.memory for row in rows), *registry.MEMORIES])
    return tuple(name for name in names if row_for(rows, name))


def require_effect(arms: Sequence[Settings], swept: Sequence[str] = ()) -> None:
    """Refuse a setting that was given, if it can matter in none of `arms`."""
    reasons = [arm.unused() | {x: v for x, v in arm.muted().items() if x in swept} for arm in arms]
    for name, reason in reasons[0].items():
        given = any(arm.given.get(name) is not None for arm in arms)
        if given and all(name in others for others in reasons):
            raise SettingsError(f"{name} must be left out: {reason}")
