"""Advisers: oracles, elders' tables, and advisers with bodies. The learner sees only their guesses.

Elders who run live are one more kind, in `accumulation/elders.py`.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike


class Standpoint(NamedTuple):
    """Where the advisers are in a trial. Every leaf has a leading axis of advisers."""

    own: Any  # the task's state
    last_action: Array
    last_reward: Array
    next_action: Array | None = None  # if they have bodies

    @classmethod
    def of(cls, state: Any) -> "Standpoint":
        """An adviser with no body stands where the learner does."""
        if state.bodies is not None:
            return state.bodies
        learner = cls(state.own, state.last_action, state.last_reward)
        advisers = len(state.oracle_p)  # there are as many elders
        return jax.tree.map(lambda x: jax.lax.broadcast(x, (advisers,)), learner)


class Advisers:
    """`env` is the `Trials` that asks them, at every step, and `state` is its state."""

    def probabilities(self, env: Any, state: Any) -> tuple[Array, Any]:
        """Each one's probability of each action, `[advisers, actions]`, and what they remember."""
        raise NotImplementedError

    def advise(self, env: Any, key: Array, state: Any, uniform: Array) -> tuple[Array, Any]:
        """What a learner may see of each, and the new state. `uniform` has a draw for each."""
        rows, memory = self.probabilities(env, state)
        guesses = jax.nn.one_hot(sample_guesses(uniform, rows), env.num_actions)
        return guesses, state.replace(adviser_memory=memory)


class Oracles(Advisers):
    """They know the world, and each uses that with its own probability p."""

    def probabilities(self, env: Any, state: Any) -> tuple[Array, Any]:
        ask = jax.vmap(env.task.oracle, (None, 0, 0))
        return ask(state.advisers_world, Standpoint.of(state).own, state.oracle_p), None


@dataclass(frozen=True)
class Tables(Advisers):
    """Their guesses depend only on the position in the trial."""

    tables: Array  # [advisers, length, actions]

    def probabilities(self, env: Any, state: Any) -> tuple[Array, Any]:
        return jnp.asarray(self.tables)[:, state.position], None


@dataclass(frozen=True)
class WithBodies(Advisers):
    """Each acts on its guesses, in a trial of its own, and the learner sees only where it is."""

    minds: Advisers

    def advise(self, env: Any, key: Array, state: Any, uniform: Array) -> tuple[Array, Any]:
        state = state.replace(bodies=self._moved(env, key, state))
        rows, memory = self.minds.probabilities(env, state)
        bodies = state.bodies._replace(next_action=sample_guesses(uniform, rows))
        sights = jax.vmap(env.task.sight, (None, None, 0))(state.world, state.own, bodies.own)
        return sights, state.replace(bodies=bodies, adviser_memory=memory)

    def _moved(self, env: Any, key: Array, state: Any) -> Standpoint:
        keys, world = jax.random.split(key, env.advisers), state.advisers_world
        joined = jax.vmap(env.task.join, (0, None, None))(keys, world, state.own)
        if state.bodies is None:  # the episode's first step
            return Standpoint.of(state)._replace(own=joined)
        action, step = state.bodies.next_action, jax.vmap(env.task.step, (0, None, 0, 0))
        moved, reward, _ = step(keys, world, state.bodies.own, action)
        own = jax.tree.map(lambda *x: jnp.where(state.position == 0, *x), joined, moved)
        return Standpoint(own, action, reward)


def advisers_for(task: Any, elders: Advisers | Array | None) -> Advisers:
    """The elders, which an array gives as tables, or else oracles."""
    if not isinstance(elders, Advisers):
        elders = Oracles() if elders is None else Tables(elders)
    return WithBodies(elders) if task.embodied else elders


def draw_oracle_p(uniform: Array, oracle_prob: ArrayLike) -> Array:
    """Turn draws u from [0, 1) into oracle probabilities below P.

    p = 1 - 1 / (1 + u m) with m = P / (1 - P), and p = 1 when P = 1.
    """
    p = uniform * oracle_prob / (1 - oracle_prob + uniform * oracle_prob)
    return jnp.where(jnp.asarray(oracle_prob) < 1, p, 1.0)


def oracle_table(truth: Array, p: ArrayLike, symbols: int) -> Array:
    """p * one_hot(truth) + (1 - p) / symbols: a row for each symbol in `truth`."""
    return p * jax.nn.one_hot(truth, symbols) + (1 - jnp.asarray(p)) / symbols


def uniform_tables(advisers: int, length: int, symbols: int) -> Array:
    """Advisers who know nothing, `[advisers, length, symbols]`."""
    return jnp.ones((advisers, length, symbols)) / symbols


def sample_guesses(uniform: Array, rows: Array) -> Array:
    """One guess for each of `rows`, `[advisers, symbols]`, from one draw in [0, 1) each."""
    return jnp.sum(uniform[:, None] >= jnp.cumsum(rows, axis=-1)[:, :-1], axis=-1)


def falling_visibility(visibility: ArrayLike, trial: ArrayLike, trials: ArrayLike) -> Array:
    """V (K - 1 - k) / (K - 1) in trial k of K. The last trial, or an only one, is played alone."""
    return jnp.asarray(visibility) * (trials - 1 - trial) / jnp.maximum(trials - 1, 1)
