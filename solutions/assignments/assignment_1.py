"""Assignment 1, solved: recurrent PPO as one compiled program."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array

from memlab.checks.assignments import Settings, mark


class Players(NamedTuple):
    """Where each environment stands between two steps."""

    state: Any
    observation: Array
    first: Array
    memory: Array  # before reading the observation


class Rollout(NamedTuple):
    """Every field is `[time, envs, ...]`."""

    observation: Array
    first: Array
    action: Array
    log_prob: Array
    value: Array
    reward: Array
    last: Array
    next_value: Array


def read(network: Any, weights: Any, memory: Array, observation: Array, first: Array) -> tuple:
    """Acting and replaying both come here, so they cannot clear the memory differently."""
    return network.step(weights, jnp.where(first[:, None], 0.0, memory), observation)


def log_prob_of(logits: Array, action: Array) -> Array:
    return jnp.take_along_axis(jax.nn.log_softmax(logits), action[..., None], -1)[..., 0]


def collect(
    key: Array, env: Any, params: Any, network: Any, weights: Any, players: Players, steps: int
) -> tuple[Players, Rollout]:
    step_all = jax.vmap(env.step, (0, 0, 0, None))

    def step(now: Players, keys: Array) -> tuple[Players, Rollout]:
        memory, logits, value = read(network, weights, now.memory, now.observation, now.first)
        action = jax.random.categorical(keys[0], logits)
        seen, state, reward, terminated, truncated, info = step_all(
            keys[1:], now.state, action, params
        )
        # This is what the step led to, whether or not the environment has been reset since.
        reached = network.step(weights, memory, info["final_observation"])[2]
        next_value = jnp.where(terminated, 0.0, reached)
        last = terminated | truncated
        log_prob = log_prob_of(logits, action)
        row = Rollout(now.observation, now.first, action, log_prob, value, reward, last, next_value)
        return Players(state, seen, last, memory), row

    return jax.lax.scan(step, players, jax.random.split(key, (steps, 1 + len(players.first))))


def advantages(rollout: Rollout, settings: Settings) -> Array:
    errors = rollout.reward + settings.discount * rollout.next_value - rollout.value

    def step(later: Array, now: tuple[Array, Array]) -> tuple[Array, Array]:
        error, last = now
        advantage = error + settings.discount * settings.gae_lambda * ~last * later
        return advantage, advantage

    return jax.lax.scan(step, jnp.zeros_like(errors[0]), (errors, rollout.last), reverse=True)[1]


def loss(
    weights: Any, network: Any, start: Array, rollout: Rollout, advantage: Array, settings: Settings
) -> Array:
    def replay(memory: Array, row: Rollout) -> tuple[Array, tuple[Array, Array]]:
        memory, logits, value = read(network, weights, memory, row.observation, row.first)
        return memory, (logits, value)

    logits, value = jax.lax.scan(replay, start, rollout)[1]
    target = rollout.value + advantage
    advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
    ratio = jnp.exp(log_prob_of(logits, rollout.action) - rollout.log_prob)
    clipped = jnp.clip(ratio, 1 - settings.clip, 1 + settings.clip)
    policy_loss = -jnp.minimum(ratio * advantage, clipped * advantage).mean()
    value_loss = 0.5 * jnp.mean((value - target) ** 2)
    entropy = -jnp.sum(jax.nn.softmax(logits) * jax.nn.log_softmax(logits), axis=-1).mean()
    return policy_loss + settings.value_weight * value_loss - settings.entropy * entropy


@partial(jax.jit, static_argnames=("env", "network", "settings"))
def recurrent_ppo(key: Array, env: Any, params: Any, network: Any, settings: Settings) -> Any:
    envs, steps_an_update = settings.envs, settings.epochs * settings.minibatches
    rate = optax.linear_schedule(settings.learning_rate, 0, settings.updates * steps_an_update)
    optimiser = optax.chain(
        optax.clip_by_global_norm(settings.max_gradient_norm),
        optax.adam(lambda count: rate(count - count % steps_an_update), eps=1e-5),
    )

    def update(carry: tuple, key: Array) -> tuple[tuple, None]:
        weights, optimiser_state, before = carry
        playing, shuffling = jax.random.split(key)
        after, rollout = collect(playing, env, params, network, weights, before, settings.rollout)
        advantage = advantages(rollout, settings)

        def learn(learner: tuple, chosen: Array) -> tuple[tuple, None]:
            weights, optimiser_state = learner
            batch = jax.tree.map(lambda x: x[:, chosen], (rollout, advantage))
            gradient = jax.grad(loss)(weights, network, before.memory[chosen], *batch, settings)
            change, optimiser_state = optimiser.update(gradient, optimiser_state)
            return (optax.apply_updates(weights, change), optimiser_state), None

        order = jnp.argsort(jax.random.uniform(shuffling, (settings.epochs, envs)))
        learner = jax.lax.scan(
            learn, (weights, optimiser_state), order.reshape(steps_an_update, -1)
        )[0]
        return (*learner, after), None

    for_weights, for_resets, for_updates = jax.random.split(key, 3)
    weights = network.init(for_weights)
    seen, state = jax.vmap(env.reset, (0, None))(jax.random.split(for_resets, envs), params)
    players = Players(state, seen, jnp.ones(envs, bool), network.empty_memory(envs))
    keys = jax.random.split(for_updates, settings.updates)
    return jax.lax.scan(update, (weights, optimiser.init(weights), players), keys)[0][0]


if __name__ == "__main__":
    mark(recurrent_ppo=recurrent_ppo)
