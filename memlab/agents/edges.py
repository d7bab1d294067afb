"""Edges: a memory for tours, with one line for each pair of cities.

What to write is built in. How to weigh a known road, an unknown one and advice is learned.
"""

from typing import Any, NamedTuple

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

from memlab.agents.memory import Memory, Sizes
from memlab.envs.observation import Observation
from memlab.envs.tour import Tour
from memlab.errors import SettingsError

_USUAL_REWARD = 0.63  # of a leg between two random cities


class EdgeState(NamedTuple):
    paid: Array  # [envs, from, to]: the leg's reward, or 0 if it was never walked
    advised: Array  # [envs, from, to]: how often an adviser named it, as a share of the advisers
    city: Array  # [envs, cities], one-hot
    trials: Array  # [envs]: finished so far


class Edges(Memory):
    """Reads the raw observations of a masked `Tour` in context. It has no weights of its own."""

    cities: int
    head, reads_raw = "per action", True

    @classmethod
    def of_size(cls, sizes: Sizes, env: Any) -> "Edges":
        return cls(env.num_actions)

    @nn.nowrap
    def check(self, env: Any) -> None:
        if (
            not isinstance(getattr(env, "task", None), Tour)
            or env.in_weights
            or not env.task.masked
        ):
            raise SettingsError("task must be a masked tour, in context: edges need its view")

    def initial_state(self, envs: int) -> EdgeState:
        table = jnp.zeros((envs, self.cities, self.cities))
        return EdgeState(table, table, table[:, 0], jnp.zeros(envs))

    def step(self, state: EdgeState, inputs: Array) -> tuple[EdgeState, Array]:
        seen = Observation.from_vector(inputs[:, : -2 * self.cities], self.cities)
        city, visited = jnp.split(inputs[:, -2 * self.cities :], 2, axis=1)
        guesses = seen.advice[:, :-1].reshape(len(inputs), -1, self.cities)
        named = guesses.sum(axis=1) / max(guesses.shape[1], 1)

        leg = state.city[:, :, None] * (seen.last_action * seen.last_reward[:, None])[:, None]
        paid = jnp.maximum(state.paid, leg + leg.swapaxes(1, 2))  # a road is as long both ways
        advised = state.advised + city[:, :, None] * named[:, None]
        state = EdgeState(paid, advised, city, state.trials + seen.trial_ended)

        def from_here(table: Array) -> Array:
            return table[jnp.arange(len(city)), city.argmax(axis=1)]

        gain = 4 * (paid - _USUAL_REWARD * jnp.sign(paid))
        to_see = 1 - visited
        by_city = [
            jnp.sign(from_here(paid)),
            from_here(gain),
            jnp.tanh(from_here(advised)),
            jnp.tanh(from_here(advised.swapaxes(1, 2))),
            named,
            guesses[:, -1:].sum(axis=1),  # the most trusted adviser's
            (gain * to_see[:, None]).sum(axis=2) / to_see.sum(axis=1, keepdims=True),  # onwards
            visited,
        ]
        for_all = [seen.advice[:, -1], jnp.tanh(state.trials / 4), visited.mean(axis=1)]
        rows = jnp.stack(jnp.broadcast_arrays(*by_city, *(x[:, None] for x in for_all)), axis=-1)
        return state, rows.reshape(len(inputs), -1)
