"""Hand-written players of the two-step task, and what any player's choices say of how it thinks."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from memlab import evaluation
from memlab.episodic.memory import EpisodicState
from memlab.episodic.task import Seen, TwoStep, TwoStepParams
from memlab.evaluation import Policy


def model_free(rate: float = 0.45) -> Policy:
    """Repeat the action that has paid lately, wherever it led."""

    def act(values: Array, observations: Array, key: Array) -> tuple[Array, Array]:
        seen = Seen.from_vector(observations)
        values += rate * (seen.last_action * seen.last_reward - values)
        return values, _choose(values[:, 1] - values[:, 0], key)

    return Policy(act, lambda episodes: jnp.zeros((episodes, 2)))


def model_based(params: TwoStepParams) -> Policy:
    """Find the good state by Bayes' rule, and head for it. On uncued trials this is ideal."""
    pays = jnp.where(jnp.eye(2, dtype=bool), params.good_prob, params.bad_prob)

    def act(belief: Array, observations: Array, key: Array) -> tuple[Array, Array]:
        seen = Seen.from_vector(observations)
        paying = seen.last_state @ pays  # for each state that might be the good one
        likelihood = jnp.where(seen.last_reward > 0, paying, 1 - paying)
        belief *= jnp.where(seen.last_cued > 0, 1, likelihood)  # a cued reward is old news
        belief /= belief.sum(axis=-1, keepdims=True)
        belief += params.swap_prob * (1 - 2 * belief)
        return belief, _choose(belief[:, 1] - belief[:, 0], key)

    return Policy(act, lambda episodes: jnp.full((episodes, 2), 0.5))


def _choose(preference: Array, key: Array) -> Any:
    """Action 1 where the preference is above 0, action 0 where it is below, or else either."""
    return jnp.int32(preference + 1e-6 * jax.random.normal(key, preference.shape) > 0)


OPEN_GATE, TOP_SHARE = 0.8, 0.25


class Trials(NamedTuple):
    """Every field is `[trials, episodes, ...]`."""

    action: Array
    common: Array  # the action led to its usual state
    reward: Array
    cued: Array
    source: Array  # the trial that a cued one repeats
    watched: Any


def play(
    env: TwoStep,
    params: TwoStepParams,
    policy: Policy,
    key: Array,
    episodes: int,
    watch: Callable[[Any], Any] = lambda memory: (),
) -> Trials:
    """Record whole episodes, and whatever `watch` picks from the memory at each choice.

    With one key, all policies meet the same swaps, payouts and cues.
    """
    played = evaluation.play(env, params, policy, key, env.trials, episodes)
    _, state, memory, action, outcome, _ = played
    common = Seen.from_vector(outcome.final_observation).last_state.argmax(axis=-1) == action
    cued = state.source != state.time
    watched = jax.vmap(watch, axis_size=env.trials)(memory)  # a policy may have no memory at all
    return Trials(action, common, outcome.reward, cued, state.source, watched)


def by_cue(trials: Trials, values: Array) -> Array:
    """The mean of `values` on uncued trials, then on cued ones. NaN where there are none."""
    return jnp.stack([values.mean((0, 1), where=_expand(trials.cued == x, values)) for x in (0, 1)])


def stay_probabilities(trials: Trials) -> Array:
    """How often an earlier trial's action is repeated: `[uncued/cued, paid/unpaid, common/rare]`.

    For an uncued trial, the earlier one is the last, if that was uncued too. For a cued trial, it
    is the one that the cue points to.
    """
    number = jnp.arange(len(trials.action))[:, None]
    earlier = jnp.where(trials.cued, trials.source, number - 1)
    action, common, reward, cued = (jnp.take_along_axis(x, earlier, 0) for x in trials[:4])
    kind = 4 * trials.cued + 2 * (reward == 0) + ~common
    counted = ((earlier >= 0) & ~cued)[..., None] & (kind[..., None] == jnp.arange(8))
    stayed = (trials.action == action)[..., None]
    return ((counted & stayed).sum((0, 1)) / counted.sum((0, 1))).reshape(2, 2, 2)


def most_open(gate: Array) -> Array:
    """Which units have a mean gate of 0.8 or more; or if none has, the top quarter."""
    is_open = gate >= OPEN_GATE
    rank = jnp.argsort(jnp.argsort(-gate))
    return jnp.where(is_open.any(), is_open, rank < TOP_SHARE * len(gate))


def lesioned(policy: Policy, units: Array, noise: ArrayLike) -> Policy:
    """Before every trial, add Gaussian noise to the cell state of `units`, `[episodes, size]`."""

    def act(memory: EpisodicState, observations: Array, key: Array) -> tuple[Any, Array]:
        cell = memory.lstm.cell
        cell += units * noise * jax.random.normal(jax.random.fold_in(key, 1), cell.shape)
        return policy.act(memory._replace(lstm=memory.lstm._replace(cell=cell)), observations, key)

    return policy._replace(act=act)


def _expand(mask: Array, like: Array) -> Array:
    return jnp.broadcast_to(mask.reshape(*mask.shape, *[1] * (like.ndim - 2)), like.shape)
