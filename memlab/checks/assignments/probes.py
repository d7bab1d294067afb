"""Many probes in one environment, and a network of tables in which they cannot disturb each other.

So one training run, and one compilation, answers all of them.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from gymnax.environments import environment, spaces
from jax import Array

LIMIT = 4  # steps before an episode is cut off
OVER = 2.5  # the value of a view that is never trained, so that using it shows


class Script(NamedTuple):
    """An episode. It is the same whatever the agent does, but for what action 1 adds."""

    views: str  # one letter for each step, and one for the final observation
    rewards: tuple[float, ...]
    for_action_1: float = 0.0
    terminates: bool = True


SCRIPTS = (
    Script("a.", (1,)),
    Script("b.", (-2,)),
    Script("cdef.", (0, 0, 0, 2)),  # its last step is terminated and truncated at once
    Script("ggggg", (0.4,) * 4, terminates=False),
    Script("hj.", (0, 6)),  # j is worth nothing on average, so only λ tells h from i
    Script("ij.", (0, -6)),
    Script("k.", (-2,), for_action_1=4),
    Script("l.", (2,), for_action_1=-4),
    *(Script(f"{view}.", (0,)) for view in "mnop"),
    Script("XXXX.", (2, -2, 2, -2)),  # only a count of the steps tells these apart
    Script("YYYYY", (0, 0, 0, 0), terminates=False),
    Script("+Z.", (0, 2)),  # the cue is gone by the time that it pays
    Script("-Z.", (0, -2)),
)
VIEWS = sorted({view for script in SCRIPTS for view in script.views})
_VIEW = np.array([[VIEWS.index(x) for x in s.views.ljust(LIMIT + 1, ".")] for s in SCRIPTS])
_REWARD = np.array([np.pad(s.rewards, (0, LIMIT - len(s.rewards))) for s in SCRIPTS], np.float32)


def showing(views: str) -> np.ndarray:
    """The observation of each view: one-hot."""
    return np.eye(len(VIEWS), dtype=np.float32)[[VIEWS.index(view) for view in views]]


@struct.dataclass
class ScriptState(environment.EnvState):
    script: Array


@dataclass(frozen=True)
class Probes(environment.Environment):
    """Each episode follows one of the `SCRIPTS`, drawn at random."""

    @property
    def default_params(self) -> environment.EnvParams:
        return environment.EnvParams(max_steps_in_episode=LIMIT)

    def reset_env(self, key: Array, params: Any) -> tuple[Array, ScriptState]:
        state = ScriptState(time=0, script=jax.random.randint(key, (), 0, len(SCRIPTS)))
        return self.get_obs(state), state

    def step_env(
        self, key: Array, state: ScriptState, action: Array, params: Any
    ) -> tuple[Array, ScriptState, Array, Array, dict[str, Any]]:
        added = jnp.array([x.for_action_1 for x in SCRIPTS])[state.script] * action
        reward = jnp.asarray(_REWARD)[state.script, state.time] + added
        state = state.replace(time=state.time + 1)
        ends = jnp.array([len(x.rewards) if x.terminates else LIMIT + 1 for x in SCRIPTS])
        return self.get_obs(state), state, reward, state.time >= ends[state.script], {}

    def get_obs(self, state: ScriptState, params: Any = None, key: Any = None) -> Array:
        return jax.nn.one_hot(jnp.asarray(_VIEW)[state.script, state.time], len(VIEWS))

    @property
    def num_actions(self) -> int:
        return 2

    def action_space(self, params: Any = None) -> spaces.Discrete:
        return spaces.Discrete(2)

    def observation_space(self, params: Any = None) -> spaces.Box:
        return spaces.Box(0.0, 1.0, (len(VIEWS),))


@dataclass(frozen=True)
class Tables:
    """A value and two logits for each view. Only the views X, Y and Z read the memory.

    The memory is a count of steps, and a note of the cue + or -. The weight that writes the note
    starts at 0, and no gradient reaches it except from a later step.
    """

    def init(self, key: Array) -> dict[str, Array]:
        return {
            "values": jnp.asarray(OVER * showing(".")[0]),
            "logits": jnp.outer(showing("mnop").sum(axis=0), jnp.array([2.0, -2.0])),
            "by_count": jnp.zeros((2, LIMIT + 1)).at[1, LIMIT].set(OVER),
            "write": jnp.zeros(()),
        }

    def empty_memory(self, envs: int) -> Array:
        return jnp.zeros((envs, 2))

    def step(self, weights: Any, memory: Array, observation: Array) -> tuple[Array, Array, Array]:
        count, note = memory[..., 0], memory[..., 1]
        counted = observation @ showing("XY").T @ weights["by_count"]
        value = (
            observation @ (weights["values"] * (1 - showing("XYZ").sum(axis=0)))
            + jnp.sum(counted * (count[..., None] == jnp.arange(LIMIT + 1)), axis=-1)
            + note * (observation @ showing("Z")[0])
        )
        cue = observation @ (showing("+") - showing("-"))[0]
        after = jnp.stack([count + 1, jnp.where(cue == 0, note, weights["write"] * cue)], axis=-1)
        return after, observation @ weights["logits"], value


@dataclass(frozen=True)
class Jolted(Tables):
    """The first step that moves view k's logits also throws view l's past the clip, the wrong way.

    Only from then on does the weight `back` act, so it moves only if the loss pulls them back.
    """

    def init(self, key: Array) -> dict[str, Array]:
        return super().init(key) | {"back": jnp.zeros(())}

    def step(self, weights: Any, memory: Array, observation: Array) -> tuple[Array, Array, Array]:
        after, logits, value = super().step(weights, memory, observation)
        jolted = jnp.any(weights["logits"][VIEWS.index("k")] != 0)
        thrown = jnp.where(jolted, weights["back"] - 0.5, 0) * jnp.array([1, -1])
        return after, jnp.where(observation @ showing("l").T > 0, thrown, logits), value
