# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Exercises 16: a world model
#
# You will write the two gradient tricks that train the model, and the two sums that train an actor
# inside it. Then your actor learns the maze without ever entering it.
#
# Run the cells in order. Put your code in place of each `raise NotImplementedError`, and run its
# cell again: the check under it tells you how it went. Each hint gives away more than the last. An
# answer that takes JAX arrays has to work under `jit` too, unless its exercise says otherwise.

# %%
import jax
import jax.numpy as jnp
from jax import Array
from jax.lax import stop_gradient

from memlab.checks import check, ready

jnp.set_printoptions(precision=3, suppress=True)

# %% [markdown]
# ## 16.1 A sample with a gradient
#
# *Difficulty 2 of 3, about 15 minutes.*
#
# `logits` and `noise` are both `[classes]`. The noise is Gumbel noise, so the result is a draw
# from the softmax. Return a vector that is 1 at the largest entry of `logits + noise`, and 0
# elsewhere. Its *gradient* must be that of `softmax(logits)`. The check tests both.
#
# <details><summary>Hint 1</summary>
#
# `stop_gradient(x)` has the value of `x`, and no gradient.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# What are the value and the gradient of `p - stop_gradient(p)`?
#
# </details>


# %%
def one_hot_sample(logits: Array, noise: Array) -> Array:
    # BEGIN SOLUTION
    chances = jax.nn.softmax(logits)
    return jax.nn.one_hot((logits + noise).argmax(), len(logits)) + chances - stop_gradient(chances)
    # END SOLUTION


check("one_hot_sample", one_hot_sample)

# %% [markdown] tags=["solution"]
# **Why this is right.** The last two terms cancel in value, and only the first of them has a
# gradient. That gradient is biased, since the rest of the network saw the draw and not the
# probabilities. But it is far less noisy than the policy gradient of chapter 2, which is the
# unbiased way through a draw.

# %% [markdown]
# ## 16.2 KL balancing
#
# *Difficulty 2 of 3, about 20 minutes.*
#
# `posterior` and `prior` are logits, `[latents, classes]`. With `q` and `p` their softmaxes,
# return `q * (log q - log p)`, summed over both axes. The prior must get `balance` times
# its usual gradient, and the posterior `1 - balance` times its own.
#
# <details><summary>Hint 1</summary>
#
# Write the plain KL first, with `jax.nn.log_softmax`.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Call it twice, with `stop_gradient` on a different argument each time, and mix the two.
#
# </details>


# %%
def balanced_kl(posterior: Array, prior: Array, balance: float) -> Array:
    # BEGIN SOLUTION
    def kl(q: Array, p: Array) -> Array:
        return (jax.nn.softmax(q) * (jax.nn.log_softmax(q) - jax.nn.log_softmax(p))).sum()

    moves_prior = kl(stop_gradient(posterior), prior)
    return balance * moves_prior + (1 - balance) * kl(posterior, stop_gradient(prior))
    # END SOLUTION


check("balanced_kl", balanced_kl)

# %% [markdown] tags=["solution"]
# **Why this is right.** The two calls have the same value, so their mix does too. No plot of the
# loss can show whether balancing is right, which is why the check looks at the gradient.

# %% [markdown]
# ## 16.3 λ-returns
#
# *Difficulty 2 of 3, about 15 minutes.*
#
# `reward`, `discount` and `next_value` are `[horizon, ...]`, and `mix` is λ. Return every step's
#
# $$G^\lambda_t = r_t + \gamma_t \big((1 - \lambda)\, V_{t+1} + \lambda\, G^\lambda_{t+1}\big),$$
#
# where $\gamma_t$ is `discount[t]`, $\lambda$ is `mix` and $V_{t+1}$ is `next_value[t]`. For the
# last step, use that same value in place of $G^\lambda_{t+1}$.
#
# <details><summary>Hint 1</summary>
#
# Work backwards, as in exercise 3.1. `jax.lax.scan` has `reverse=True`.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# The carry is $G^\lambda_{t+1}$. What does it start as?
#
# </details>


# %%
def lambda_returns(reward: Array, discount: Array, next_value: Array, mix: float) -> Array:
    # BEGIN SOLUTION
    def back(later: Array, now: tuple) -> tuple[Array, Array]:
        reward, discount, value = now
        total = reward + discount * ((1 - mix) * value + mix * later)
        return total, total

    return jax.lax.scan(back, next_value[-1], (reward, discount, next_value), reverse=True)[1]
    # END SOLUTION


