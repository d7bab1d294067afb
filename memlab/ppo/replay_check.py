"""A guard for a user's own `unroll` or `replay`. Skip this file on a first reading."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jax.flatten_util import ravel_pytree

from memlab.agents.agent import Agent
from memlab.agents.memory import Memory
from memlab.errors import SettingsError
from memlab.ppo.rollout import Players, collect, start_players

_ENVS, _ROLLOUTS = 4, 4
_TOLERANCE = 2e-3  # far above rounding


def require_true_replay(env: Any, params: Any, agent: Agent, steps: int) -> None:
    """With unchanged weights, a replay must give the probabilities and values that acting gave."""
    memory_kind, agent_kind = type(agent.memory), type(agent)
    if memory_kind.unroll is not Memory.unroll and not memory_kind.declared("unroll_is_tested"):
        fault = f"{memory_kind.__name__}.unroll must give the features that its step gives"
    elif not agent_kind.__module__.startswith("memlab."):
        fault = f"{agent_kind.__name__}.replay must give what its __call__ gives"
    else:
        return
    with jax.core.eval_context(), jax.default_matmul_precision("highest"):  # even under a jit
        params = env.default_params if params is None else params
        if not _replay_agrees(env, params, agent, steps):
            raise SettingsError(
                f"{fault}, or PPO would learn from steps that never happened. Both must begin from "
                "the given state, and clear it on a first step"
            )


@partial(jax.jit, static_argnums=(0, 2, 3))
def _replay_agrees(env: Any, params: Any, agent: Agent, steps: int) -> Array:
    """Play a few rollouts, so that some start within an episode and one holds an episode's end."""
    key = jax.random.key(0)
    params = params.replace(
        max_steps_in_episode=jnp.minimum(params.max_steps_in_episode, 5 * steps // 2 + 1)
    )
    players = start_players(env, params, agent, key, _ENVS)
    weights = agent.init(key, players.memory, players.observation, players.first)
    # A layer that starts at zero would hide a difference until it had trained.
    flat, unflatten = ravel_pytree(weights)
    weights = unflatten(flat + 0.03 * jax.random.normal(key, flat.shape))

    def play(before: Players, key: Array) -> tuple[Players, Array]:
        after, seen = collect(env, params, agent, weights, before, key, steps)
        policy, value = agent.apply(
            weights, before.memory, seen.observation, seen.first, method="replay"
        )
        replayed = jnp.stack([policy.log_prob(seen.action), value])
        acted = jnp.stack([seen.log_prob, seen.value])
        # What is not finite has another cause, which training names.
        return after, jnp.allclose(replayed, acted, _TOLERANCE, _TOLERANCE) | ~jnp.isfinite(
            acted
        ).all()

    return jax.lax.scan(play, players, jax.random.split(key, _ROLLOUTS))[1].all()
