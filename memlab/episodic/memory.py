"""An LSTM with a differentiable neural dictionary."""

from typing import Any, NamedTuple

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

from memlab.agents.fast import dense, sigmoid
from memlab.agents.lstm import LSTM, LSTMState
from memlab.episodic.task import CONTEXT_BITS, Seen, TwoStep
from memlab.errors import SettingsError


class Dictionary(NamedTuple):
    keys: Array  # [envs, capacity, bits]: contexts
    values: Array  # [envs, capacity, size]: cell states
    written: Array  # [envs]: entries from here on are left over from an earlier episode


class EpisodicState(NamedTuple):
    lstm: LSTMState
    dictionary: Dictionary
    gate: Array  # [envs, size]: how open the reinstatement gate last was, for the analyses


def write(dictionary: Dictionary, key: Array, value: Array) -> Dictionary:
    """Add one entry in each environment."""
    keys, values, written = dictionary
    where = jnp.arange(len(written)), written
    return Dictionary(keys.at[where].set(key), values.at[where].set(value), written + 1)


def recall(dictionary: Dictionary, query: Array) -> Array:
    """The value whose key is nearest to `query`; among equals, the oldest.

    The choice has no gradient, but the value has: training can change what gets stored.
    """
    keys, values, written = dictionary
    distance = jnp.square(keys - query[:, None]).sum(axis=-1)
    valid = jnp.arange(keys.shape[1]) < written[:, None]
    return values[jnp.arange(len(written)), jnp.where(valid, distance, jnp.inf).argmin(axis=1)]


class EpisodicLSTM(LSTM):
    """Stores its cell state under each trial's context, and adds a recalled one through a gate."""

    capacity: int = 100

    def setup(self) -> None:
        super().setup()
        self.reinstate = dense(self.size)

    @nn.nowrap
    def check(self, env: Any) -> None:
        if not isinstance(env, TwoStep) or env.trials > self.capacity:
            raise SettingsError(
                f"env must be a TwoStep of at most {self.capacity} trials, the capacity; got {env}"
            )

    def initial_state(self, envs: int) -> EpisodicState:
        keys, values = (jnp.zeros((envs, self.capacity, n)) for n in (CONTEXT_BITS, self.size))
        empty = Dictionary(keys, values, jnp.zeros(envs, jnp.int32))
        return EpisodicState(super().initial_state(envs), empty, jnp.zeros((envs, self.size)))

    def step(self, state: EpisodicState, inputs: Array) -> tuple[EpisodicState, Array]:
        seen = Seen.from_vector(inputs)
        cell, output = self.update_cell(state.lstm, inputs)
        # The cell has just read how the last trial ended, so it goes under that trial's context.
        dictionary = write(state.dictionary, seen.last_context, cell)
        recalled = jnp.tanh(recall(dictionary, seen.context))
        gate = sigmoid(self.reinstate(jnp.concatenate([inputs, state.lstm.hidden], axis=-1)))
        cell = cell + gate * recalled
        hidden = output * jnp.tanh(cell)
        return EpisodicState(LSTMState(hidden, cell), dictionary, gate), hidden

    def clear(self, state: EpisodicState, first: Array) -> EpisodicState:
        # Resetting the count empties the dictionary without copying it.
        kept = ~first[:, None]
        lstm = LSTMState(state.lstm.hidden * kept, state.lstm.cell * kept)
        written = state.dictionary.written * ~first
        return EpisodicState(lstm, state.dictionary._replace(written=written), state.gate * kept)