check("lambda_returns", lambda_returns)

# %% [markdown] tags=["solution"]
# **Why this is right.** The dream stops at the horizon, but the episode does not, so the critic
# stands in for the rest. It is the truncation of chapter 4 again. Subtract each step's value from
# its $G^\lambda$, and you have GAE.

# %% [markdown]
# ## 16.4 How much does a dreamed step count?
#
# *Difficulty 1 of 3, about 10 minutes.*
#
# A dream runs on after its episode has ended. `discount`, `[horizon, starts]`, is γ times the
# chance that the episode outlives each step. `alive`, `[starts]`, is false for a dream that starts
# from a real episode's last state. Return each step's weight, `[horizon, starts]`: the product of
# the discounts *before* it, or 0 if its start is not alive.
#
# <details><summary>Hint 1</summary>
#
# The first step of a live dream has a weight of 1, and the last row of `discount` is never used.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Put `alive` on top of the other rows, and take a running product down the first axis.
#
# </details>


# %%
def step_weights(alive: Array, discount: Array) -> Array:
    # BEGIN SOLUTION
    return jnp.cumprod(jnp.vstack([alive, discount[:-1]]), axis=0)
    # END SOLUTION


check("step_weights", step_weights)

# %% [markdown] tags=["solution"]
# **Why this is right.** In the maze, the step that earns the reward is the one that ends the
# episode. Weighted by its own discount it would count for nothing, and the actor would never learn
# which way to turn.

# %% [markdown]
# ## Experiment: learn the maze without entering it
#
# This takes the shipped world model, throws away its actor, and trains a new one with your last
# two answers. It has no critic, so the values are 0 and λ is 1. Every dream starts from a maze's
# opening, and lasts 12 steps. Then the new actor plays the *real* maze.

# %%
import optax

from memlab import studies
from memlab.evaluation import evaluate
from memlab.world_model import make_loop
from memlab.world_model.dreamer import dream

stored = studies.agent("world-model")
loop, weights = make_loop(stored.settings), stored.weights["agent"]
dreamer, maze, adam = loop.dreamer, loop.env, optax.adam(3e-3)
keys = jax.random.split(jax.random.key(0), 300)
openings, _ = jax.vmap(maze.reset)(keys[:64])
starts = dreamer.act(weights, dreamer.start_acting(64), openings, keys[0]).belief


def loss(actor, key, horizon):
    def logits(features):
        return dreamer.actor.apply(actor, features)

    features, action, reward, goes_on = stop_gradient(
        dream(dreamer.model, weights["model"], logits, starts, key, horizon)
    )
    returns = lambda_returns(reward, 0.9 * goes_on, jnp.zeros_like(reward), 1.0)
    weight = step_weights(jnp.ones(64, bool), 0.9 * goes_on)
    log_prob = (jax.nn.log_softmax(logits(features[:-1])) * jax.nn.one_hot(action, 3)).sum(axis=-1)
    return -(weight * log_prob * (returns - returns.mean(axis=1, keepdims=True))).mean()


def real_return(horizon):
    def update(learner, key):
        actor, adam_state = learner
        change, adam_state = adam.update(jax.grad(loss)(actor, key, horizon), adam_state)
        return (optax.apply_updates(actor, change), adam_state), None

    actor = dreamer.actor.init(keys[0], starts.features)
    (actor, _), _ = jax.lax.scan(update, (actor, adam.init(actor)), keys)
    policy = dreamer.policy(weights | {"actor": actor})
    return evaluate(maze, maze.default_params, policy, keys[1]).mean_return


if ready(lambda_returns=lambda_returns, step_weights=step_weights):
    print(f"Your final return: {real_return(horizon=12):.2f}, after no real steps at all")

# %%
from memlab import book

book.predict(
    "We train another actor, on dreams of only 3 steps. What is its return in the real maze?",
    ["Still about 1", "About 0.75", "About 0.5, or less"],
)

# %%
if ready(lambda_returns=lambda_returns, step_weights=step_weights):
    print(f"With dreams of 3 steps: {real_return(horizon=3):.2f}")

# %% [markdown] tags=["solution"]
# **What happens.** The first actor solves the real maze, from dreams alone. The second gets 0.5 or
# less. The reward comes on the fourth step at the soonest, so with 3 steps and no critic, no dream
# holds a real reward. The actor then learns only from the model's small errors, and may never turn
# at all. With a critic, and dreams that start all along the corridor, a short dream can be enough.
