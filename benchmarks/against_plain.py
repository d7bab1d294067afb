"""memlab's network against plain Flax ones, on the reference in-context shape.

All three share the environment, the rollout, the loss and the optimiser.
"""

from dataclasses import replace
from statistics import median
from typing import Any

import distrax
import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from benchmarks.timing import compile_afresh, spread, timed
from memlab import InContext, devices
from memlab.agents import Memory
from memlab.registry import plan

UPDATES, ROUNDS = 5, 5


class PlainGRU(Memory):
    @nn.nowrap
    def initial_state(self, envs: int) -> Array:
        return jnp.zeros((envs, 256))

    @nn.compact
    def step(self, state: Array, inputs: Array) -> tuple[Array, Array]:
        return nn.GRUCell(256)(state, inputs)


def _layers(*sizes: int) -> list[Any]:
    return [layer for size in sizes for layer in (nn.Dense(size), nn.leaky_relu)]


class PlainAgent(nn.Module):
    memory: Memory
    all_in_scan: bool  # if not, only the GRU is

    def setup(self) -> None:
        self.trunk = nn.Sequential(_layers(128, 256))
        self.actor = nn.Sequential([*_layers(128, 128), nn.Dense(3)])
        self.critic = nn.Sequential([*_layers(128, 128), nn.Dense(1)])

    def _step(self, state: Array, now: tuple[Array, Array]) -> tuple[Array, tuple[Array, Array]]:
        observation, first = now
        state, features = self.memory.step(self.memory.clear(state, first), self.trunk(observation))
        return state, (self.actor(features), self.critic(features)[..., 0])

    def __call__(self, state: Array, observation: Array, first: Array) -> tuple[Array, Any, Array]:
        state, (logits, value) = self._step(state, (observation, first))
        return state, distrax.Categorical(logits), value

    def replay(self, state: Array, observations: Array, first: Array) -> tuple[Any, Array]:
        if self.all_in_scan:
            scan = nn.scan(
                PlainAgent._step, variable_broadcast="params", split_rngs={"params": False}
            )
            logits, value = scan(self, state, (observations, first))[1]
            return distrax.Categorical(logits), value
        features = self.memory.unroll(state, self.trunk(observations), first)
        return distrax.Categorical(self.actor(features)), self.critic(features)[..., 0]


def _prepare(trainer: Any, inputs: Any, options: dict[str, Any]) -> tuple[float, Any, Any]:
    def train(state: Any) -> Any:
        return jax.lax.scan(
            lambda state, _: trainer.update(state, inputs.params, inputs.hyper),
            state,
            None,
            UPDATES,
        )

    state = jax.jit(trainer.init)(inputs.training_key, inputs.params)
    return *compile_afresh(jax.jit(train, compiler_options=options), state), state


def main() -> None:
    recipe, inputs, *_ = plan(InContext(preset="reference"))
    ours = recipe.trainer
    prepared = {"memlab": _prepare(ours, inputs, devices.compiler_options())}
    for name, inside in (("plain, whole network in the scan", True), ("plain, GRU only", False)):
        agent: Any = PlainAgent(PlainGRU(), inside)
        prepared[name] = _prepare(replace(ours, agent=agent), inputs, {})
    rates: dict[str, list[float]] = {name: [] for name in prepared}
    for _ in range(ROUNDS):  # in turn, so that a noisy neighbour slows all alike
        for name, (_, train, state) in prepared.items():
            rates[name].append(UPDATES * ours.envs * ours.rollout / timed(train, state)[0])
    for name, (compiling, _, state) in prepared.items():
        weights = sum(x.size for x in jax.tree.leaves(state.weights))
        print(
            f"{name:<33} {weights} weights, compiling {compiling:.1f} s, "
            f"{spread(rates[name], ',.0f')} steps/s, "
            f"memlab is {median(rates['memlab']) / median(rates[name]):.1f}x"
        )
