"""Assignment 2, solved: in-context accumulation, on the PPO of assignment 1."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from assignment_1 import recurrent_ppo
from jax import Array

from memlab.checks.assignments import Settings, mark


class Member(NamedTuple):
    memory: Array
    observation: Array  # not yet read


def train_learner(key: Array, env: Any, network: Any, settings: Settings) -> Any:
    # Teachers who are worth watching, but who are often wrong and who go away.
    params = env.default_params.replace(oracle_prob=0.4, visibility=1.0)
    return recurrent_ppo(key, env, params, network, settings)


def live(key: Array, env: Any, params: Any, network: Any, weights: Any) -> tuple[Member, Array]:
    """One member's episode: the member as its last trial began, and its score in that trial."""

    def step(carry: tuple, keys: Array) -> tuple[tuple, Array]:
        now, kept, state, alive = carry
        in_last_trial = alive & (state.trial == env.trials - 1)
        keep = in_last_trial & (state.position == 0)
        kept = jax.tree.map(lambda new, old: jnp.where(keep, new, old), now, kept)
        memory, logits, _ = network.step(weights, now.memory, now.observation)
        action = jax.random.categorical(keys[0], logits)
        seen, state, reward, terminated, _, _ = env.step(keys[1], state, action, params)
        carry = Member(memory, seen), kept, state, alive & ~terminated
        return carry, in_last_trial & (reward > 0)

    keys = jax.random.split(key, (1 + env.trials * env.length, 2))
    seen, state = env.reset(keys[0, 0], params)
    born = Member(network.empty_memory(1)[0], seen)
    (_, kept, _, _), right = jax.lax.scan(step, (born, born, state, jnp.bool(True)), keys[1:])
    return kept, right.sum()


def table_of(elder: Member, env: Any, network: Any, weights: Any, sequence: Array) -> Array:
    """Its policy at each position, beside a learner that has been right so far."""
    after_right_move = jnp.zeros((env.length - 1, len(elder.observation)))
    after_right_move = after_right_move.at[jnp.arange(env.length - 1), sequence[:-1]].set(1)
    after_right_move = after_right_move.at[:, env.symbols + 1].set(1)

    def step(memory: Array, observation: Array) -> tuple[Array, Array]:
        memory, logits, _ = network.step(weights, memory, observation)
        return memory, jax.nn.softmax(logits)

    return jax.lax.scan(step, elder.memory, jnp.vstack([elder.observation, after_right_move]))[1]


def run_lineage(
    key: Array, env: Any, network: Any, weights: Any, sequence: Array, generations: int
) -> Array:
    def generation(tables: Array, key: Array) -> tuple[Array, Array]:
        params = env.default_params.replace(sequence=sequence, elders=tables)
        keys = jax.random.split(key, env.advisers)
        kept, scores = jax.vmap(lambda key: live(key, env, params, network, weights))(keys)
        tables = jax.vmap(lambda elder: table_of(elder, env, network, weights, sequence))(kept)
        return tables[jnp.argsort(scores)], scores

    guessers = jnp.full((env.advisers, env.length, env.symbols), 1 / env.symbols, jnp.float32)
    return jax.lax.scan(generation, guessers, jax.random.split(key, generations))[1]


if __name__ == "__main__":
    mark(train_learner=train_learner, run_lineage=run_lineage)
