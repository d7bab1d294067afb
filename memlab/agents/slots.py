"""Slots: a memory with one small vector for each position of the sequence.

The addressing is built in. What to write, whom to trust and when to explore are learned.
"""

from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from memlab.agents.fast import dense
from memlab.agents.memory import Memory, Sizes
from memlab.envs.observation import Observation
from memlab.envs.sequence import MemorySequence
from memlab.errors import SettingsError


class SlotState(NamedTuple):
    slots: Array  # [envs, length, size]
    pointer: Array  # [envs]


class Walk(NamedTuple):
    """Each slot, `[length, envs, size]`, at three moments of one trial."""

    before: Array
    on_arrival: Array
    on_leaving: Array

    def stopped_at(self, last: Array) -> SlotState:
        ahead = (jnp.arange(len(self.before))[:, None] - last)[..., None]
        slots = jnp.where(ahead == 0, self.on_arrival, self.on_leaving)
        return SlotState(jnp.where(ahead > 0, self.before, slots).swapaxes(0, 1), last)


def _sum_where(mask: Array, values: Array) -> Array:
    """result[t, e] = the sum of values[s, e] over the steps s for which mask[e, t, s] is true."""
    return (mask.astype(values.dtype) @ values.swapaxes(0, 1)).swapaxes(0, 1)


class Slots(Memory):
    """Reads the raw observations of `InContextSequence`, where a mistake ends the trial."""

    size: int
    length: int
    symbols: int
    head, reads_raw, largest = "shared", True, 64
    unroll_is_tested = True

    @classmethod
    def of_size(cls, sizes: Sizes, env: Any) -> "Slots":
        return cls(sizes.size, getattr(env, "length", 0), env.num_actions)

    def setup(self) -> None:
        self.write_outcome = dense(self.size, use_bias=False)
        self.write_advice = dense(self.size, use_bias=False)

    @nn.nowrap
    def check(self, env: Any) -> None:
        if not isinstance(getattr(env, "task", None), MemorySequence) or env.in_weights:
            raise SettingsError(
                "env must be an InContextSequence, or the task a MemorySequence in context: slots "
                "need its observations"
            )
        if getattr(env, "play_on", False):
            raise SettingsError("play_on must be False: slots need a mistake to end a trial")
        if (self.length, self.symbols) != (env.length, env.num_actions):
            raise SettingsError(
                f"length and symbols must be the environment's, {env.length} and "
                f"{env.num_actions}; got {self.length} and {self.symbols}"
            )

    def initial_state(self, envs: int) -> SlotState:
        return SlotState(jnp.zeros((envs, self.length, self.size)), jnp.zeros(envs, jnp.int32))

    def step(self, state: SlotState, inputs: Array) -> tuple[SlotState, Array]:
        seen = Observation.from_vector(inputs, self.symbols)
        pointer = jnp.where(seen.trial_ended > 0, 0, state.pointer + (seen.last_reward > 0))
        slots = self._add(state.slots, state.pointer, self._outcome(seen))
        slots = self._add(slots, pointer, self.write_advice(seen.advice))
        current = slots[jnp.arange(len(slots)), pointer]
        features = self._features(seen, pointer, jnp.tanh(current), jnp.tanh(slots).sum(axis=1))
        return SlotState(slots, pointer), features

    def _outcome(self, seen: Observation) -> Array:
        """What to note in the slot just left: which symbol was right there, or which was wrong."""
        reward = seen.last_reward[..., None]
        right, wrong = seen.last_action * (reward > 0), seen.last_action * (reward < 0)
        return self.write_outcome(jnp.concatenate([right, wrong], axis=-1))

    def _add(self, slots: Array, pointer: Array, note: Array) -> Array:
        return slots + jax.nn.one_hot(pointer, self.length)[..., None] * note[:, None]

    def _features(self, seen: Observation, pointer: Array, current: Array, total: Array) -> Array:
        where = jnp.stack([seen.trial_ended, pointer / self.length], axis=-1)
        return jnp.concatenate([current, total / self.length, seen.advice, where], axis=-1)

    def walk(self, state: SlotState, inputs: Array) -> tuple[Array, Walk]:
        """The features along one whole trial with no mistake, which visits each slot once."""
        seen = Observation.from_vector(inputs, self.symbols)
        outcome = self._outcome(seen)
        before = self._add(state.slots, state.pointer, outcome[0]).swapaxes(0, 1)
        on_arrival = before + self.write_advice(seen.advice)
        walk = Walk(before, on_arrival, on_arrival + jnp.roll(outcome, -1, axis=0))
        old, current, new = map(jnp.tanh, walk)
        total = old.sum(axis=0) + jnp.cumsum(new - old, axis=0) - new + current
        pointer = jnp.broadcast_to(jnp.arange(self.length)[:, None], inputs.shape[:2])
        return self._features(seen, pointer, current, total), walk

    def unroll(self, state: SlotState, inputs: Array, first: Array) -> Array:
        """The same features with no loop over time.

        Writes only add, so a slot holds the sum of the notes from earlier visits to it, and each
        visit changes one term of the sum over all slots.
        """
        seen = Observation.from_vector(inputs, self.symbols)
        time = jnp.arange(len(inputs))[:, None]
        restart = first | (seen.trial_ended > 0)
        carried = state.pointer + (seen.last_reward[0] > 0)
        pointer = time - jax.lax.cummax(jnp.where(restart, time, -carried))
        episode = jnp.cumsum(first, axis=0)

        advice, outcome = self.write_advice(seen.advice), self._outcome(seen)
        stored = self._add(state.slots, state.pointer, outcome[0])
        # A visit's outcome arrives with the next observation. No step reads the last visit's.
        notes = advice + jnp.roll(outcome, -1, axis=0)

        earlier = (time > time.T) & (episode.T[:, :, None] == episode.T[:, None, :])
        same_slot = earlier & (pointer.T[:, :, None] == pointer.T[:, None, :])
        still_stored = (episode == 0)[..., None]
        on_arrival = _sum_where(same_slot, notes)
        on_arrival += still_stored * stored[jnp.arange(len(stored)), pointer]

        current = jnp.tanh(on_arrival + advice)
        change = jnp.tanh(on_arrival + notes) - jnp.tanh(on_arrival)
        total = _sum_where(earlier, change)
        total += still_stored * jnp.tanh(stored).sum(axis=1) + current - jnp.tanh(on_arrival)
        return self._features(seen, pointer, current, total)
