"""Assignment 2 in another style: members side by side, a trial at a time, and no reset."""

import jax
import jax.numpy as jnp
import other_ppo

from memlab.envs.advisers import uniform_tables
from memlab.envs.observation import Observation


def train_learner(key, env, network, settings):
    return other_ppo.recurrent_ppo(key, env, env.default_params, network, settings)


def run_lineage(key, env, network, weights, sequence, generations):
    members = env.advisers

    def play_trial(key, params, at_start):
        def step(carry):
            key, playing, score, now = carry
            key, for_actions, for_envs = jax.random.split(key, 3)
            memory, logits, _ = network.step(weights, now["memory"], now["seen"])
            actions = (logits + jax.random.gumbel(for_actions, logits.shape)).argmax(-1)
            seen, state, _, _, info = jax.vmap(env.step_env, (0, 0, 0, None))(
                jax.random.split(for_envs, members), now["state"], actions, params
            )
            moved = {"memory": memory, "seen": seen, "state": state}
            now = jax.tree.map(lambda new, old: jax.vmap(jnp.where)(playing, new, old), moved, now)
            return key, playing & ~info["trial_ended"], score + (playing & info["right"]), now

        start = key, jnp.ones(members, bool), jnp.zeros(members), at_start
        return jax.lax.while_loop(lambda carry: carry[1].any(), step, start)[2:]

    def tables_of(elders):
        def row(carry, symbol):
            memory, logits, _ = network.step(weights, *carry)
            no_advice = jnp.zeros(members * env.symbols + 1)
            played = jax.nn.one_hot(symbol, env.symbols)
            seen = Observation(played, jnp.float32(0), jnp.float32(1), no_advice).to_vector()
            return (memory, jnp.tile(seen, (members, 1))), jax.nn.softmax(logits)

        return jax.lax.scan(row, (elders["memory"], elders["seen"]), sequence)[1].swapaxes(0, 1)

    def generation(number, carry):
        tables, scores = carry
        params = env.default_params.replace(sequence=sequence, elders=tables)
        birth, life = jax.random.split(jax.random.fold_in(key, number))
        seen, state = jax.vmap(env.reset, (0, None))(jax.random.split(birth, members), params)
        born = {"memory": network.empty_memory(members), "seen": seen, "state": state}
        elders = jax.lax.fori_loop(
            1, env.trials, lambda k, x: play_trial(jax.random.fold_in(life, k), params, x)[1], born
        )
        score = play_trial(jax.random.fold_in(life, 0), params, elders)[0]
        return tables_of(elders)[jnp.argsort(-score)[::-1]], scores.at[number].set(score)

    start = uniform_tables(members, env.length, env.symbols), jnp.zeros((generations, members))
    return jax.lax.fori_loop(0, generations, generation, start)[1]
