"""What the marker hands to a student's code: an environment, a network and settings."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.flatten_util import ravel_pytree

from memlab import envs, studies
from memlab.agents import GRU, Agent, NoMemory, Slots
from memlab.checks.assignments.probes import Jolted, Probes, Tables
from memlab.envs.maze import TMaze
from memlab.evaluation import Policy, evaluate
from memlab.frame.allowed import OneOf


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Plain numbers, so that it can be a static argument of `jit`."""

    updates: int
    envs: int
    rollout: int
    epochs: int
    minibatches: int
    learning_rate: float
    entropy: float
    discount: float = 0.99
    gae_lambda: float = 0.95
    clip: float = 0.2
    value_weight: float = 0.5
    max_gradient_norm: float = 0.5


@dataclass(frozen=True)
class Network:
    """An `Agent` with no bookkeeping: its memory is one array, which it never clears."""

    agent: Agent
    inputs: int

    @partial(jax.jit, static_argnums=0)
    def init(self, key: Array) -> Any:
        empty, seen = self.agent.memory.initial_state(1), jnp.zeros((1, self.inputs))
        return self.agent.init(key, empty, seen, jnp.zeros(1, bool))["params"]

    def empty_memory(self, envs: int) -> Array:
        return jnp.zeros((envs, _flat(self.agent.memory.initial_state(1)).size))

    def step(self, weights: Any, memory: Array, observation: Array) -> tuple[Array, Array, Array]:
        rows = observation.shape[:-1]
        observation = observation.reshape(-1, self.inputs)
        one = jax.tree.map(lambda x: x[0], self.agent.memory.initial_state(1))
        state = jax.vmap(ravel_pytree(one)[1])(memory.reshape(len(observation), memory.shape[-1]))
        never_first = jnp.zeros(len(observation), bool)
        state, policy, value = self.agent.apply(
            {"params": weights}, state, observation, never_first
        )
        after = jax.vmap(_flat, axis_size=len(observation))(state).reshape(memory.shape)
        return after, policy.logits.reshape(*rows, -1), value.reshape(rows)


def _flat(state: Any) -> Array:
    return ravel_pytree(state)[0].astype(float)


class Problem(NamedTuple):
    env: Any
    params: Any
    network: Any
    settings: Settings

    def mean_return(self, weights: Any) -> float:
        """Over 256 new episodes, with actions drawn from the policy."""
        return float(_mean_return(self.env, self.network, self.params, weights))


@partial(jax.jit, static_argnums=(0, 1))
def _mean_return(env: Any, network: Any, params: Any, weights: Any) -> Array:
    def act(memory: Array, observation: Array, key: Array) -> tuple[Array, Array]:
        memory, logits, _ = network.step(weights, memory, observation)
        return memory, jax.random.categorical(key, logits)

    policy = Policy(act, network.empty_memory)
    return evaluate(env, params, policy, jax.random.key(1000), 256).mean_return


def _problem(env: Any, network: Any, settings: Settings) -> Problem:
    return Problem(env, env.default_params, network, settings)


# fmt: off
_PROBING = Settings(
    updates=200, envs=512, rollout=6, epochs=2, minibatches=2,
    learning_rate=0.02, entropy=0.05, discount=0.8, gae_lambda=0.5,
)
PROBLEMS = {
    "probes": _problem(Probes(), Tables(), _PROBING),
    "clip": _problem(
        Probes(), Tables(), replace(_PROBING, updates=1, epochs=50, minibatches=1, entropy=0.0)
    ),
    "minimum": _problem(
        Probes(), Jolted(), replace(_PROBING, updates=1, epochs=4, minibatches=1, entropy=0.0)
    ),
    "long episodes": _problem(Probes(), Tables(), replace(_PROBING, rollout=2)),
    "CartPole": _problem(
        envs.make("CartPole-v1")[0],
        Network(Agent(NoMemory(), actions=2, heads=(32, 32)), inputs=4),
        Settings(
            updates=100, envs=32, rollout=64, epochs=4, minibatches=4,
            learning_rate=3e-3, entropy=0.003, discount=0.98,
        ),
    ),
    "T-maze": _problem(
        TMaze(corridor=4),
        Network(Agent(GRU(16), actions=3, heads=(16,)), inputs=8),
        Settings(
            updates=80, envs=64, rollout=16, epochs=2, minibatches=2,
            learning_rate=0.01, entropy=0.02, discount=0.9,
        ),
    ),
    "sequence": _problem(
        envs.InContextSequence(),
        Network(Agent(Slots(8, 24, 3), actions=3, heads=(32,), shared_head=True), inputs=15),
        Settings(
            updates=40, envs=64, rollout=32, epochs=2, minibatches=4,
            learning_rate=0.01, entropy=0.03, discount=0.6,
        ),
    ),
}
# fmt: on


def problem(name: str) -> Problem:
    """The `env`, `params`, `network` and `settings` that the marker uses, for your own trials.

    `name` is "probes", "clip", "minimum", "long episodes", "CartPole", "T-maze" or "sequence".
    The result's `mean_return(weights)` scores what you trained.
    """
    return PROBLEMS[OneOf(tuple(PROBLEMS)).check("name", name)]


def given_weights() -> Any:
    """Trained weights for the network of `problem("sequence")`, to try your lineage with."""
    return jax.device_put(studies.agent("slots").weights["params"])
