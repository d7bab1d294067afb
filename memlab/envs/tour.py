"""Tours: visit every city once, by a short path, without ever seeing the map."""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from memlab.envs.task import Moment, Task, TaskScene
from memlab.figures import Axis, Chart, Dots, Path

LONGEST_LEG = 2**0.5  # across the unit square
MOST_FOR_SHORTEST = 14
_HOTTEST, _COLDEST = 0.5, 1e-4


class Traveller(NamedTuple):
    city: Array
    visited: Array  # [cities]


@dataclass(frozen=True)
class Tour(Task):
    """The world is `[cities, 2]`, in the unit square. A trial leaves city 0, and does not return.

    A leg pays (√2 - distance) / √2. A city already visited pays -1, and ends the trial.
    """

    cities: int = 10
    masked: bool = True  # the agent cannot choose a city that it has visited
    softmax_oracles: bool = False  # the paper's: they prefer near cities, and more so as p rises
    ranges: ClassVar = {"cities": (3, 32), "masked": bool, "softmax_oracles": bool}

    @property
    def actions(self) -> int:  # type: ignore[override]
        return self.cities

    @property
    def steps(self) -> int:  # type: ignore[override]
        return self.cities - 1

    def draw_world(self, key: Array) -> Array:
        return jax.random.uniform(key, (self.cities, 2))

    def start(self, key: Array, world: Array) -> Traveller:
        return Traveller(jnp.int32(0), jnp.arange(self.cities) == 0)

    def step(
        self, key: Array, world: Array, state: Traveller, action: Array
    ) -> tuple[Traveller, Array, Array]:
        again = state.visited[action]
        distance = jnp.linalg.norm(world[action] - world[state.city])
        moved = Traveller(action, state.visited | (jnp.arange(self.cities) == action))
        return moved, jnp.where(again, -1.0, 1 - distance / LONGEST_LEG), again

    def view(self, world: Array, state: Traveller) -> Array:
        here = jax.nn.one_hot(state.city, self.cities)
        return jnp.append(here, state.visited) if self.masked else here

    def best_action(self, world: Array, state: Traveller) -> Array:
        """The nearest new city. That is good advice, though not always the best."""
        return self._distances(world, state).argmin()

    def oracle(self, world: Array, state: Traveller, p: Array) -> Array:
        if self.softmax_oracles:
            # At the default oracle probability the odds are uniform up to 0.5, and so is this.
            temperature = jnp.maximum(_HOTTEST - p / jnp.maximum(1 - p, _COLDEST), _COLDEST)
            return jax.nn.softmax(-self._distances(world, state) / temperature)
        any_new = ~state.visited / jnp.sum(~state.visited)
        return p * jax.nn.one_hot(self.best_action(world, state), self.cities) + (1 - p) * any_new

    def _distances(self, world: Array, state: Traveller) -> Array:
        return jnp.where(state.visited, jnp.inf, jnp.linalg.norm(world - world[state.city], axis=1))

    def redraw(self, key: Array, world: Array, chance: ArrayLike) -> Array:
        """Each city moves with this chance."""
        which, where = jax.random.split(key)
        moves = jax.random.uniform(which, (self.cities, 1)) < chance
        return jnp.where(moves, self.draw_world(where), world)

    def score(self, reward: Array) -> Array:
        return jnp.maximum(reward, 0)

    def references(self, key: Array, world: Array) -> dict[str, Array]:
        lengths = {
            "random_tour": mean_random_length(world),
            "nearest_neighbour": path_length(world, nearest_neighbour(world)),
        }
        if self.cities <= MOST_FOR_SHORTEST:
            lengths["shortest_tour"] = path_length(world, shortest(world))
        return {name: self.steps - length / LONGEST_LEG for name, length in lengths.items()}

    def length_of(self, score: ArrayLike) -> ArrayLike:
        """The length of a finished tour that has this score."""
        return LONGEST_LEG * (self.steps - score)

    def scene(self) -> TaskScene:
        def draw(now: Moment) -> tuple[Chart, str]:
            total = walked(now.state.world, now.actions)
            words = f"after leg {len(now.actions)}: total length {total:.2f}"
            return route(now.state.world, now.actions, now.before), words

        return TaskScene(draw, 0.25, trials=(-1,), repeats=False)


def walked(cities: Any, actions: Any) -> float:
    return float(np.linalg.norm(np.diff(cities[[0, *actions]], axis=0), axis=1).sum())


def route(cities: Any, actions: Any, earlier: Any = None) -> Chart:
    """The path from city 0 through those in `actions`, over an `earlier` one."""
    marks: list[Any] = [] if earlier is None else [Path(cities[[0, *earlier]], "orange", 9, 0.35)]
    marks += [Path(cities[[0, *actions]], "blue", 3), Dots(cities[1:]), Dots(cities[:1], "red", 7)]
    return Chart(marks, Axis("", -0.05, 1.05), Axis("", -0.05, 1.05), square=True)


# Exact references. A map is `[cities, 2]`, and an order starts with city 0.


def distances(cities: Array) -> Array:
    return jnp.linalg.norm(cities[:, None] - cities, axis=-1)


def path_length(cities: Array, order: Any) -> Array:
    return distances(cities)[order[:-1], order[1:]].sum()


def mean_random_length(cities: Array) -> Array:
    """One leg from city 0 to any other city, and n - 2 legs between any two others."""
    between, others = distances(cities), len(cities) - 1
    return (between[0].sum() + between[1:, 1:].sum()) / others


def nearest_neighbour(cities: Array) -> Array:
    def leg(now: tuple[Array, Array], _: None) -> tuple[tuple[Array, Array], Array]:
        here, between = now
        between = between.at[:, here].set(jnp.inf)
        return (between[here].argmin(), between), here

    return jax.lax.scan(leg, (jnp.int32(0), distances(cities)), length=len(cities))[1]


def shortest(cities: Array) -> Array:
    """By dynamic programming (Held and Karp). A set of cities is the bits of one number.

    With the cities S still to see, rest[S, i] = min over j in S of distance[i, j] + rest[S - j, j].
    """
    between, count = distances(cities), len(cities)
    bit = (1 << jnp.arange(count)) >> 1  # city 0 is never still to see

    def by_next_city(rest: Array, to_see: Array) -> Array:
        after = rest[to_see & ~bit, jnp.arange(count)]
        return jnp.where(to_see & bit, between + after, jnp.inf)

    def fill(to_see: Array, rest: Array) -> Array:
        return rest.at[to_see].set(by_next_city(rest, to_see).min(axis=1))

    def leg(now: tuple[Array, Array], _: None) -> tuple[tuple[Array, Array], Array]:
        here, to_see = now
        there = by_next_city(rest, to_see)[here].argmin()
        return (there, to_see & ~bit[there]), here

    sets = 1 << (count - 1)
    rest = jax.lax.fori_loop(1, sets, fill, jnp.zeros((sets, count)))
    return jax.lax.scan(leg, (jnp.int32(0), jnp.int32(sets - 1)), length=count)[1]
