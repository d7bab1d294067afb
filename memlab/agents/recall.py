"""Recall: attention keyed by a recurrent context, with no pointer and no slot for each position.

Each step files a note under its context, and reads the notes that were filed under like contexts.
`Recall` is told two things about a task with trials. The classes after it are told fewer.
"""

from typing import Any, ClassVar, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from memlab.agents.fast import dense, sigmoid
from memlab.agents.memory import Memory, Sizes
from memlab.agents.transformer import Cache, ages, episode_mask
from memlab.envs.trials import Trials

NOTE_SIZE, DRIVE = 8, 0.3


class RecallState(NamedTuple):
    context: Array  # [envs, size], of length 1
    cache: Cache  # of contexts and notes


class Recall(Memory):
    """It reads the last `span` steps of its episode.

    If the inputs are an `Observation` with this many `actions`, it is told which of them are its
    own doing, and which ends a trial. With 0 actions it is told nothing, and serves any task.
    """

    size: int
    span: int
    actions: int = 0
    learns_reset: ClassVar[bool] = False
    head, unroll_is_tested = "shared", True

    @classmethod
    def of_size(cls, sizes: Sizes, env: Any) -> "Recall":
        has_trials = isinstance(env, Trials) and not env.in_weights
        return cls(sizes.size, sizes.span, env.num_actions if has_trials and sizes.raw else 0)

    def setup(self) -> None:
        self.turn = self.param("turn", nn.initializers.orthogonal(), (self.size, self.size))
        scale = nn.initializers.normal(self.size**-0.5)
        self.drive = dense(self.size, use_bias=False, kernel_init=scale)
        self.gate = dense(1, bias_init=nn.initializers.constant(-2))
        self.note, self.outcome = (dense(NOTE_SIZE, use_bias=False) for _ in range(2))
        self.hidden = dense(self.size)

    def initial_state(self, envs: int) -> RecallState:
        start = jnp.zeros((envs, self.size)).at[:, 0].set(1)
        return RecallState(start, Cache.empty(envs, self.span, self.size, NOTE_SIZE))

    def clear(self, state: RecallState, first: Array) -> RecallState:
        return RecallState(self._restart(state.context, first), state.cache.cleared(first))

    def step(self, state: RecallState, inputs: Array) -> tuple[RecallState, Array]:
        context = self.move(state.context, *self._steering(inputs))
        note, outcome = self._notes(inputs)
        # What an action led to is seen one step later, and belongs with that action's context.
        cache = state.cache._replace(values=state.cache.values.at[:, -1].add(outcome))
        cache = cache.pushed(context, note)
        read = self.read(context[None], cache.keys, cache.values, cache.age[None])[0]
        return RecallState(context, cache), self._features(read, context, inputs)

    def unroll(self, state: RecallState, inputs: Array, first: Array) -> Array:
        def one_step(context: Array, now: tuple[Array, ...]) -> tuple[Array, Array]:
            first, drive, reset = now
            context = self.move(self._restart(context, first), drive, reset)
            return context, context

        contexts = jax.lax.scan(one_step, state.context, (first, *self._steering(inputs)))[1]
        notes, outcomes = self._notes(inputs)
        later = jnp.concatenate([outcomes[1:], jnp.zeros_like(outcomes[:1])])
        cache = state.cache._replace(values=state.cache.values.at[:, -1].add(outcomes[0]))
        keys, values = cache.followed_by(contexts, notes + later)
        read = self.read(contexts, keys, values, ages(cache.age, first))
        # Each step has read its own entry in full, but its outcome is still in the future.
        return self._features(read - later, contexts, inputs)

    def move(self, context: Array, drive: Array, reset: Array) -> Array:
        """The next context. A `reset` of 1 gives that of an episode's first step."""
        turn = jax.lax.stop_gradient(self.turn)
        context = (1 - reset) * (context @ turn + DRIVE * drive) + reset * turn[0]
        return context / jnp.linalg.norm(context, axis=-1, keepdims=True)

    def read(self, contexts: Array, keys: Array, notes: Array, age: Array) -> Array:
        """The sum of the notes, each weighted by how like its key is to the step's context."""
        # A learned reset is never exact, and needs a wider match to learn from.
        sharpness = 64 if self.actions and not self.learns_reset else 16
        # The power would magnify a GPU's usual rounding.
        likeness = jnp.einsum("ten,esn->ets", contexts, keys, precision="highest")
        weight = nn.relu(likeness) ** sharpness * episode_mask(age, keys.shape[1], self.span)
        return jnp.einsum("ets,esn->ten", weight, notes)

    def _restart(self, context: Array, first: Array) -> Array:
        return jnp.where(first[:, None], jnp.eye(1, self.size), context)

    def _steering(self, inputs: Array) -> tuple[Array, Array]:
        """What drives the context, and how far it goes back to its start."""
        if not self.actions:
            return self.drive(inputs), sigmoid(self.gate(inputs))
        own = inputs[..., : self.actions + 2]
        drive = jax.lax.stop_gradient(self.drive(own))
        return drive, sigmoid(self.gate(own)) if self.learns_reset else own[..., -2:-1]

    def _notes(self, inputs: Array) -> tuple[Array, Array]:
        """One about this step, and one about the step before."""
        if not self.actions:
            return self.note(inputs), self.outcome(nn.relu(self.hidden(inputs)))
        own, others = jnp.split(inputs, [self.actions + 2], axis=-1)
        return self.note(others), self.outcome(nn.relu(self.hidden(own)))

    def _features(self, read: Array, context: Array, inputs: Array) -> Array:
        if not self.actions:  # then the context also serves as a memory of the last few steps
            return jnp.concatenate([jnp.tanh(read), inputs, context], axis=-1)
        others, ended = inputs[..., self.actions + 2 :], inputs[..., self.actions, None]
        return jnp.concatenate([jnp.tanh(read), others, ended], axis=-1)


class GatedRecall(Recall):
    """It is not told to go back to its start when a trial ends. A learned gate may do that."""

    learns_reset = True
    head, unroll_is_tested = "shared", True


class BareRecall(Recall):
    """It is told nothing about its inputs, on any task."""

    unroll_is_tested = True

    @classmethod
    def of_size(cls, sizes: Sizes, env: Any) -> "Recall":
        return cls(sizes.size, sizes.span)
