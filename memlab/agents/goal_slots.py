"""Goal slots: a memory for Goal Sequence, with one slot for each place in the hidden order.

What to write is built in. Which goal to want, whom to trust and how to walk are learned.
"""

from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from memlab.agents.fast import dense
from memlab.agents.memory import Memory, Sizes
from memlab.envs.goals import KINDS, GoalSequence
from memlab.envs.observation import Observation
from memlab.errors import SettingsError

_SEEN = 4  # numbers for one goal or adviser: ahead, to the right, and the sign of each
_VIEW = KINDS * _SEEN + 1


class GoalState(NamedTuple):
    outcomes: Array  # [envs, places, kinds]: +1 where a goal proved right, and -1 where wrong
    watched: Array  # [envs, places, kinds]: the first, second... goal that the adviser entered
    place: Array  # [envs]: right goals in this trial
    advisers_place: Array  # [envs]: goals that the adviser was seen to enter in this trial
    facing: Array  # [envs, kinds]: the goal that was one step ahead
    adviser_on: Array  # [envs, kinds]: where the adviser was last seen


class GoalSlots(Memory):
    """Reads the wide view of `GoalSequence` in context, and watches the most trusted adviser."""

    size: int
    places: int
    reads_raw = unroll_is_tested = True

    @classmethod
    def of_size(cls, sizes: Sizes, env: Any) -> "GoalSlots":
        # Two goals are at least three steps apart.
        return cls(sizes.size, getattr(env, "length", 0) // 3 + 1)

    @nn.nowrap
    def check(self, env: Any) -> None:
        ours = isinstance(getattr(env, "task", None), GoalSequence) and not env.in_weights
        if not (ours and env.task.wide_view):
            raise SettingsError(
                "task must be goals with wide_view, in context: goal slots need that view"
            )

    def setup(self) -> None:
        self.read, self.want = dense(self.size), dense(1)

    def initial_state(self, envs: int) -> GoalState:
        table, count = jnp.zeros((envs, self.places, KINDS)), jnp.zeros(envs, jnp.int32)
        return GoalState(table, table, count, count, table[:, 0], table[:, 0])

    def step(self, state: GoalState, inputs: Array) -> tuple[GoalState, Array]:
        state, notes = self._write(state, inputs)
        return state, self._features(notes, inputs)

    def unroll(self, state: GoalState, inputs: Array, first: Array) -> Array:
        """Writing has no weights, so no gradient need go through the loop over time."""

        def write(state: GoalState, now: tuple[Array, Array]) -> tuple[GoalState, Array]:
            return self._write(self.clear(state, now[1]), now[0])

        return self._features(jax.lax.scan(write, state, (inputs, first))[1], inputs)

    @nn.nowrap
    def _write(self, state: GoalState, inputs: Array) -> tuple[GoalState, Array]:
        """The new state, and what is known of each goal now, `[envs, kinds, n]`."""
        seen = Observation.from_vector(inputs[:, :-_VIEW], GoalSequence.actions)
        goals, visible = _offsets(inputs), seen.advice[:, -1:]
        adviser = jnp.pad(seen.advice, ((0, 0), (_SEEN, 0)))[:, None, -1 - _SEEN : -3] * 4
        apart = abs(goals - adviser).sum(axis=-1)
        same_trial = seen.trial_ended == 0

        def slot(place: Array) -> Array:
            return jax.nn.one_hot(place, self.places)[..., None]

        outcome = state.facing * jnp.sign(seen.last_reward)[:, None]
        outcomes = jnp.where(slot(state.place) * outcome[:, None], outcome[:, None], state.outcomes)
        place = same_trial * (state.place + (seen.last_reward > 0))

        was_on = same_trial[:, None] * state.adviser_on
        on = jnp.where(visible > 0, apart == 0, was_on)
        entered = on * (1 - was_on)
        watched = state.watched + slot(state.advisers_place) * entered[:, None]
        advisers_place = same_trial * (state.advisers_place + entered.any(axis=1))

        here, there = ((slot(place) * x).sum(axis=1) for x in (outcomes, watched))
        misled = ((watched > 0) & (outcomes < 0)).any(axis=(1, 2))[:, None]
        notes = [
            here > 0,
            here < 0,
            jnp.tanh(there),
            misled,
            visible * apart / 4,
            visible,
            abs(goals).sum(axis=-1) / 4,
        ]
        state = GoalState(outcomes, watched, place, advisers_place, _facing(goals), on)
        return state, jnp.stack(jnp.broadcast_arrays(*notes), axis=-1).astype(float)

    def _features(self, notes: Array, inputs: Array) -> Array:
        """Attention over the three goals: the way to the wanted one, and what is known of it."""
        wanted = nn.softmax(self.want(nn.leaky_relu(self.read(notes))), axis=-2)
        goals = _offsets(inputs)
        way = jnp.concatenate([goals > 0, goals < 0, _facing(goals)[..., None], notes], axis=-1)
        in_the_way = [_facing(goals).sum(axis=-1, keepdims=True), inputs[..., -1:]]
        return jnp.concatenate([(wanted * way).sum(axis=-2), *in_the_way], axis=-1)


def _offsets(inputs: Array) -> Array:
    """`[..., kinds, 2]`: cells ahead and to the right."""
    return 4 * inputs[..., -_VIEW:-1].reshape(*inputs.shape[:-1], KINDS, _SEEN)[..., :2]


def _facing(offsets: Array) -> Array:
    return (offsets == jnp.array([1, 0])).all(axis=-1).astype(float)
