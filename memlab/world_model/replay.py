"""Replay: a ring of recent steps for each environment, read back as unbroken sequences."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from memlab.envs.batch import Outcome


class Steps(NamedTuple):
    """Each entry is an arrival. An episode has one more than it has actions: its opening."""

    observation: Array
    action: Array  # that led here
    reward: Array  # on the way here
    first: Array  # an episode opens here, so the action and the reward mean nothing
    ended: Array  # the task itself ended here; a time limit does not count


class Replay(NamedTuple):
    steps: Steps  # [envs, capacity, ...]
    written: Array  # [envs]: entries ever added; the next goes at written % capacity


def start(observation: Array, capacity: int) -> Replay:
    """A replay that holds each environment's first opening."""
    opening = _opening(observation)
    blank = jax.tree.map(lambda x: jnp.zeros((len(x), capacity, *x.shape[1:]), x.dtype), opening)
    written = jnp.zeros(len(observation), jnp.int32)
    return Replay(_write(blank, written, opening), written + 1)


def add(replay: Replay, action: Array, outcome: Outcome) -> Replay:
    """Add what the actions led to and, where an episode is over, the next one's opening too."""
    over = outcome.terminated | outcome.truncated
    arrival = Steps(
        outcome.final_observation, action, outcome.reward, jnp.zeros_like(over), outcome.terminated
    )
    steps = _write(replay.steps, replay.written, arrival)
    # Shapes are fixed, so an opening is always written. It counts only where it is real.
    steps = _write(steps, replay.written + 1, _opening(outcome.observation))
    return Replay(steps, replay.written + 1 + over)


def sample(replay: Replay, key: Array, sequences: int, length: int) -> Steps:
    """`[length, sequences]`. A sequence may cross an episode's end, but never the ring's seam."""
    envs, capacity = replay.steps.first.shape
    env_key, start_key = jax.random.split(key)
    env = jax.random.randint(env_key, (sequences,), 0, envs)
    written = replay.written[env]
    oldest = jnp.maximum(written - capacity + 1, 0)  # the one before may hold a spare opening
    begins = jax.random.randint(start_key, (sequences,), oldest, written - length + 1)
    places = (begins + jnp.arange(length)[:, None]) % capacity
    return jax.tree.map(lambda x: x[env, places], replay.steps)


def _opening(observation: Array) -> Steps:
    no = jnp.zeros(len(observation), bool)
    return Steps(observation, jnp.int32(no), jnp.float32(no), first=~no, ended=no)


def _write(steps: Steps, written: Array, new: Steps) -> Steps:
    envs, capacity = steps.first.shape
    return jax.tree.map(lambda x, y: x.at[jnp.arange(envs), written % capacity].set(y), steps, new)
