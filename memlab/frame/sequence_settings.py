"""The settings and presets that the experiments on a task, such as the memory sequence, share."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

from memlab import registry
from memlab.errors import SettingsError
from memlab.frame.allowed import Number, OneOf, Pairs, Several, Whole, setting
from memlab.frame.own import NameOrOwn, Own
from memlab.frame.presets import COMPARED, REFERENCE, Presets, Training, matched
from memlab.frame.settings import Trained
from memlab.frame.task_presets import PARAMS, TaskPreset, TaskPresets

MOST_MEMBERS = MOST_GENERATIONS = 256

# fmt: off
_SLOTS = Training(
    memory="slots", memory_size=8, trunk=(), heads=(32,),
    envs=64, rollout=32, epochs=2, minibatches=4,
    learning_rate=1e-2, anneal=True, entropy=0.03, steps=500_000,
)
_GRU = replace(
    _SLOTS, memory="gru", memory_size=64, trunk=(64,), heads=(64,),
    learning_rate=3e-3, steps=3_000_000,
)
_RECALL = replace(_SLOTS, memory="recall", memory_size=32, discount=0.6, steps=300_000)
# fmt: on

IN_CONTEXT: Presets = {
    "quick": (
        _SLOTS,
        _GRU,
        replace(_GRU, memory="window", memory_size=8, trunk=()),
        replace(_GRU, memory="ssm", trunk=()),
        replace(_GRU, memory="transformer", memory_size=32, trunk=(), steps=1_000_000),
        _RECALL,
        replace(_RECALL, memory="recall-gated"),
        replace(_RECALL, memory="recall-bare"),
        replace(_GRU, memory="gru-numbered", trunk=()),
        replace(_GRU, memory="none", steps=500_000),
    ),
    # A short horizon would learn sooner, but strong oracles would no longer stop the generations.
    "lab": (replace(_SLOTS, learning_rate=2e-2, gae_lambda=1.0, steps=245_760),),
    "reference": (REFERENCE,),
    "matched": matched(
        replace(_RECALL, steps=1_000_000), (*COMPARED, "recall-gated", "recall-bare", "slots")
    ),
}


_TASK = NameOrOwn(OneOf(tuple(registry.TASKS)), "your own memlab.Task", has="step")
_SUCCESSION = NameOrOwn(None, "your own memlab.Succession", has="choose")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class OnATask(Trained):
    """`symbols` and `length` are the memory sequence's. Any other task has its own sizes."""

    task_presets: ClassVar[TaskPresets]

    task: Any = setting("sequence", _TASK, "what there is to learn", since=2)
    task_params: Any = setting(
        None, Pairs("cities=8"), "for tour and goals, in place of the preset's sizes", since=2
    )
    succession: Any = setting(None, _SUCCESSION, "what passes between generations", since=2)
    change: float = setting(
        0.0, Number(0, 1), "chance that a symbol is redrawn between generations", since=2
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, value in (self._task_preset and self.task_params) or ():
            allowed = PARAMS[self.task]
            allowed[OneOf(tuple(allowed)).check("each name in task_params", name)].check(
                name, value
            )

    def unused(self) -> dict[str, str]:
        unused = super().unused()
        if not self._task_preset:
            unused["task_params"] = f"it is for {' and '.join(PARAMS)}"
        if not self.on_the_sequence:
            unused |= dict.fromkeys(("symbols", "length"), f"{self.task!r} has its own sizes")
        return unused

    @property
    def _task_preset(self) -> TaskPreset | None:
        if not isinstance(self.task, str) or self.task not in self.task_presets:
            return None
        presets = self.task_presets[self.task]
        return presets[OneOf(tuple(presets)).check(f"preset, for {self.task},", self.preset)]

    @property
    def _task_defaults(self) -> dict[str, Any]:
        defaults = self._task_preset.defaults if self._task_preset else {}
        replaced = {"population"} if vars(self).get("population_by_generation") is not None else ()
        return {x: value for x, value in defaults.items() if x in vars(self) and x not in replaced}

    @property
    def _rows(self) -> tuple[Training, ...]:
        return self._task_preset.rows if self._task_preset else super()._rows

    def as_dict(self) -> dict[str, Any]:
        if not self._task_preset:
            return super().as_dict()
        params = self._task_preset.params | dict(self.task_params or ())
        in_force = ((x, PARAMS[self.task][x].accept(params[x])) for x in sorted(params))
        return super().as_dict() | {"task_params": tuple(in_force)}

    @property
    def on_the_sequence(self) -> bool:
        return self.task == "sequence"

    @property
    def world_changes(self) -> bool:
        return bool(self.change) or self._succession_changes_it

    @property
    def _succession_changes_it(self) -> bool:
        """One that was loaded with no code may."""
        change = getattr(getattr(self.succession, "thing", self.succession), "change", None)
        inherited = change is not None and change.__module__.startswith("memlab.")
        return self.succession is not None and not inherited

    def _muted_in_one_life(self) -> dict[str, str]:
        still = {"succession": "only its change reaches a lone learner, and it has none"}
        return {} if self._succession_changes_it else still

    @property
    def has_exact_baselines(self) -> bool:
        """The ideal learner and the oracle's score assume one unchanging sequence."""
        return self.on_the_sequence and self.succession is None and not self.change

    @property
    def top_score(self) -> int | None:
        return vars(self)["length"] if self.on_the_sequence else None

    @property
    def trial_steps(self) -> int:
        """The most that a trial can take. It is 1 for a loaded task, which cannot be played."""
        if isinstance(self.task, Own):
            return steps if isinstance(steps := getattr(self.task.thing, "steps", 1), int) else 1
        if self.on_the_sequence:
            return vars(self)["length"]
        params = dict(self.as_dict()["task_params"])
        return params.get("steps") or params["cities"] - 1

    @property
    def _memory(self) -> Any:
        """Slots are made for the sequence, so your own task gets a GRU, if the preset has one."""
        wants_gru = not isinstance(self.task, str) and "gru" in self.memories(self.preset)
        return self.memory or ("gru" if wants_gru else None)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class OfGenerations(OnATask):
    """What the two kinds of accumulation share. Each has its own `population` and `generations`."""

    elders: int | None = setting(
        None,
        Whole(1, MOST_MEMBERS),
        "best members shown to the next generation; by default all",
        since=2,
    )
    population_by_generation: tuple[int, ...] | None = setting(
        None,
        Several(Whole(1, MOST_MEMBERS), 1, MOST_GENERATIONS),
        "in place of population, the size of each generation; the last size stays",
        since=2,
    )
    copy_noise: float = setting(
        0.0, Number(0, 1), "chance that an elder's guess is replaced by a random one", since=2
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        sizes, generations = self.population_by_generation or (), vars(self)["generations"]
        if len(sizes) > generations:
            raise SettingsError(
                f"population_by_generation must have from 1 to {generations} values, "
                f"the number of generations; got {len(sizes)}"
            )

    def unused(self) -> dict[str, str]:
        replaced = {"population": "population_by_generation takes its place"}
        return super().unused() | (replaced if self.population_by_generation else {})

    def muted(self) -> dict[str, str]:
        between = dict.fromkeys(("copy_noise", "change", "succession"), "there is one generation")
        return super().muted() | (between if len(self.sizes) == 1 else {})

    @property
    def sizes(self) -> tuple[int, ...]:
        """The number of members in each generation."""
        given = self.population_by_generation or (vars(self)["population"],)
        return given + given[-1:] * (vars(self)["generations"] - len(given))

    @property
    def advisers(self) -> int:
        """How many a learner sees: oracles in training, and elders in the generations."""
        return self.elders or max(self.sizes)


def symbols_setting(default: int) -> Any:
    return setting(default, Whole(2, 32), "kinds of symbol")


def length_setting() -> Any:
    return setting(24, Whole(1, 256), "symbols in the hidden sequence")


def trials_setting(default: int, meaning: str) -> Any:
    return setting(default, Whole(1, 128), meaning)


def population_setting(default: int) -> Any:
    return setting(default, Whole(1, MOST_MEMBERS), "members of a generation")


def generations_setting() -> Any:
    return setting(8, Whole(1, MOST_GENERATIONS), "generations in a lineage")


def sequences_setting() -> Any:
    return setting(256, Whole(1, 4096), "new sequences that the scores are averaged over")
