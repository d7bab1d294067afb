"""One transformer block: causal attention over a cache of the episode's past."""

from math import gcd
from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from memlab.agents.fast import dense
from memlab.agents.memory import Memory


class Cache(NamedTuple):
    keys: Array  # [envs, span, n], the newest last
    values: Array  # [envs, span, m]
    age: Array  # [envs]: steps in this episode. Older entries are left over from another

    @classmethod
    def empty(cls, envs: int, span: int, key_size: int, value_size: int) -> "Cache":
        keys, values = (jnp.zeros((envs, span, n)) for n in (key_size, value_size))
        return cls(keys, values, jnp.zeros(envs, jnp.int32))

    def cleared(self, first: Array) -> "Cache":
        """Resetting the age hides every entry, and copies none."""
        return self._replace(age=jnp.where(first, 0, self.age))

    def pushed(self, key: Array, value: Array) -> "Cache":
        """With one more step, and without the oldest."""
        keys = jnp.concatenate([self.keys[:, 1:], key[:, None]], axis=1)
        values = jnp.concatenate([self.values[:, 1:], value[:, None]], axis=1)
        return Cache(keys, values, self.age + 1)

    def followed_by(self, keys: Array, values: Array) -> tuple[Array, Array]:
        """Its own entries and then those of a rollout, `[time, envs, n]`: `[envs, entries, n]`."""
        keys = jnp.concatenate([self.keys, keys.swapaxes(0, 1)], axis=1)
        return keys, jnp.concatenate([self.values, values.swapaxes(0, 1)], axis=1)


def ages(age: Array, first: Array) -> Array:
    """`[time, envs]`: each step's number in its episode, from 1. `age` is that before the first."""
    time = jnp.arange(len(first))[:, None]
    return time + 1 - jax.lax.cummax(jnp.where(first, time, -age))


def steps_back(steps: int, entries: int) -> Array:
    """`[steps, entries]`: how long before each step each entry was made. The last is 0 to both."""
    return jnp.arange(entries - steps, entries)[:, None] - jnp.arange(entries)


def episode_mask(age: Array, entries: int, span: int) -> Array:
    """`[envs, steps, entries]`: what steps of these ages, `[steps, envs]`, may read.

    An entry must not be in the future, nor from an earlier episode, nor beyond the span.
    """
    back = steps_back(len(age), entries)
    return (back >= 0) & (back < jnp.minimum(age, span).T[..., None])


class Transformer(Memory):
    """Each step reads the last `span` steps of its episode, itself included."""

    size: int
    span: int
    unroll_is_tested = True

    @property
    def heads(self) -> int:
        return gcd(self.size, 4)

    def setup(self) -> None:
        self.embed, self.project = dense(self.size), dense(3 * self.size)
        self.mix, self.widen, self.narrow = (dense(self.size) for _ in range(3))
        self.before_attention, self.before_layer = nn.LayerNorm(), nn.LayerNorm()
        # Order enters only here. At first, each head looks four times as far as the one before.
        slopes = 0.25 ** jnp.arange(self.heads)
        self.by_distance = self.param(
            "by_distance", lambda _: -jnp.outer(slopes, jnp.arange(self.span))
        )

    def initial_state(self, envs: int) -> Cache:
        return Cache.empty(envs, self.span, self.size, self.size)

    def clear(self, state: Cache, first: Array) -> Cache:
        return state.cleared(first)

    def step(self, state: Cache, inputs: Array) -> tuple[Cache, Array]:
        x, query, key, value = self._encode(inputs)
        cache = state.pushed(key, value)
        read = self.attend(query[None], cache.keys, cache.values, cache.age[None])
        return cache, self._features(x, read[0])

    def unroll(self, state: Cache, inputs: Array, first: Array) -> Array:
        x, query, key, value = self._encode(inputs)
        read = self.attend(query, *state.followed_by(key, value), ages(state.age, first))
        return self._features(x, read)

    def attend(self, query: Array, keys: Array, values: Array, age: Array) -> Array:
        """What each query, `[steps, envs, size]`, reads from `[envs, entries, size]`."""
        steps, entries = len(query), keys.shape[1]
        q, k, v = (x.reshape(*x.shape[:2], self.heads, -1) for x in (query, keys, values))
        match = jnp.einsum("tehd,eshd->ehts", q, k) / q.shape[-1] ** 0.5
        match += self.by_distance[:, steps_back(steps, entries).clip(0, self.span - 1)]
        match = jnp.where(episode_mask(age, entries, self.span)[:, None], match, -jnp.inf)
        # One more choice, to read nothing. Without it, one input and two equal ones look alike.
        weight = jnp.exp(match - jnp.logaddexp(0, nn.logsumexp(match, axis=-1, keepdims=True)))
        return jnp.einsum("ehts,eshd->tehd", weight, v).reshape(query.shape)

    def _encode(self, inputs: Array) -> tuple[Array, ...]:
        x = self.embed(inputs)
        return x, *jnp.split(self.project(self.before_attention(x)), 3, axis=-1)

    def _features(self, x: Array, read: Array) -> Array:
        x += self.mix(read)
        return x + self.narrow(nn.gelu(self.widen(self.before_layer(x))))
