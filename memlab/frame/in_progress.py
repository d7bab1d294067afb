"""A run in progress. It advances a chunk at a time, so that it can report, stop or be saved."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import itemgetter
from typing import Any

import jax
import numpy as np

from memlab import devices, registry
from memlab.errors import SettingsError
from memlab.frame.compiled import MOST_UPDATES_IN_A_CHUNK, bytes_needed, compile_recipe
from memlab.frame.recipe import Plan
from memlab.frame.results import Numbers, Result
from memlab.frame.settings import Learning

_SECONDS_A_CHUNK = 0.2
_FROM_ENV = ("observation", "reward")
_on_device = devices.in_32_bits(jax.device_put)


@devices.in_32_bits
def plan(settings: Learning) -> Plan:
    devices.use_compilation_cache()
    return registry.find(settings).part("recipe").plan(settings)


def batch_key(settings: Learning) -> tuple[Any, ...]:
    """Runs with equal keys can train as one batch."""
    recipe, inputs, updates, stages = plan(settings)
    leaves, structure = jax.tree.flatten(inputs)
    return recipe, structure, tuple(map(np.shape, leaves)), updates, stages


@devices.in_32_bits
def ready_to_measure(trained: Result, settings: Learning) -> Callable[[], Any]:
    """Compile the measurement, if that is still to do."""
    recipe, inputs, *_ = plan(settings)
    measure = compile_recipe(recipe, False).measure.lower(inputs, trained.weights).compile()
    _require_room(bytes_needed(measure), settings)
    return partial(measure, inputs, trained.weights)


@devices.in_32_bits
def measure_again(trained: Result, settings: Learning) -> Result:
    """Measure trained weights under `settings` that differ only in how they are measured."""
    measured = ready_to_measure(trained, settings)()
    return replace(trained, settings=settings, measured=jax.device_get(measured))


def _require_room(needed: int, settings: Learning) -> None:
    if needed > (available := devices.memory_bytes()):
        raise SettingsError(
            f"this run needs about {needed / 1e9:.1f} GB of memory, and the device has "
            f"{available / 1e9:.1f}. Lower some of: {', '.join(settings.enlarged())}"
        )


@dataclass(frozen=True)
class Diverged:
    """In place of the result of a run whose numbers stopped being finite."""

    cause: str

    def __bool__(self) -> bool:
        return False


def _diverged(metrics: dict[str, Numbers], settings: Learning) -> Diverged | None:
    """The first update that went wrong has the cause. The later ones only follow from it."""
    rows = {x: values.reshape(len(values), -1) for x, values in metrics.items()}
    broken: Any = {x: rows[f"broken_{x}"].any(axis=1) for x in _FROM_ENV if f"broken_{x}" in rows}
    not_finite = (~np.isfinite(x).all(axis=1) for x in rows.values())
    wrong: Any = np.any([*broken.values(), *not_finite], axis=0)
    if not wrong.any():
        return None
    for name in (name for name in broken if broken[name][wrong.argmax()]):
        return Diverged(f"the environment's {name} was NaN or infinite")
    own = ", or look for a NaN in your memory" if "memory" in settings.own() else ""
    return Diverged(f"a loss is not finite. Lower learning_rate{own}")


class RunInProgress:
    """Trains one run, or several with one `batch_key` as one batch."""

    def __init__(self, runs: Sequence[Learning]) -> None:
        self.runs = runs
        plans = [plan(settings) for settings in runs]
        self._plan = plans[0]
        self._batched = len(runs) > 1
        # Sent to the device once, and not with every chunk.
        self._inputs = _on_device(self._as_batch([one.inputs for one in plans]))
        self._compiled = compile_recipe(self._plan.recipe, self._batched)
        self._state: Any = None
        self._metrics: list[dict[str, Numbers]] = []  # one entry for each chunk
        self._measured: list[dict[str, Numbers]] = []  # one entry for each finished stage
        self._chunk = 1
        self.updates_done = 0
        self.diverged: dict[int, Diverged] = {}  # by place in `runs`. The others carry on
        self.total_updates = self._plan.updates * self._plan.stages

    @property
    def stages_done(self) -> int:
        return len(self._measured)

    @property
    def finished(self) -> bool:
        return self.stages_done == self._plan.stages or len(self.diverged) == len(self.runs)

    @property
    def activity(self) -> str:
        """What the next call of `advance` will do."""
        if self.finished:
            return "done"
        if not self._compiled.warm:
            return "compiling"
        trained = self.updates_done == (self.stages_done + 1) * self._plan.updates
        return "measuring" if trained else "training"

    @devices.in_32_bits
    def compile(self) -> None:
        if not self._compiled.warm:
            self._compiled.warm_up(self._inputs)
        _require_room(self._compiled.bytes_needed, self.runs[0])

    @devices.in_32_bits
    def advance(self) -> None:
        """Do the next piece of work: compile, train for a fraction of a second, or measure."""
        warm = self._compiled.warm
        self.compile()
        if not warm:
            return
        stage = self.stages_done
        self._inputs = self._inputs._replace(stage=np.full(self._inputs.stage.shape, stage, "i4"))
        age = self.updates_done - stage * self._plan.updates
        if age == self._plan.updates:
            weights = self._plan.recipe.weights(self._state)
            self._measured.append(jax.device_get(self._compiled.measure(self._inputs, weights)))
            return
        state = self._state
        if age == 0:
            fresh = self._compiled.start(self._inputs)
            state = self._compiled.inherit(self._inputs, state, fresh) if stage else fresh
        count = min(self._chunk, self._plan.updates - age)
        began = time.perf_counter()
        state, rows = self._compiled.advance(self._inputs, state, count)
        axis = int(self._batched)
        metrics = {name: x.take(range(count), axis) for name, x in jax.device_get(rows).items()}
        affordable = count * _SECONDS_A_CHUNK / (time.perf_counter() - began)
        self._chunk = int(np.clip(affordable, 1, MOST_UPDATES_IN_A_CHUNK))
        for index, own in enumerate(self._by_run(metrics)):
            if (diverged := _diverged(own, self.runs[index])) is not None:
                self.diverged.setdefault(index, diverged)
        self._state = state
        self._metrics.append({x: metrics[x] for x in metrics if not x.startswith("broken_")})
        self.updates_done += count

    def training(self) -> dict[str, Numbers]:
        """Each metric at each update so far."""
        return jax.tree.map(lambda *x: np.concatenate(x, int(self._batched)), *self._metrics)

    def results(self) -> list[Result | Diverged]:
        """One for each run. It covers the stages that have finished."""
        recipe = self._plan.recipe
        everything = jax.device_get((self.training(), self._measured, recipe.weights(self._state)))

        def result(settings: Learning, training: Any, measured: Any, weights: Any) -> Result:
            return registry.find(settings).result(
                settings=settings,
                measured=recipe.combine(measured),
                training=training,
                weights=weights,
                device=devices.describe(),
            )

        return [
            self.diverged[index] if index in self.diverged else result(self.runs[index], *own)
            for index, own in enumerate(self._by_run(everything))
        ]

    def checkpoints(self) -> list[dict[str, Any]]:
        """For each run, nested dictionaries of arrays. It can carry on alone, or in any batch."""
        leaves = jax.tree.leaves_with_path(jax.device_get(self._state))
        everything = {
            "state": {_name(path): leaf for path, leaf in leaves},
            "training": self.training(),
            "measured": {str(stage): x for stage, x in enumerate(self._measured)},
        }
        shared = {"updates_done": np.asarray(self.updates_done)}
        return [own | shared for own in self._by_run(everything)]

    @devices.in_32_bits
    def restore(self, checkpoints: list[dict[str, Any]]) -> None:
        """One for each run, all from the same point in training."""
        shapes = self._compiled.start.eval_shape(self._inputs)
        saved = self._as_batch(checkpoints)
        if not any(".units." in name for name in saved["state"]):  # formats 1 and 2 had none
            shapes = jax.tree.map(_without_units, shapes, is_leaf=_has_units)
        self._state = jax.tree.map_with_path(
            lambda path, x: jax.device_put(saved["state"][_name(path)].reshape(x.shape)), shapes
        )
        self._metrics = [saved["training"]]
        measured = saved.get("measured", {})
        self._measured = [measured[str(stage)] for stage in range(len(measured))]
        self.updates_done = int(checkpoints[0]["updates_done"])

    def _as_batch(self, by_run: list[Any]) -> Any:
        if not self._batched:
            return by_run[0]
        padding = by_run[:1] * (-len(by_run) % jax.device_count())  # an equal share for each
        return jax.tree.map(lambda *x: np.stack(x), *by_run, *padding)

    def _by_run(self, batch: Any) -> list[Any]:
        if not self._batched:
            return [batch]
        return [jax.tree.map(itemgetter(index), batch) for index in range(len(self.runs))]


def _name(path: jax.tree_util.KeyPath) -> str:
    return jax.tree_util.keystr(path, simple=True, separator=".")


def _has_units(node: Any) -> bool:
    return isinstance(node, dict) and "units" in node and "params" in node


def _without_units(node: Any) -> Any:
    return {name: x for name, x in node.items() if name != "units"} if _has_units(node) else node
