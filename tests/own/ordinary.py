"""Environments and memories as people write them, with no thought for a network's needs."""

from dataclasses import dataclass

import flax.linen as nn
import jax
import jax.numpy as jnp
from flax import struct
from gymnax.environments import environment, spaces
from mine import CueState

from memlab.agents import Memory


@struct.dataclass
class AimParams(environment.EnvParams):
    low: float = 5.0
    high: float = 10.0
    target: float = 8.0


@dataclass(frozen=True)
class Aim(environment.Environment):
    """One step, which pays minus the distance to a target."""

    whole: bool = False

    @property
    def default_params(self):
        return AimParams(max_steps_in_episode=1)

    def action_space(self, params):
        return spaces.Box(params.low, params.high, (1,), jnp.int32 if self.whole else jnp.float32)

    def reset_env(self, key, params):
        return jnp.ones(1), CueState(time=0, cue=0.0)

    def step_env(self, key, state, action, params):
        assert action.dtype == self.action_space(params).dtype
        return jnp.ones(1), state.replace(time=1), -abs(action[0] - params.target), True, {}


@struct.dataclass
class PictureParams(environment.EnvParams):
    ground: float = 128.0
    mark: float = 255.0
    pay: float = 1.0
    smudge: float = 0.0


@dataclass(frozen=True)
class Picture(environment.Environment):
    """One step. A noisy picture has a bright row, and naming that row pays."""

    dtype: str = "uint8"

    @property
    def default_params(self):
        return PictureParams(max_steps_in_episode=1)

    def action_space(self, params=None):
        return spaces.Discrete(4)

    def reset_env(self, key, params):
        which, noise = jax.random.split(key)
        row = jax.random.randint(which, (), 0, 4)
        picture = (params.ground * jax.random.uniform(noise, (4, 4))).at[row].set(params.mark)
        return (picture + params.smudge).astype(self.dtype), CueState(time=0, cue=row)

    def step_env(self, key, state, action, params):
        blank = jnp.zeros((4, 4), self.dtype)
        return blank, state.replace(time=1), params.pay * (action == state.cue), True, {}


class Table(Memory):
    """It looks its input up among its own weights."""

    def initial_state(self, envs):
        return ()

    @nn.compact
    def step(self, state, inputs):
        table = self.param("table", nn.initializers.normal(1.0), (2, 4))
        return state, table[(inputs[:, 0] > 0).astype(int)]
