"""Play a batch of environments for a fixed number of steps, and record what PPO needs."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from memlab.agents.agent import Agent, Weights
from memlab.agents.memory import MemoryState
from memlab.devices import only_where
from memlab.envs import Environment
from memlab.envs.batch import reset_all, step_all


class Players(NamedTuple):
    """Where each environment stands between two steps."""

    env_state: Any
    observation: Array
    first: Array  # this observation opens an episode
    memory: MemoryState  # before reading this observation
    return_so_far: Array


class Rollout(NamedTuple):
    """Every field is `[time, envs, ...]`."""

    observation: Array
    first: Array  # an episode's first step: memory is cleared before it
    action: Array
    log_prob: Array
    value: Array
    reward: Array
    last: Array  # an episode's last step: advantages stop after it
    next_value: Array  # of what the step led to; zero after a termination
    episode_return: Array  # on a last step; zero elsewhere


def start_players(env: Environment, params: Any, agent: Agent, key: Array, envs: int) -> Players:
    observation, env_state = reset_all(env, params, jax.random.split(key, envs))
    memory = agent.memory.initial_state(envs)
    return Players(env_state, observation, jnp.ones(envs, bool), memory, jnp.zeros(envs))


def collect(
    env: Environment,
    params: Any,
    agent: Agent,
    weights: Weights,
    players: Players,
    key: Array,
    steps: int,
) -> tuple[Players, Rollout]:
    """Play `steps` steps in each environment, carrying on from `players`."""
    envs = len(players.first)

    def value_of(memory: MemoryState, observation: Array) -> Array:
        return agent.apply(weights, memory, observation, jnp.zeros(envs, bool))[2]

    def step(players: Players, keys: Array) -> tuple[Players, Rollout]:
        memory, policy, value = agent.apply(
            weights, players.memory, players.observation, players.first
        )
        action, log_prob = policy.sample_and_log_prob(seed=keys[0])
        outcome = step_all(env, params, keys[1:], players.env_state, action)
        last = outcome.terminated | outcome.truncated
        # A time limit is not the end of the task, so what would have followed still has value.
        final_value = only_where(
            outcome.truncated, lambda: value_of(memory, outcome.final_observation)
        )
        total = players.return_so_far + outcome.reward
        record = Rollout(
            observation=players.observation,
            first=players.first,
            action=action,
            log_prob=log_prob,
            value=value,
            reward=outcome.reward,
            last=last,
            next_value=final_value,
            episode_return=total * last,
        )
        return Players(outcome.env_state, outcome.observation, last, memory, total * ~last), record

    players, rollout = jax.lax.scan(step, players, jax.random.split(key, (steps, 1 + envs)))
    following = jnp.vstack([rollout.value[1:], value_of(players.memory, players.observation)])
    next_value = jnp.where(rollout.last, rollout.next_value, following)
    return players, rollout._replace(next_value=next_value)


def broken_by_env(rollout: Rollout, after: Players, reward_scale: ArrayLike) -> dict[str, Array]:
    """Whether a reward or an observation was NaN or infinite before any action was."""
    action = rollout.action.reshape(*rollout.reward.shape, -1).sum(axis=-1)
    sound = jnp.cumprod(jnp.isfinite(action + rollout.log_prob), axis=0) > 0
    led_to = jnp.concatenate([rollout.observation[1:], after.observation[None]])
    unreadable = ~jnp.isfinite(rollout.observation[0]).all()
    return {
        "broken_reward": (sound & ~jnp.isfinite(rollout.reward * reward_scale)).any(),
        "broken_observation": unreadable | (sound & ~jnp.isfinite(led_to).all(axis=-1)).any(),
    }
