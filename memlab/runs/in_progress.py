"""A run in progress. It advances a chunk at a time, so that it can report, stop or be saved."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from operator import itemgetter
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from memlab import devices, registry
from memlab.errors import SettingsError
from memlab.ppo.trainer import Metrics
from memlab.registry import plan
from memlab.runs import formats
from memlab.runs.recipe import Inputs, Recipe
from memlab.runs.results import Diverged, Numbers, Result
from memlab.settings import Learning

MOST_UPDATES_IN_A_CHUNK = 256


@dataclass
class Compiled:
    recipe: Recipe
    start: Any
    inherit: Any
    advance: Any
    measure: Any
    warm: bool = False
    bytes_needed: int = 0  # by the most demanding of them, once warm

    def warm_up(self, inputs: Inputs) -> None:
        """Compile side by side. Left to their first calls, the functions would take turns."""
        pool = ThreadPoolExecutor()  # and no `with`, which would keep Ctrl-C waiting
        work = [pool.submit(self.start.lower(inputs).compile)]
        state = self.start.eval_shape(inputs)
        if not self.recipe.plain_python:
            work += [pool.submit(self.advance.lower(inputs, state, 1).compile)]
        work += [pool.submit(self.measure.lower(inputs, self.recipe.weights(state)).compile)]
        self.bytes_needed = max(bytes_needed(one.result()) for one in work)
        self.warm = True
        devices.return_spare_memory()


def bytes_needed(program: jax.stages.Compiled) -> int:
    sizes: Any = program.memory_analysis()
    return sizes.argument_size_in_bytes + sizes.temp_size_in_bytes + sizes.output_size_in_bytes


def _advance(recipe: Recipe, inputs: Inputs, state: Any, count: Array) -> tuple[Any, Metrics]:
    """Run `count` updates. The count is traced, so chunks of any size share one compiled loop and
    give the same result. Only the first `count` rows of the metrics are filled."""
    update = jax.jit(recipe.update)  # so that it is traced once for its two uses
    shapes = update.eval_shape(inputs, state)[1]
    rows = jax.tree.map(lambda x: jnp.zeros((MOST_UPDATES_IN_A_CHUNK, *x.shape), x.dtype), shapes)

    def step(index: Array, carry: tuple[Any, Metrics]) -> tuple[Any, Metrics]:
        state, rows = carry
        state, metrics = update(inputs, state)
        return state, jax.tree.map(lambda rows, row: rows.at[index].set(row), rows, metrics)

    return jax.lax.fori_loop(0, count, step, (state, rows))


def _advance_in_python(recipe: Recipe, inputs: Inputs, state: Any, count: int) -> tuple[Any, Any]:
    rows = []
    for _ in range(count):
        state, metrics = recipe.update(inputs, state)
        rows.append(metrics)
    return state, jax.tree.map(lambda *x: np.stack(x), *rows)


def _strongly_typed(function: Callable[..., Any]) -> Callable[..., Any]:
    """A state made from Python numbers would compile once more when it came back as arrays."""
    return lambda *arguments: jax.tree.map(
        lambda x: jnp.asarray(x, jnp.result_type(x)), function(*arguments)
    )


@lru_cache(maxsize=32)
def compile_recipe(recipe: Recipe, batched: bool) -> Compiled:
    """If `batched`, inputs, states and weights all have a leading axis of runs."""
    devices.use_compilation_cache()

    def prepare(function: Callable[..., Any], per_run_arguments: int) -> Callable[..., Any]:
        function = _strongly_typed(function)
        if batched:
            function = devices.across_devices(function, per_run_arguments)
        return jax.jit(function, compiler_options=devices.compiler_options())

    advance = prepare(partial(_advance, recipe), 2)
    return Compiled(
        recipe,
        start=prepare(recipe.start, 1),
        inherit=prepare(recipe.inherit, 3),
        advance=partial(_advance_in_python, recipe) if recipe.plain_python else advance,
        measure=prepare(recipe.measure, 2),
    )


_SECONDS_A_CHUNK = 0.2
_FROM_ENV = ("observation", "reward")
_on_device = devices.in_32_bits(jax.device_put)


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
        weights = recipe.weights(self._state)
        everything = jax.device_get((self.training(), self._measured, weights, self._inputs.world))

        def result(
            settings: Learning, training: Any, measured: Any, weights: Any, world: Any
        ) -> Result:
            return registry.find(settings).result(
                settings=settings,
                measured=recipe.combine(measured),
                training=training,
                weights=weights,
                world=formats.as_leaves(world),
                device=devices.describe(),
            )

        return [
            self.diverged[index] if index in self.diverged else result(self.runs[index], *own)
            for index, own in enumerate(self._by_run(everything))
        ]

    def checkpoints(self) -> list[dict[str, Any]]:
        """For each run, nested dictionaries of arrays. It can carry on alone, or in any batch."""
        everything = {
            "state": _by_name(jax.device_get(self._state)),
            "world": formats.as_leaves(self._inputs.world),
            "training": self.training(),
            "measured": {str(stage): x for stage, x in enumerate(self._measured)},
        }
        shared = {"updates_done": self.updates_done, "format_version": formats.FORMAT_VERSION}
        return [own | shared for own in self._by_run(everything)]

    @devices.in_32_bits
    def restore(self, checkpoints: list[dict[str, Any]]) -> None:
        """One for each run, all from the same point in training."""
        one_run = compile_recipe(self._plan.recipe, False).start.eval_shape(self._plan.inputs)
        saved = self._as_batch(
            [
                formats.upgraded(checkpoint, _by_name(one_run), settings, self._plan)
                for checkpoint, settings in zip(checkpoints, self.runs, strict=True)
            ]
        )
        self._inputs = _on_device(self._inputs.in_world(saved.get("world", {})))
        shapes = self._compiled.start.eval_shape(self._inputs)
        leaves = [saved["state"][name].reshape(x.shape) for name, x in _by_name(shapes).items()]
        self._state = jax.tree.unflatten(jax.tree.structure(shapes), jax.device_put(leaves))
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


def _by_name(tree: Any) -> dict[str, Any]:
    named = partial(jax.tree_util.keystr, simple=True, separator=".")
    return {named(path): leaf for path, leaf in jax.tree.leaves_with_path(tree)}
