"""A T-maze: see a cue, walk a corridor, and turn the way that the cue said."""

from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from gymnax.environments import environment, spaces
from jax import Array

FORWARD, LEFT, RIGHT = range(3)


@struct.dataclass
class MazeState(environment.EnvState):
    cue: Array  # -1 for left, +1 for right
    position: Array


@dataclass(frozen=True)
class TMaze(environment.Environment):
    """The observation is the cue, which is 0 after the first step, and then the position, one-hot.

    A turn at the junction ends the episode, and pays 1 if it is the right one. A move into a wall
    goes nowhere. With no memory, the best mean return is 0.5.
    """

    corridor: int = 3  # steps from the start to the junction

    @property
    def default_params(self) -> environment.EnvParams:
        return environment.EnvParams(max_steps_in_episode=4 * (self.corridor + 1))

    def reset_env(self, key: Array, params: Any) -> tuple[Array, MazeState]:
        cue = jax.random.rademacher(key, (), jnp.float32)
        state = MazeState(time=0, cue=cue, position=jnp.zeros((), int))
        return self.get_obs(state), state

    def step_env(
        self, key: Array, state: MazeState, action: Array, params: Any
    ) -> tuple[Array, MazeState, Array, Array, dict[str, Any]]:
        at_junction = state.position == self.corridor
        turns = at_junction & (action != FORWARD)
        reward = jnp.float32(turns & ((action == RIGHT) == (state.cue > 0)))
        # The arms are the last two places.
        moves = jnp.where(at_junction, action, action == FORWARD)
        state = state.replace(time=state.time + 1, position=state.position + moves)
        return self.get_obs(state), state, reward, turns, {}

    def get_obs(self, state: MazeState, params: Any = None, key: Any = None) -> Array:
        position = jax.nn.one_hot(state.position, self.corridor + 3)
        return jnp.append(state.cue * (state.time == 0), position)

    def floor_plan(self, state: MazeState) -> tuple[Any, Any, Any]:
        """For a recording's picture: the cells that are free, the walker's and the goal's."""
        floor = np.zeros((3, self.corridor + 1))
        floor[1], floor[:, -1] = 1, 1
        return floor, (1, state.position), (1 + state.cue, self.corridor)

    @property
    def num_actions(self) -> int:
        return 3

    def action_space(self, params: Any = None) -> spaces.Discrete:
        return spaces.Discrete(3)

    def observation_space(self, params: Any = None) -> spaces.Box:
        return spaces.Box(-1, 1, (self.corridor + 4,))
