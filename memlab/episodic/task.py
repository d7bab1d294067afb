"""The two-step task. One step is one whole trial: a choice, the state it leads to, and a reward.

Action 0 commonly leads to state 0, and action 1 to state 1. One state is good, and pays more often.
In an episode's second half, a trial may be cued: it shows the context of a trial from the first
half, and both states pay exactly what they had ready then.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from flax import struct
from gymnax.environments import environment, spaces
from jax import Array

CONTEXT_BITS = 16
_SIZES = (2, 2, 1, 1, CONTEXT_BITS, 1, CONTEXT_BITS)


class Seen(NamedTuple):
    """An observation's parts. Those of the last trial are zero in an episode's first."""

    last_action: Array  # one-hot
    last_state: Array  # one-hot
    last_reward: Array  # +1 for a reward, and -1 for none
    last_cued: Array
    last_context: Array
    cued: Array
    context: Array  # a vector of length 1

    @classmethod
    def from_vector(cls, vector: Array) -> "Seen":
        ends = [sum(_SIZES[:count]) for count in range(1, len(_SIZES))]
        return cls(*jnp.split(vector, ends, axis=-1))


@struct.dataclass
class TwoStepParams(environment.EnvParams):
    cue_prob: float = 0.5  # of each trial in the second half; 0 is the incremental form
    swap_prob: float = 0.1  # that the good state changes, before each trial
    common_prob: float = 0.8
    good_prob: float = 0.9
    bad_prob: float = 0.1


@struct.dataclass
class TwoStepState(environment.EnvState):
    good: Array  # the good state
    source: Array  # the trial that this one repeats; its own number if it is uncued
    contexts: Array  # [trials], each as one whole number
    payouts: Array  # [trials, 2]: what each state had ready


def context_vector(number: Array) -> Array:
    bits = (number[..., None] >> jnp.arange(CONTEXT_BITS)) & 1
    return (2.0 * bits - 1) / CONTEXT_BITS**0.5


@dataclass(frozen=True)
class TwoStep(environment.Environment):
    """`Seen.from_vector` takes an observation apart."""

    trials: int = 100

    @property
    def default_params(self) -> TwoStepParams:
        return TwoStepParams(max_steps_in_episode=self.trials)

    def reset_env(self, key: Array, params: TwoStepParams) -> tuple[Array, TwoStepState]:
        luck = jax.random.uniform(key, (7,))
        state = TwoStepState(
            time=0,
            good=jnp.int32(luck[0] < 0.5),
            source=jnp.int32(0),
            contexts=jnp.zeros(self.trials, jnp.int32),
            payouts=jnp.zeros((self.trials, 2), bool),
        )
        state = self._prepare_trial(state, luck[1:], params)
        return jnp.concatenate([jnp.zeros(sum(_SIZES[:5])), self._shown(state)]), state

    def step_env(
        self, key: Array, state: TwoStepState, action: Array, params: TwoStepParams
    ) -> tuple[Array, TwoStepState, Array, Array, dict[str, Any]]:
        luck = jax.random.uniform(key, (7,))
        reached = jnp.where(luck[0] < params.common_prob, action, 1 - action)
        reward = jnp.float32(state.payouts[state.source, reached])
        outcome = [jax.nn.one_hot(action, 2), jax.nn.one_hot(reached, 2), 2 * reward[None] - 1]
        after = self._prepare_trial(state.replace(time=state.time + 1), luck[1:], params)
        observation = jnp.concatenate([*outcome, self._shown(state), self._shown(after)])
        return observation, after, reward, after.time >= self.trials, {}

    def _prepare_trial(
        self, state: TwoStepState, luck: Array, params: TwoStepParams
    ) -> TwoStepState:
        """Draw the trial that `state.time` counts, from six uniform numbers."""
        good = state.good ^ (luck[0] < params.swap_prob)
        payout = luck[1:3] < jnp.where(jnp.arange(2) == good, params.good_prob, params.bad_prob)
        half = self.trials // 2
        cued = (state.time >= half) & (luck[3] < params.cue_prob)
        now = jnp.arange(self.trials) == state.time
        return state.replace(
            good=good,
            source=jnp.where(cued, jnp.int32(luck[4] * half), state.time),
            contexts=jnp.where(now, jnp.int32(luck[5] * 2**CONTEXT_BITS), state.contexts),
            payouts=jnp.where(now[:, None], payout, state.payouts),
        )

    def _shown(self, state: TwoStepState) -> Array:
        return jnp.append(state.source != state.time, context_vector(state.contexts[state.source]))

    @property
    def num_actions(self) -> int:
        return 2

    def action_space(self, params: Any = None) -> spaces.Discrete:
        return spaces.Discrete(2)

    def observation_space(self, params: Any = None) -> spaces.Box:
        return spaces.Box(-1, 1, (sum(_SIZES),))
