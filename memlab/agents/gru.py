"""A gated recurrent unit: a memory with no built-in structure."""

from functools import partial
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from memlab.agents.fast import dense, sigmoid, unroll_recurrence
from memlab.agents.memory import Memory, Sizes
from memlab.envs.observation import Observation
from memlab.envs.trials import Trials
from memlab.errors import SettingsError


def gru_cell(hidden: Array, from_input: Array, from_hidden: Array) -> Array:
    """One GRU update, given the projections W x + b and U h, each `[envs, 3 * size]`.

    Most papers write r for the reset gate, z for the keep gate and n for the candidate.
    """
    input_r, input_z, input_n = jnp.split(from_input, 3, axis=-1)
    hidden_r, hidden_z, hidden_n = jnp.split(from_hidden, 3, axis=-1)
    reset = sigmoid(input_r + hidden_r)
    keep = sigmoid(input_z + hidden_z)
    candidate = jnp.tanh(input_n + reset * hidden_n)
    return candidate + keep * (hidden - candidate)


def _three_orthogonal(key: Array, size: int) -> Array:
    orthogonal = partial(nn.initializers.orthogonal(), shape=(size, size))
    return jnp.hstack(list(jax.lax.map(orthogonal, jax.random.split(key, 3))))


class GRU(Memory):
    """The state is one vector of `size` numbers, and the features are that vector."""

    size: int
    unroll_is_tested = True

    def setup(self) -> None:
        self.project = dense(3 * self.size)
        self.recurrent = self.param("recurrent", _three_orthogonal, self.size)

    def initial_state(self, envs: int) -> Array:
        return jnp.zeros((envs, self.size))

    def step(self, state: Array, inputs: Array) -> tuple[Array, Array]:
        hidden = gru_cell(state, self.project(inputs), state @ self.recurrent)
        return hidden, hidden

    def unroll(self, state: Array, inputs: Array, first: Array) -> Array:
        # The inputs are known in advance, so one matrix product projects all the steps.
        return unroll_recurrence(gru_cell, self.recurrent, state, self.project(inputs), first)


class NumberedGRU(Memory):
    """A GRU that is told more, as in the paper's text: the trial's number, and the reward, one-hot.

    Both follow from the observations, so it works them out, and the task stays as it is.
    """

    size: int
    trials: int
    symbols: int
    reads_raw = unroll_is_tested = True

    @classmethod
    def of_size(cls, sizes: Sizes, env: Any) -> "NumberedGRU":
        if not isinstance(env, Trials) or env.in_weights:
            raise SettingsError("env must be a task in context: a numbered GRU counts its trials")
        return cls(sizes.size, env.trials, env.num_actions)

    def setup(self) -> None:
        self.layer = dense(self.size, kernel_init=nn.initializers.orthogonal(2**0.5))
        self.gru = GRU(self.size)

    def initial_state(self, envs: int) -> tuple[Array, Array]:
        return jnp.zeros(envs), jnp.zeros((envs, self.size))

    def step(self, state: Any, inputs: Array) -> tuple[Any, Array]:
        trial = state[0] + Observation.from_vector(inputs, self.symbols).trial_ended
        hidden, features = self.gru.step(state[1], self._told(inputs, trial))
        return (trial, hidden), features

    def unroll(self, state: Any, inputs: Array, first: Array) -> Array:
        def count(trial: Array, now: tuple[Array, Array]) -> tuple[Array, Array]:
            return (trial * ~now[0] + now[1],) * 2

        ended = Observation.from_vector(inputs, self.symbols).trial_ended
        trials = jax.lax.scan(count, state[0], (first, ended))[1]
        return self.gru.unroll(state[1], self._told(inputs, trials), first)

    def _told(self, inputs: Array, trial: Array) -> Array:
        reward = Observation.from_vector(inputs, self.symbols).last_reward
        one_hot_reward = jax.nn.one_hot(jnp.sign(reward).astype(int) + 1, 3)
        told = inputs, jax.nn.one_hot(trial.astype(int), self.trials), one_hot_reward
        return nn.leaky_relu(self.layer(jnp.concatenate(told, axis=-1)))
