"""A recipe's functions, compiled for one run or for a batch of runs."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from memlab import devices
from memlab.frame.recipe import Inputs, Recipe
from memlab.ppo.trainer import Metrics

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
