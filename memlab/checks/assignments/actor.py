"""A stand-in for a trained learner, whose scores in a correct lineage are known exactly.

It is told the sequence, and makes its mistakes on purpose, to report what it has been shown.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from memlab.envs import InContextSequence
from memlab.envs.observation import Observation

STAGE = InContextSequence(symbols=4, length=16, trials=5, advisers=6)  # no usual size
PLAN = (5, 1, 8, 6, 3)  # its scores by trial, in the role "planned"
STEP_UP = 2
ROLES = ("planned", "random", "follower", "counter")


class Role(NamedTuple):
    """Its weights. A follower and a counter watch one adviser through a perfect first trial.

    In its last trial, a follower gets `STEP_UP` further than that adviser's first mistake. A
    counter's score is the number of that adviser's mistakes. Each makes one mistake only, so as an
    elder it is right again after it.
    """

    role: Any  # an index of ROLES
    watched: Any
    sequence: Any


@dataclass(frozen=True)
class Actor:
    def empty_memory(self, envs: int) -> Array:
        return jnp.zeros((envs, 6))

    def step(self, weights: Role, memory: Array, observation: Array) -> tuple[Array, Array, Array]:
        symbols, last_trial = STAGE.symbols, STAGE.trials - 1
        trial, position, streak, mistakes, misled, played = jnp.unstack(memory.astype(int), axis=-1)
        seen = Observation.from_vector(observation, symbols)
        starting = (seen.trial_ended > 0) | (seen.last_action.sum(axis=-1) == 0)
        followed = (seen.last_action.argmax(axis=-1) == weights.sequence[position]) & (
            seen.last_reward == 1
        )
        trial += seen.trial_ended > 0
        position = jnp.where(starting, 0, position + 1)
        truth, advised = weights.sequence[position], seen.advice[..., -1] > 0
        # A last trial is played alone, and an elder only ever sees right moves.
        misled = ~starting & ((misled > 0) | ~followed) | (advised & (trial == last_trial))
        # A trial opens by showing its own last move, which a made-up observation cannot.
        own_move = jnp.sum(seen.last_action * jax.nn.one_hot(played, symbols), axis=-1) > 0
        misled |= (seen.trial_ended > 0) & ~own_move

        guesses = jax.nn.one_hot(weights.watched * symbols + truth, seen.advice.shape[-1])
        wrong = (trial == 0) & (jnp.sum(guesses * seen.advice, axis=-1) == 0)
        mistakes += wrong
        streak += (trial == 0) & (mistakes == 0)

        is_counter = weights.role == ROLES.index("counter")
        report = jnp.where(is_counter, jnp.minimum(mistakes, STAGE.length - 1), streak + STEP_UP)
        stumble = jnp.select([trial == 0, trial == last_trial], [STAGE.length, report], 0)
        planned = jnp.array([*PLAN, 0])[jnp.minimum(trial, STAGE.trials)]
        stumble = jnp.where(weights.role == ROLES.index("planned"), planned, stumble)
        action = (truth + ((position == stumble) | misled)) % symbols
        logits = 30 * jax.nn.one_hot(action, symbols) * (weights.role != ROLES.index("random"))
        after = jnp.stack([trial, position, streak, mistakes, misled, action], axis=-1)
        return after.astype(memory.dtype), jax.nn.log_softmax(logits), jnp.zeros(trial.shape)
