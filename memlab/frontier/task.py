"""Choose which pending path of a program to extend, so as to cover its blocks within a budget.

This is a model of a symbolic executor's choice. There is no constraint solver: every branch can be
taken, except that a counted loop must run all its laps.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from gymnax.environments import environment, spaces
from jax import Array

NOWHERE = -1
MOST_LAPS = 6


class Programs(NamedTuple):
    """Block 0 is the entry. Several programs are stacked along a leading axis."""

    successors: Any  # [blocks, 2]: where a block can lead; a loop's head has (body, exit)
    laps: Any  # [blocks]: at the head of a counted loop, the laps before its exit opens; else 0


class _Writer:
    """Writes a program backwards: each method is given what follows, and returns its own entry."""

    def __init__(self, random: np.random.RandomState, loops: float, counted: float) -> None:
        self.random, self.loops, self.counted = random, loops, counted
        self.successors: list[list[int]] = []
        self.laps: list[int] = []
        self.failure = self.block()  # a dead end that the whole program shares

    def block(self, one: int = NOWHERE, other: int = NOWHERE, laps: int = 0) -> int:
        self.successors.append([one, other])
        self.laps.append(laps)
        return len(self.laps) - 1

    def branch(self, one: int, other: int) -> int:
        return self.block(*self.random.permutation([one, other]))

    def code(self, size: int, then: int, in_loop: bool = False) -> int:
        """Exactly `size` blocks, as a run of statements."""
        while size:
            kinds = ["plain", "check"] + (["choice", "choice", "dead end"] if size >= 3 else [])
            loops = size >= 3 and not in_loop and self.random.rand() < self.loops
            before = len(self.laps)
            kind = "loop" if loops else kinds[self.random.randint(len(kinds))]
            then = self.statement(kind, size, then, in_loop)
            size -= len(self.laps) - before
        return then

    def statement(self, kind: str, most: int, then: int, in_loop: bool) -> int:
        if kind == "plain":
            return self.block(then)
        if kind == "check":
            return self.branch(then, self.failure)
        if kind == "choice":  # its two sides meet again, and share all that follows
            sizes = self.random.randint(1, min((most - 1) // 2, 2) + 1, size=2)
            return self.branch(*(self.code(size, then, in_loop) for size in sizes))
        if kind == "dead end":  # code that never comes back
            size = self.random.randint(1, most // 2 + 1)
            return self.branch(then, self.code(size, NOWHERE, in_loop))
        laps = self.random.randint(2, MOST_LAPS + 1) if self.random.rand() < self.counted else 0
        head = self.block(NOWHERE, then, laps)
        size = self.random.randint(1, min(most - 1, 4) + 1)
        self.successors[head][0] = self.code(size, head, in_loop=True)
        if not laps:
            self.random.shuffle(self.successors[head])
        return head


def generate(
    seed: int | tuple[int, ...], count: int, blocks: int, loops: float = 0.4, counted: float = 0.5
) -> Programs:
    """`count` programs of `blocks` blocks each. Every block can be reached from the entry.

    `loops` is the chance that a statement is a loop, and `counted` that a loop has fixed laps.
    """
    random = np.random.RandomState(seed)
    programs = [_one(_Writer(random, loops, counted), blocks) for _ in range(count)]
    return Programs(*map(np.stack, zip(*programs, strict=True)))


def _one(writer: _Writer, blocks: int) -> Programs:
    writer.branch(writer.code(blocks - 2, NOWHERE), writer.failure)
    # The entry was written last, so number the blocks the other way round.
    successors = np.array(writer.successors[::-1], np.int32)
    successors = np.where(successors == NOWHERE, NOWHERE, blocks - 1 - successors)
    return Programs(successors, np.array(writer.laps[::-1], np.int32))


class Paths(NamedTuple):
    """The frontier, padded: each field has one entry for each place in it."""

    block: Array  # which the path will run next; NOWHERE in an empty place
    depth: Array  # blocks that it has run
    laps: Array  # of the counted loop that it is in
    stale: Array  # blocks that it has run since it last covered a new one
    moved_at: Array  # the step at which it was last extended


class Features(NamedTuple):
    """What a policy sees of each path. Counts are given as log(1 + count)."""

    pending: Array  # 0 for padding, whose other features are 0 too
    new: Array  # its next block is not covered yet
    visits: Array  # to that block, by any path
    exits: Array  # of that block: 0, 1 or 2
    depth: Array
    laps: Array
    stale: Array
    waited: Array  # steps since it was last extended
    budget_left: Array  # as a share


def as_rows(observation: Array) -> Array:
    """`[..., places, features]` from a flat observation."""
    return observation.reshape(*observation.shape[:-1], -1, len(Features._fields))


@struct.dataclass
class FrontierParams(environment.EnvParams):
    programs: Programs | None = None  # each episode draws one


@struct.dataclass
class FrontierState(environment.EnvState):
    program: Array
    paths: Paths
    visits: Array  # [blocks]
    dropped: Array  # forks lost because the frontier was full


@dataclass(frozen=True)
class Coverage(environment.Environment):
    """An action is a place in the frontier. Choosing an empty place wastes the step."""

    budget: int = 48  # steps in an episode
    places: int = 24  # the most paths that can wait

    @property
    def default_params(self) -> FrontierParams:
        return self.params_for(generate(0, count=16, blocks=40))

    def params_for(self, programs: Programs) -> FrontierParams:
        return FrontierParams(max_steps_in_episode=self.budget, programs=programs)

    def reset_env(self, key: Array, params: Any) -> tuple[Array, FrontierState]:
        count, blocks = params.programs.laps.shape
        zeros = jnp.zeros(self.places, jnp.int32)
        state = FrontierState(
            time=0,
            program=jax.random.randint(key, (), 0, count),
            paths=Paths(jnp.full_like(zeros, NOWHERE).at[0].set(0), zeros, zeros, zeros, zeros),
            visits=jnp.zeros(blocks, jnp.int32),
            dropped=jnp.int32(0),
        )
        return self.get_obs(state, params), state

    def step_env(
        self, key: Array, state: FrontierState, action: Array, params: Any
    ) -> tuple[Array, FrontierState, Array, Array, dict[str, Any]]:
        path = jax.tree.map(lambda x: x[action], state.paths)
        pending = path.block != NOWHERE
        covers = pending & (state.visits[path.block] == 0)
        (one, other), laps = self._follow(path, state.program, params.programs)
        one, other = jnp.where(pending, one, NOWHERE), jnp.where(pending, other, NOWHERE)
        moved = Paths(one, path.depth + 1, laps, (path.stale + 1) * ~covers, state.time + 1)

        # The path stays in its place, and a fork takes the first empty one.
        empty = state.paths.block == NOWHERE
        forks = pending & empty.any() & (other != NOWHERE)
        paths = self._put(state.paths, action, moved)
        paths = self._put(paths, jnp.where(forks, empty.argmax(), -1), moved._replace(block=other))
        state = state.replace(
            time=state.time + 1,
            paths=paths,
            visits=state.visits + (jnp.arange(len(state.visits)) == path.block),
            dropped=state.dropped + ((other != NOWHERE) & ~forks),
        )
        over = (state.time >= self.budget) | (paths.block == NOWHERE).all()
        return self.get_obs(state, params), state, jnp.float32(covers), over, {}

    def _follow(self, path: Paths, program: Array, programs: Programs) -> tuple[Array, Array]:
        """The two blocks that a path goes on to, either of which may be NOWHERE, and its laps."""
        successors = jnp.asarray(programs.successors)[program, path.block]
        needed = jnp.asarray(programs.laps)[program, path.block]
        leaves = path.laps >= needed
        only = jnp.array([jnp.where(leaves, successors[1], successors[0]), NOWHERE])
        laps = jnp.where(needed > 0, (path.laps + 1) * ~leaves, path.laps)
        return jnp.where(needed > 0, only, successors), laps

    def _put(self, paths: Paths, place: Array, path: Paths) -> Paths:
        here = jnp.arange(self.places) == place
        return jax.tree.map(lambda old, new: jnp.where(here, new, old), paths, path)

    def get_obs(self, state: FrontierState, params: Any, key: Any = None) -> Array:
        paths = state.paths
        pending, visits = paths.block != NOWHERE, state.visits[paths.block]
        successors = jnp.asarray(params.programs.successors)[state.program, paths.block]
        features = Features(
            pending=pending,
            new=visits == 0,
            visits=jnp.log1p(visits),
            exits=(successors != NOWHERE).sum(axis=-1),
            depth=jnp.log1p(paths.depth),
            laps=jnp.log1p(paths.laps),
            stale=jnp.log1p(paths.stale),
            waited=jnp.log1p(state.time - paths.moved_at),
            budget_left=jnp.full(self.places, 1 - state.time / self.budget),
        )
        return jnp.stack(features, axis=-1) * pending[:, None]

    @property
    def num_actions(self) -> int:
        return self.places

    def action_space(self, params: Any = None) -> spaces.Discrete:
        return spaces.Discrete(self.places)

    def observation_space(self, params: Any = None) -> spaces.Box:
        return spaces.Box(0, jnp.inf, (self.places, len(Features._fields)))
