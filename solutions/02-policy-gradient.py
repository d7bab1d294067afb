# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Exercises 2: the policy gradient
#
# You will compute returns, and write a loss whose gradient is the policy gradient.
#
# Run the cells in order. Put your code in place of each `raise NotImplementedError`, and run its
# cell again: the check under it tells you how it went. Each hint gives away more than the last.
# An answer that takes JAX arrays has to work under `jit` too, unless its exercise says otherwise.

# %%
import jax
import jax.numpy as jnp
from jax import Array

from memlab.checks import check, ready

# %% [markdown]
# ## 2.1 Expected reward
#
# *Difficulty 1 of 3, about 5 minutes.*
#
# A bandit's policy is the softmax of `logits`, and lever `a` pays `means[a]` on average. Return
# the policy's expected reward.
#
# <details><summary>Hint 1</summary>
#
# `jax.nn.softmax` turns logits into probabilities.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# An expectation is a sum of outcomes, each times its probability.
#
# </details>


# %%
def expected_reward(logits: Array, means: Array) -> Array:
    # BEGIN SOLUTION
    return jax.nn.softmax(logits) @ means
    # END SOLUTION


check("expected_reward", expected_reward)

# %% [markdown] tags=["solution"]
# **Why this is right.** It is the definition of $J$. An agent cannot compute it, since it does
# not know the means, but we can use its gradient as the truth.

# %% [markdown]
# ## 2.2 Returns
#
# *Difficulty 2 of 3, about 15 minutes.*
#
# `reward` is `[time]`, and may hold several episodes end to end. `last` is true on each episode's
# last step. Return the discounted return from every step. No reward may leak from one episode
# into the one before. Count anything after the end of the array as 0.
#
# <details><summary>Hint 1</summary>
#
# Work backwards: `jax.lax.scan` takes `reverse=True`, and can walk along a tuple of arrays.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# The carry is the next step's return. On a last step, use 0 in its place, but keep the step's own
# reward.
#
# </details>


# %%
def discounted_returns(reward: Array, last: Array, discount: float) -> Array:
    # BEGIN SOLUTION
    def step(later: Array, now: tuple[Array, Array]) -> tuple[Array, Array]:
        reward, last = now
        total = reward + discount * jnp.where(last, 0.0, later)
        return total, total

    return jax.lax.scan(step, 0.0, (reward, last), reverse=True)[1]
    # END SOLUTION


check("discounted_returns", discounted_returns)

# %% [markdown] tags=["solution"]
# **Why this is right.** It is $G_t = r_t + \gamma G_{t+1}$, with the second term dropped where
# step $t + 1$ belongs to another episode.

# %% [markdown]
# ## 2.3 The REINFORCE loss
#
# *Difficulty 2 of 3, about 15 minutes.*
#
# `logits` is `[steps, actions]`, `actions` and `returns` are `[steps]`, and `baseline` is a
# number. Return the chapter's loss, a mean over the steps, with the return less the baseline in
# place of the reward. Going *down* its gradient must follow the policy gradient.
#
# <details><summary>Hint 1</summary>
#
# The gradient that you want is the mean of $(G - B) \nabla \log \pi(a)$. Drop the $\nabla$, and
# mind the sign.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# `jax.nn.log_softmax(logits)[jnp.arange(len(actions)), actions]` picks each step's $\log \pi(a)$.
#
# </details>


# %%
def reinforce_loss(logits: Array, actions: Array, returns: Array, baseline: float) -> Array:
    # BEGIN SOLUTION
    log_prob = jax.nn.log_softmax(logits)[jnp.arange(len(actions)), actions]
    return -jnp.mean((returns - baseline) * log_prob)
    # END SOLUTION


check("reinforce_loss", reinforce_loss)

# %% [markdown] tags=["solution"]
# **Why this is right.** The returns are constants here, so differentiating touches only the log
# probabilities. The loss's own value means nothing: only its gradient does.

# %% [markdown]
# ## Experiment: a baseline
#
# The cell estimates the gradient from batches of 20 pulls, with your loss, for levers that pay
# 11, 12 and 11.5. It tries baselines of 0, 11.5 and 30. Afterwards, add others to the list.

# %%
from memlab import book

book.predict(
    "A baseline of 11.5, in place of 0, divides the spread of the estimates by about how much?",
    ["By about 2", "By about 10", "By about 40"],
)

# %%
if ready(expected_reward=expected_reward, reinforce_loss=reinforce_loss):
    logits, means = jnp.zeros(3), jnp.array([11.0, 12.0, 11.5])
    pulls = jax.random.categorical(jax.random.key(0), logits, shape=(20_000, 20))

    def estimate(actions: Array, baseline: float) -> Array:
        def loss(logits: Array) -> Array:
            return reinforce_loss(jnp.tile(logits, (20, 1)), actions, means[actions], baseline)

        return -jax.grad(loss)(logits)[1]

    print(f"the truth, for the best lever: {jax.grad(expected_reward)(logits, means)[1]:.2f}")
    for baseline in (0.0, 11.5, 30.0):
        found = jax.vmap(estimate, (0, None))(pulls, baseline)
        mean = f"{found.mean():.2f} ± {2 * found.std() / len(found) ** 0.5:.2f}"  # about 95%
        print(f"baseline {baseline:4}: mean {mean}, spread {found.std():.2f}")

# %% [markdown] tags=["solution"]
# **What happens.** The mean stays at the truth, up to sampling error. The baseline of 11.5
# divides the spread by about 40, which is worth 1,600 times as many pulls. The spread is smallest
# near the mean reward, and a baseline that is far too high is worse than none.
