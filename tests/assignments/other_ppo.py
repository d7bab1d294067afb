"""Assignment 1 in another style: a class, Python loops, NumPy, and other choices that are right.

It clears the memory after a last step, clips the value, standardises a whole rollout's advantages,
and never lowers the rate.
"""

import distrax
import jax
import jax.numpy as jnp
import numpy as np
import optax


class Learner:
    def __init__(self, env, params, network, s):
        self.env, self.params, self.network, self.s = env, params, network, s
        self.optimiser = optax.chain(
            optax.clip_by_global_norm(s.max_gradient_norm), optax.adam(s.learning_rate)
        )
        self.play = jax.jit(jax.vmap(self.play_one, (None, 0, 0)))
        self.learn = jax.jit(self.learn_from)

    def play_one(self, weights, carry, key):
        def step(carry, key):
            seen, state, memory = carry
            for_action, for_env = jax.random.split(key)
            memory, logits, value = self.network.step(weights, memory, seen)
            action, log_prob = distrax.Categorical(logits).sample_and_log_prob(seed=for_action)
            after, state, reward, terminated, truncated, info = self.env.step(
                for_env, state, action, self.params
            )
            beyond = self.network.step(weights, memory, info["final_observation"])[2]
            reward += self.s.discount * beyond * (truncated & ~terminated)
            done = terminated | truncated
            row = {"seen": seen, "action": action, "log_prob": log_prob, "value": value}
            return (after, state, memory * ~done), row | {"reward": reward, "done": done}

        end, rows = jax.lax.scan(step, carry, jax.random.split(key, self.s.rollout))
        return end, rows | {"memory": carry[2]}, self.network.step(weights, end[2], end[0])[2]

    def with_targets(self, rows, following):
        rows = jax.device_get(rows)
        target, later = np.zeros_like(rows["value"]), np.asarray(following)
        for t in reversed(range(self.s.rollout)):
            target[:, t] = rows["reward"][:, t] + self.s.discount * later * ~rows["done"][:, t]
            later = self.s.gae_lambda * target[:, t] + (1 - self.s.gae_lambda) * rows["value"][:, t]
        advantage = target - rows["value"]
        advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-6)
        return rows | {"target": target, "advantage": advantage}

    def loss_of_one(self, weights, rows):
        def step(memory, now):
            memory, logits, value = self.network.step(weights, memory, now[0])
            return memory * ~now[1], (logits, value)

        logits, value = jax.lax.scan(step, rows["memory"], (rows["seen"], rows["done"]))[1]
        policy, clip, advantage = distrax.Categorical(logits), self.s.clip, rows["advantage"]
        ratio = jnp.exp(policy.log_prob(rows["action"]) - rows["log_prob"])
        gain = jnp.minimum(ratio * advantage, advantage + clip * jnp.abs(advantage))
        near = rows["value"] + (value - rows["value"]).clip(-clip, clip)
        error = jnp.maximum((value - rows["target"]) ** 2, (near - rows["target"]) ** 2) / 2
        return self.s.value_weight * error - gain - self.s.entropy * policy.entropy()

    def learn_from(self, weights, optimiser_state, rows):
        losses = jax.vmap(self.loss_of_one, (None, 0))
        gradient = jax.grad(lambda weights: losses(weights, rows).mean())(weights)
        change, optimiser_state = self.optimiser.update(gradient, optimiser_state)
        return optax.apply_updates(weights, change), optimiser_state


def recurrent_ppo(key, env, params, network, settings):
    learner = Learner(env, params, network, settings)
    random = np.random.default_rng(int(jax.random.bits(key)))
    weights = network.init(jax.random.fold_in(key, 1))
    optimiser_state = learner.optimiser.init(weights)
    keys = jax.random.split(jax.random.fold_in(key, 2), (1 + settings.updates, settings.envs))
    carry = *jax.vmap(env.reset, (0, None))(keys[0], params), network.empty_memory(settings.envs)
    for update in range(settings.updates):
        carry, rows, following = learner.play(weights, carry, keys[1 + update])
        rows = learner.with_targets(rows, following)
        for _ in range(settings.epochs):
            for chosen in np.split(random.permutation(settings.envs), settings.minibatches):
                batch = {name: x[chosen] for name, x in rows.items()}
                weights, optimiser_state = learner.learn(weights, optimiser_state, batch)
    return jax.device_get(weights)
