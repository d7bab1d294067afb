"""Play any policy in one compiled rollout: for its statistics, or to keep every step."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from flax.errors import ScopeParamShapeError
from gymnax.environments import spaces
from gymnax.environments.environment import Environment
from jax import Array
from jax.typing import ArrayLike

from memlab.agents.agent import Agent, Weights
from memlab.envs.batch import Outcome, bounds, reset_all, step_all
from memlab.errors import SettingsError

ACTION_BINS = 10


class Policy(NamedTuple):
    """`act(memory, observations, key)` returns `(memory, actions)` for a batch of episodes."""

    act: Callable[[Any, Array, Array], tuple[Any, Array]]
    initial_memory: Callable[[int], Any] = lambda episodes: ()
    actions: int | None = None  # that it chooses from, or their dimensions; None if it suits any


class Evaluation(NamedTuple):
    """Returns and lengths cover the episodes that ended, and are zero if none did."""

    episodes: Array
    mean_return: Array
    min_return: Array
    max_return: Array
    mean_length: Array
    min_length: Array
    max_length: Array
    terminations: Array  # the other episodes were truncated
    successes: Array
    action_counts: Array  # [actions], or [dimensions, 10] in equal bins of a continuous range


def agent_policy(agent: Agent, weights: Weights, greedy: bool = False) -> Policy:
    """Sample from the agent's policy, or take its likeliest action."""
    weights = jax.tree.map(jnp.asarray, weights)  # NumPy's arrays cannot take a traced index

    def act(memory: Any, observations: Array, key: Array) -> tuple[Any, Array]:
        never_first = jnp.zeros(len(observations), bool)
        try:
            memory, policy, _ = agent.apply(weights, memory, observations, never_first)
        except (ScopeParamShapeError, TypeError, ValueError) as error:
            raise SettingsError(
                "env must give observations of the size that the agent trained on; it cannot read "
                f"these, of {observations.shape[-1]} numbers"
            ) from error
        return memory, policy.mode() if greedy else policy.sample(seed=key)

    # An agent with no such layer, such as one that scores a set, may suit any number of actions.
    fixed = "policy_output" in weights.get("params", {})
    return Policy(act, agent.memory.initial_state, agent.actions if fixed else None)


class Played(NamedTuple):
    """Every field is `[steps, episodes, ...]`."""

    observation: Array
    env_state: Any
    memory: Any  # after reading the observation
    action: Array
    outcome: Outcome
    playing: Array  # False once the first episode is over


def play(env: Any, params: Any, policy: Policy, key: Array, steps: int, episodes: int) -> Played:
    """With one key, all policies meet the same luck."""

    def step(now: Any, keys: Array) -> tuple[Any, Played]:
        observation, state, memory, playing = now
        memory, action = policy.act(memory, observation, keys[0])
        outcome = step_all(env, params, keys[1:], state, action)
        still = playing & ~outcome.terminated & ~outcome.truncated
        played = Played(observation, state, memory, action, outcome, playing)
        return (outcome.observation, outcome.env_state, memory, still), played

    keys = jax.random.split(key, (1 + steps, 1 + episodes))
    start = policy.initial_memory(episodes), jnp.ones(episodes, bool)
    return jax.lax.scan(step, (*reset_all(env, params, keys[0, 1:]), *start), keys[1:])[1]


def evaluate(
    env: Environment,
    params: Any,
    policy: Policy,
    key: Array,
    episodes: int = 128,
    max_steps: ArrayLike | None = None,
    success_return: ArrayLike = jnp.inf,
) -> Evaluation:
    """Play `episodes` side by side, each for at most `max_steps` (default: the time limit).

    Each environment counts only its first episode, or short episodes would be over-counted.
    A success is an episode whose return is at least `success_return`.
    """
    limit = params.max_steps_in_episode if max_steps is None else max_steps
    space = env.action_space(params)
    actions = space.n if isinstance(space, spaces.Discrete) else math.prod(space.shape)
    if policy.actions not in (None, actions):
        raise SettingsError(f"env must have the agent's {policy.actions} actions; got {actions}")

    class Tally(NamedTuple):
        key: Array
        observation: Array
        env_state: Any
        memory: Any
        running: Array
        terminated: Array
        returns: Array
        lengths: Array
        action_counts: Array

    def step(now: Tally) -> Tally:
        keys = jax.random.split(now.key, 2 + episodes)
        memory, action = policy.act(now.memory, now.observation, keys[1])
        outcome = step_all(env, params, keys[2:], now.env_state, action)
        return Tally(
            key=keys[0],
            observation=outcome.observation,
            env_state=outcome.env_state,
            memory=memory,
            running=now.running & ~outcome.terminated & ~outcome.truncated,
            terminated=now.terminated | (now.running & outcome.terminated),
            returns=now.returns + jnp.where(now.running, outcome.reward, 0),
            lengths=now.lengths + now.running,
            action_counts=now.action_counts + _count(space, action, now.running),
        )

    key, reset_key = jax.random.split(key)
    nobody = jnp.zeros(episodes, bool)
    start = Tally(
        key,
        *reset_all(env, params, jax.random.split(reset_key, episodes)),
        memory=policy.initial_memory(episodes),
        running=~nobody,
        terminated=nobody,
        returns=jnp.zeros(episodes),
        lengths=jnp.zeros(episodes, jnp.int32),
        action_counts=_count(space, jnp.zeros((episodes, *space.shape), space.dtype), nobody),
    )
    end = jax.lax.while_loop(
        lambda now: now.running.any() & (now.lengths.max() < limit), step, start
    )
    ended = ~end.running
    return Evaluation(
        ended.sum(),
        *_mean_min_max(end.returns, ended),
        *_mean_min_max(end.lengths, ended),
        end.terminated.sum(),
        (ended & (end.returns >= success_return)).sum(),
        end.action_counts,
    )


def _count(space: spaces.Space, action: Array, counted: Array) -> Array:
    if isinstance(space, spaces.Discrete):
        return counted @ jax.nn.one_hot(action, space.n, dtype=jnp.int32)
    low, high = bounds(space)
    share = (action.reshape(len(action), -1) - low) / (high - low)
    bins = jnp.clip(share * ACTION_BINS, 0, ACTION_BINS - 1).astype(jnp.int32)
    one_hot = jax.nn.one_hot(bins, ACTION_BINS, dtype=jnp.int32)
    return jnp.tensordot(counted, one_hot, axes=1)


def _mean_min_max(values: Array, ended: Array) -> tuple[Array, Array, Array]:
    values = values.astype(float)
    extremes = values.min(where=ended, initial=jnp.inf), values.max(where=ended, initial=-jnp.inf)
    statistics = jnp.array([values.mean(where=ended), *extremes])
    mean, smallest, largest = jnp.where(ended.any(), statistics, 0.0)
    return mean, smallest, largest
