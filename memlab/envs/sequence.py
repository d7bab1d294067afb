"""The memory sequence: guess a hidden sequence one symbol at a time, perhaps with advice."""

from dataclasses import dataclass
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
from flax import struct
from gymnax.environments import environment, spaces
from jax import Array
from jax.typing import ArrayLike

from memlab.envs.advisers import (
    AdviceParams,
    draw_oracle_p,
    falling_visibility,
    oracle_table,
    sample_guesses,
)
from memlab.envs.observation import Observation
from memlab.envs.task import redraw_symbols


@struct.dataclass
class SequenceParams(AdviceParams):
    """Also `visibility`, `constant_visibility`, `oracle_prob`, `sort_oracles`, `fixed_oracles`."""

    sequence: Array | None = None  # [length]: one sequence, in place of a new one each episode
    elders: Array | None = None  # [advisers, length, symbols]: tables that replace the oracles
    outdated: ArrayLike | None = None  # the chance that oracles believe in a redrawn symbol


@struct.dataclass
class SequenceState(environment.EnvState):
    sequence: Array  # [length]
    oracle_p: Array  # [advisers]
    trial: Array
    position: Array
    believed: Array | None = None  # [length]: the oracles' sequence, if they can be outdated


@dataclass(frozen=True)
class InContextSequence(environment.Environment):
    """An episode is `trials` attempts at one sequence: +1 for the right symbol, -1 for a wrong one.

    A trial ends after the last symbol, or at the first mistake unless `play_on` is set.
    The observation is an `Observation` as a vector.
    """

    symbols: int = 3
    length: int = 24
    trials: int = 4
    advisers: int = 3
    play_on: bool = False
    view_size: ClassVar[int] = 0

    @property
    def default_params(self) -> SequenceParams:
        return SequenceParams(max_steps_in_episode=self.trials * self.length)

    def reset_env(self, key: Array, params: SequenceParams) -> tuple[Array, SequenceState]:
        # gymnax computes a reset at every step, so one draw serves all three needs.
        uniform = jax.random.uniform(key, (self.length + 2 * self.advisers + 1,))
        for_sequence, for_oracles, for_advice = jnp.split(
            uniform, [self.length, self.length + self.advisers]
        )
        sequence = (for_sequence * self.symbols).astype(jnp.int32)
        oracle_p = draw_oracle_p(for_oracles, params.oracle_prob)
        if params.fixed_oracles is not None:
            oracle_p = jnp.asarray(params.fixed_oracles, jnp.float32)
        zero = jnp.int32(0)
        state = SequenceState(
            time=zero,
            sequence=sequence if params.sequence is None else jnp.asarray(params.sequence),
            oracle_p=jnp.where(params.sort_oracles, jnp.sort(oracle_p), oracle_p),
            trial=zero,
            position=zero,
        )
        if params.outdated is not None:
            believed = self.redraw(jax.random.fold_in(key, 1_000), state.sequence, params.outdated)
            state = state.replace(believed=believed)
        advice = self._advice(for_advice, state, params)
        nothing = jnp.float32(0)
        return self._show(Observation(jnp.zeros(self.symbols), nothing, nothing, advice)), state

    def step_env(
        self, key: Array, state: SequenceState, action: Array, params: SequenceParams
    ) -> tuple[Array, SequenceState, Array, Array, dict[str, Any]]:
        right = action == state.sequence[state.position]
        reward = jnp.where(right, jnp.float32(1), jnp.float32(-1))
        trial_ended = (state.position == self.length - 1) | (~right & (not self.play_on))
        state = state.replace(
            time=state.time + 1,
            trial=state.trial + trial_ended,
            position=jnp.where(trial_ended, 0, state.position + 1),
        )
        # Advice comes from the new state, so a trial's first step has that trial's visibility.
        advice = self._advice(jax.random.uniform(key, (self.advisers + 1,)), state, params)
        last_action = jax.nn.one_hot(action, self.symbols)
        seen = Observation(last_action, trial_ended.astype(jnp.float32), reward, advice)
        info = {"right": right, "trial_ended": trial_ended}
        return self._show(seen), state, reward, self.is_terminated(state, params), info

    def is_terminated(self, state: SequenceState, params: SequenceParams) -> Array:
        return state.trial >= self.trials

    def _advice(self, uniform: Array, state: SequenceState, params: SequenceParams) -> Array:
        """Each adviser's one-hot guess and a flag of 1, or all zeros when they are unseen."""
        if params.elders is None:
            truth = state.sequence if state.believed is None else state.believed
            rows = oracle_table(truth[state.position], state.oracle_p[:, None], self.symbols)
        else:
            rows = jnp.asarray(params.elders)[:, state.position]
        guesses = jax.nn.one_hot(sample_guesses(uniform[1:], rows), self.symbols)
        visible = (uniform[0] < self._visibility(state, params)) & (self.advisers > 0)
        return visible * jnp.append(guesses.ravel(), 1.0)

    def _visibility(self, state: SequenceState, params: SequenceParams) -> ArrayLike:
        falling = falling_visibility(params.visibility, state.trial, self.trials)
        return jnp.where(params.constant_visibility, params.visibility, falling)

    def _show(self, observation: Observation) -> Array:
        return observation.to_vector()

    # What the generations ask of an environment. `InContextTask` has the same.

    @property
    def has_tables(self) -> bool:
        """Whether an elder is a table. That rests on the rules and the observation being ours."""
        return all(getattr(type(self), x).__module__ == __name__ for x in ("step_env", "_show"))

    def draw_world(self, key: Array) -> Array:
        """One sequence for a whole lineage, drawn as an episode's is, in a subclass too."""
        params = self.default_params
        if type(self).reset_env is InContextSequence.reset_env and params.sequence is None:
            # An equivalent draw, on which the stored results of every seed rest.
            return jax.random.randint(key, (self.length,), 0, self.symbols, jnp.int32)
        return self.reset_env(key, params)[1].sequence

    def redraw(self, key: Array, world: Array, chance: ArrayLike) -> Array:
        return redraw_symbols(self.draw_world, key, world, chance)

    def in_world(self, params: SequenceParams, world: Array) -> SequenceParams:
        return params.replace(sequence=world)

    def advised(self, params: SequenceParams, rows: Array) -> SequenceParams:
        """The advisers give these probabilities, `[advisers, symbols]`, at the next position."""
        return params.replace(elders=jnp.repeat(rows[:, None], self.length, axis=1))

    def begin(self, key: Array, params: SequenceParams) -> tuple[Array, SequenceState]:
        """A reset on `params.sequence`, even if a subclass would draw one for each member."""
        observation, state = self.reset_env(key, params)
        shared = state.sequence if params.sequence is None else jnp.asarray(params.sequence)
        return observation, state.replace(sequence=shared)

    @property
    def num_actions(self) -> int:
        return self.symbols

    def action_space(self, params: SequenceParams | None = None) -> spaces.Discrete:
        return spaces.Discrete(self.symbols)

    def observation_space(self, params: SequenceParams | None = None) -> spaces.Box:
        advice = jnp.zeros(self.advisers * self.symbols + 1)
        lowest = Observation(jnp.zeros(self.symbols), jnp.float32(0), jnp.float32(-1), advice)
        low = self._show(lowest)
        return spaces.Box(low, jnp.ones_like(low), low.shape)

    def state_space(self, params: SequenceParams | None = None) -> spaces.Dict:
        return spaces.Dict(
            {
                "time": spaces.Discrete(self.trials * self.length + 1),
                "sequence": spaces.Box(0, self.symbols - 1, (self.length,), jnp.int32),
                "oracle_p": spaces.Box(0.0, 1.0, (self.advisers,)),
                "trial": spaces.Discrete(self.trials + 1),
                "position": spaces.Discrete(self.length),
            }
        )


@dataclass(frozen=True)
class InWeightsSequence(InContextSequence):
    """One trial an episode, always on `params.sequence`. The agent sees only the advice.

    Visibility is `params.visibility` at every step: it is training that lowers it.
    """

    symbols: int = 10
    trials: int = 1
    advisers: int = 5

    @property
    def has_tables(self) -> bool:
        return True  # whatever the rules, an elder's input never varies

    @property
    def default_params(self) -> SequenceParams:
        sequence = jax.random.randint(jax.random.key(0), (self.length,), 0, self.symbols)
        return super().default_params.replace(sequence=sequence)

    def draw_world(self, key: Array) -> Array:
        return self.reset_env(key, self.default_params.replace(sequence=None))[1].sequence

    def _visibility(self, state: SequenceState, params: SequenceParams) -> ArrayLike:
        return params.visibility

    def _show(self, observation: Observation) -> Array:
        return observation.advice
