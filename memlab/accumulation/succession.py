"""What passes from one generation to the next. Both generational loops take one of these."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from memlab.envs.task import World


class Succession:
    """Subclass this, and override any of its three methods, in JAX."""

    def choose(self, key: Array, scores: Array) -> Array:
        """The members in order, as indices into `scores`. The last few become the elders, and the
        very last is the most trusted. One may appear twice. By default, the best is last."""
        return jnp.argsort(scores)

    def pass_on(self, advice: Array) -> Array:
        """What the elders pass on, given the probabilities that they would act by, which are
        `[advisers, ..., actions]`. By default, just those."""
        return advice

    def change(self, key: Array, world: World) -> World:
        """The next generation's world. By default, the same one."""
        return world


@dataclass(frozen=True)
class Unchanged(Succession):
    """The default. All instances are equal, and so share their compiled code."""


class Conditions(NamedTuple):
    """What a lineage has to live with. All are traced, and None leaves one out altogether."""

    sizes: ArrayLike | None = None  # [generations]: only the first so many members are born
    copy_noise: ArrayLike = 0.0  # the chance that an elder's guess is replaced by a random one
    change: ArrayLike | None = None  # the chance that a symbol is redrawn between generations

    def born(self, generation: ArrayLike, members: int) -> Array:
        """`[members]`: who is part of this generation."""
        size = members if self.sizes is None else jnp.asarray(self.sizes)[generation]
        return jnp.arange(members) < size


CALM = Conditions()


def appoint(order: Array, born: Array, seats: int) -> Array:
    """The last `seats` in `order` who were born. If they are too few, the last fills the rest."""
    order = order[jnp.argsort(born[order], stable=True)]
    from_the_end = jnp.arange(seats, 0, -1)
    return order[-jnp.where(from_the_end <= born[order].sum(), from_the_end, 1)]


def with_noise(advice: Array, noise: ArrayLike) -> Array:
    """(1 - noise) advice + noise / actions: some guesses are replaced by uniform ones."""
    return (1 - jnp.asarray(noise)) * advice + jnp.asarray(noise) / advice.shape[-1]


def draw_worlds(
    env: Any, succession: Succession, key: Array, count: int, change: ArrayLike | None
) -> World:
    """The worlds of `count` generations, along a new leading axis."""
    first_key, later_key = jax.random.split(key)

    def next_one(world: World, number: Array) -> tuple[World, World]:
        key = jax.random.fold_in(later_key, number)
        return changed_world(env, succession, key, world, change), world

    return jax.lax.scan(next_one, env.draw_world(first_key), jnp.arange(count))[1]


def changed_world(
    env: Any, succession: Succession, key: Array, world: World, change: ArrayLike | None
) -> World:
    own_key, redraw_key = jax.random.split(key)
    world = succession.change(own_key, world)
    return world if change is None else env.task.redraw(redraw_key, world, change)


def pick(tree: Any, index: Any) -> Any:
    """Index the leading axis of every leaf: of the generations' worlds, or of their members."""
    return jax.tree.map(lambda x: jnp.asarray(x)[index], tree)
