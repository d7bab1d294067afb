"""What each memory costs, alone, as the steps that it has to cover grow.

`python -m benchmarks.memories` prints the JSON that ships as `studies/data/memory-costs.json`.
"""

import json
import os
from functools import partial
from pkgutil import resolve_name
from statistics import median
from typing import Any

import jax
import jax.numpy as jnp

from benchmarks.timing import timed
from memlab import devices, registry
from memlab.agents import Memory
from memlab.agents.memory import Sizes
from memlab.experiments import COMPARED

LENGTHS, ENVS, WIDTH, INPUTS, ROUNDS = (16, 64, 256), 32, 32, 8, 15


def _costs(name: str, length: int) -> dict[str, int]:
    sizes = Sizes(length if name == "window" else WIDTH, length, INPUTS, raw=True)
    memory = resolve_name(registry.MEMORIES[name]).of_size(sizes, None)
    key, state = jax.random.key(0), memory.initial_state(ENVS)
    given = state, jax.random.normal(key, (length, ENVS, INPUTS)), jnp.zeros((length, ENVS), bool)
    weights = jax.jit(partial(memory.init, method="unroll"))(key, *given)

    def loss(weights: Any, state: Any, inputs: Any, first: Any) -> Any:
        return jnp.square(memory.apply(weights, state, inputs, first, method="unroll")).sum()

    work: dict[str, Any] = {
        "acting": partial(memory.apply, method=Memory.unroll),  # a step at a time
        "replaying": jax.grad(loss, (0, 2)),
    }
    compiled = {name: jax.jit(x).lower(weights, *given).compile() for name, x in work.items()}
    costs = {
        name: round(length * ENVS / median(timed(x, weights, *given)[0] for _ in range(ROUNDS)))
        for name, x in compiled.items()
    }
    analysis: Any = compiled["replaying"].memory_analysis()
    return costs | {
        "state_bytes": sum(x.nbytes for x in jax.tree.leaves(state)) // ENVS,
        "replay_bytes": analysis.temp_size_in_bytes // ENVS,
    }


def measure() -> dict[str, Any]:
    return {
        "device": f"{devices.describe()}, {os.cpu_count()} cores, jax {jax.__version__}",
        "lengths": LENGTHS,
        "memories": {name: [_costs(name, n) for n in LENGTHS] for name in COMPARED},
    }


def main() -> None:
    for name, rows in measure()["memories"].items():
        for length, costs in zip(LENGTHS, rows, strict=True):
            print(f"{name:<12} {length:>4} steps:", *(f"{k} {v:,}" for k, v in costs.items()))


if __name__ == "__main__":
    print(json.dumps(measure()))
