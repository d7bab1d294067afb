"""Tally: one memory for any task. It counts what each action paid, and who advised it.

Each step is filed under a few *keys*. Filing and counting are built in. One small network, which
scores each action from its tallies, is learned. This is episodic control (Blundell et al. 2016)
with a learned rule for acting.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from memlab.agents.heed import Heed
from memlab.agents.transformer import Cache, ages, episode_mask
from memlab.envs.observation import Observation
from memlab.errors import SettingsError
from memlab.registry import MAX_SPAN

MOST_TALLIES = 2**15


class Now(NamedTuple):
    """What a key is made from."""

    actions: Array  # [steps]: those of this trial so far, and then -1
    step: Array  # of this trial, from 0
    view: Array


def by_path(now: Now) -> Array:
    return now.actions


def by_last_action(now: Now) -> Array:
    return now.actions[now.step - 1]


def by_view(now: Now) -> Array:
    return now.view


class Place(NamedTuple):
    """Where a life stands. It is filed once its action and reward are known, a step later."""

    actions: Array
    step: Array
    trial: Array
    labels: Array  # [keys]
    advice: Array  # as `Heed` reads it
    total: Array  # this trial's reward so far
    best: Array  # the best finished trial's total, and its number


class Tally(Heed):
    """`keys` are functions from a `Now` to any array. Steps with equal arrays are counted together.

    With `pairs`, it also counts two actions in a row whichever came first, as for a two-way road.
    """

    keys: tuple[Callable[[Now], Any], ...] = (by_path, by_last_action, by_view)
    pairs: bool = True
    trains_like, unroll_is_tested = "tally", True

    @property
    def span(self) -> int:
        return min(self.env.trials * self.env.length, MAX_SPAN)

    @nn.nowrap
    def check(self, env: Any) -> None:
        super().check(env)
        if not (isinstance(self.keys, tuple) and self.keys and all(map(callable, self.keys))):
            raise SettingsError(f"keys must be a tuple of one or more functions; got {self.keys}")
        if env.in_weights:
            raise SettingsError("memory must not be a tally in weights, where no reward is seen")
        if (tallies := self.span * env.num_actions) > MOST_TALLIES:
            raise SettingsError(
                f"trials x steps x actions must be at most {MOST_TALLIES:,} for a tally; got "
                f"{tallies:,}. Lower them, or give memory='gru'"
            )

    def initial_state(self, envs: int) -> tuple[Place, Cache]:
        env, count, keys = self.env, jnp.zeros(envs, int), len(self.keys)
        zeros = (jnp.zeros((envs, *x)) for x in ((keys,), (2, env.num_actions), (), (2,)))
        place = Place(jnp.full((envs, env.length), -1), count, count, *zeros)
        return place, Cache.empty(envs, self.span, keys + 1, 6 * env.num_actions)

    def clear(self, state: tuple[Place, Cache], first: Array) -> tuple[Place, Cache]:
        (place, log), (fresh, _) = state, self.initial_state(len(first))
        return jax.tree.map(partial(jax.vmap(jnp.where), first), fresh, place), log.cleared(first)

    def step(self, state: tuple[Place, Cache], inputs: Array) -> tuple[Any, Array]:
        place, entry = jax.vmap(self._file)(state[0], inputs)
        log = state[1].pushed(*entry)
        places, age, inputs = jax.tree.map(lambda x: x[None], (place, log.age, inputs))
        return (place, log), self._read(places, log.keys, log.values, age, inputs)[0]

    def unroll(self, state: tuple[Place, Cache], inputs: Array, first: Array) -> Array:
        def file(place: Place, now: tuple[Array, Array]) -> tuple[Place, Any]:
            place, entry = jax.vmap(self._file)(self.clear((place, log), now[1])[0], now[0])
            return place, (place, entry)

        log = state[1]
        places, entries = jax.lax.scan(file, state[0], (inputs, first))[1]
        return self._read(places, *log.followed_by(*entries), ages(log.age, first), inputs)

    @nn.nowrap
    def _file(self, old: Place, inputs: Array) -> tuple[Place, tuple[Array, Array]]:
        """For one learner: its new place, and the labels and the entry of the step that it took."""
        seen = Observation.from_vector(inputs, self.env.num_actions)
        taken, reward, ended = seen.last_action, seen.last_reward, seen.trial_ended > 0
        pair = taken + jax.nn.one_hot(old.actions[old.step - 1], len(taken))
        entry = jnp.concatenate([taken, taken * reward, *old.advice, pair, pair * reward])

        actions = old.actions.at[old.step].set(jnp.where(taken.any(), taken.argmax(), -1))
        actions, total = jnp.where(ended, -1, actions), old.total + reward
        now = Now(actions, (actions >= 0).sum(), self.env.advice_in(inputs)[2])
        labels = jnp.array([_hash(key(now)) for key in self.keys])
        record = ended & ((old.trial == 0) | (total >= old.best[0]))
        best = jnp.where(record, jnp.array([total, old.trial]), old.best)
        advice = self._advice(inputs)
        new = Place(actions, now.step, old.trial + ended, labels, advice, total * ~ended, best)
        return new, (jnp.append(old.labels, old.trial), entry)

    def match(self, asked: Array, filed: Array) -> Array:
        """How much each entry counts, `[steps, envs, keys, entries]`: here, 1 or 0."""
        return asked[..., None] == filed.swapaxes(1, 2)

    def _read(self, now: Place, labels: Array, entries: Array, age: Array, inputs: Array) -> Array:
        """`now` is `[steps, envs, ...]`, and the log is `[envs, entries, ...]`."""
        env, add_up = self.env, partial(jnp.einsum, "teks,esa->teka")
        in_life = episode_mask(age, labels.shape[1], self.span).swapaxes(0, 1)[:, :, None]
        counts = self.match(now.labels, labels[..., :-1]) * in_life
        by_key, by_pair = jnp.split(entries, [4 * env.num_actions], axis=-1)
        tries, paid, named, trusted = jnp.split(add_up(counts, by_key), 4, axis=-1)
        # The last label of an entry is its trial.
        in_best = (labels[..., -1] == now.best[..., 1:]) & (now.trial > 0)[..., None]
        best = add_up(counts * in_best[:, :, None], by_key[..., : env.num_actions])
        if self.pairs:  # those that hold the last action are counted by their other one
            last = jnp.take_along_axis(now.actions, now.step[..., None] - 1, axis=-1)
            last = jax.nn.one_hot(last, env.num_actions)
            with_last = jnp.einsum("teka,esa->teks", last, by_pair[..., : env.num_actions])
            more = jnp.split(add_up(with_last * in_life, by_pair), 2, axis=-1)
            tries, paid = (
                jnp.dstack([x, y * (1 - last)]) for x, y in zip((tries, paid), more, strict=True)
            )

        # Most rewards lie between 0 and 1, so those are spread out and larger ones are squeezed.
        tried = jnp.minimum(tries, 1)
        worth = tried * (4 * jnp.arcsinh(paid / jnp.maximum(tries, 1e-6)) - 2)
        done = (now.actions[..., None] == jnp.arange(env.num_actions)).any(axis=2, keepdims=True)
        time = jnp.stack([jnp.tanh(now.trial / 4), now.step / env.length], axis=-1)[..., None]
        return self._rows(inputs, tried, worth, *map(jnp.tanh, (named, trusted, best)), done, time)


def _hash(value: Any) -> Array:
    """24 bits, which a float holds exactly. Two values share them once in 16 million times."""
    bits = jnp.ravel(jnp.where(value == 0, 0.0, jnp.asarray(value, jnp.float32))).view(jnp.uint32)
    odd = np.random.default_rng(0).integers(2**32, size=bits.shape, dtype=np.uint32) | 1
    mixed = (bits ^ (bits >> 16)) * odd
    return ((mixed ^ (mixed >> 15)).sum() >> 8).astype(float)
