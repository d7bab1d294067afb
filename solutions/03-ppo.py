# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Exercises 3: advantages and PPO
#
# You will write every piece of PPO's loss. Save this notebook when you finish: the next one
# trains an agent with them.
#
# Run the cells in order. Put your code in place of each `raise NotImplementedError`, and run its
# cell again: the check under it tells you how it went. Each hint gives away more than the last.
# An answer that takes JAX arrays has to work under `jit` too, unless its exercise says otherwise.

# %%
import jax
import jax.numpy as jnp
from jax import Array

from memlab.checks import check

# %% [markdown]
# ## 3.1 Generalised advantages
#
# *Difficulty 2 of 3, about 20 minutes.*
#
# The four arrays share one shape: `[time]`, or `[time, envs]`. `next_value` is the value of what
# each step led to, and is *already* 0 after a termination. `last` is true on an episode's last
# step. Return the advantages. Count those after the end of the array as 0. Work from the
# equation, and don't look back at the chapter's code.
#
# <details><summary>Hint 1</summary>
#
# Compute all the errors $\delta$ at once, with no loop. They do not need `last`.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Then it is exercise 2.2, with the errors for rewards and $\gamma \lambda$ for the discount.
# Start the carry at `jnp.zeros_like(reward[0])`.
#
# </details>


# %%
def gae(
    reward: Array, value: Array, next_value: Array, last: Array, discount: float, gae_lambda: float
) -> Array:
    # BEGIN SOLUTION
    errors = reward + discount * next_value - value

    def step(later: Array, now: tuple[Array, Array]) -> tuple[Array, Array]:
        error, last = now
        advantage = error + discount * gae_lambda * later * ~last
        return advantage, advantage

    return jax.lax.scan(step, jnp.zeros_like(reward[0]), (errors, last), reverse=True)[1]
    # END SOLUTION


check("gae", gae)

# %% [markdown] tags=["solution"]
# **Why this is right.** `last` only stops the sum. Whether the episode had a future is a separate
# question, which `next_value` has answered: an episode cut off by a time limit keeps its value.

# %% [markdown]
# ## 3.2 The clipped loss
#
# *Difficulty 2 of 3, about 15 minutes.*
#
# Given the log probabilities of the recorded actions under the new and the old policy, return
# PPO's policy loss: minus the mean of the clipped objective. The advantages need no normalising
# here.
#
# <details><summary>Hint 1</summary>
#
# A ratio of probabilities is the exponential of a difference of log probabilities.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Form both products first. Take `jnp.minimum` of the *products*, and the mean last.
#
# </details>


# %%
def clipped_loss(log_prob: Array, old_log_prob: Array, advantage: Array, clip: float) -> Array:
    # BEGIN SOLUTION
    ratio = jnp.exp(log_prob - old_log_prob)
    clipped = jnp.clip(ratio, 1 - clip, 1 + clip)
    return -jnp.minimum(ratio * advantage, clipped * advantage).mean()
    # END SOLUTION


check("clipped_loss", clipped_loss)

# %% [markdown] tags=["solution"]
# **Why this is right.** The minimum comes after multiplying, because a negative advantage turns
# the order round. So the clip bites only when the ratio has moved the way that the advantage
# wanted.

# %% [markdown]
# ## 3.3 Entropy
#
# *Difficulty 1 of 3, about 10 minutes.*
#
# `logits` is `[steps, actions]`. Return the mean over the steps of the policy's entropy, in nats.
# It must stay finite for a policy that is all but certain.
#
# <details><summary>Hint 1</summary>
#
# Entropy is $-\sum_a \pi(a) \log \pi(a)$.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# A tiny probability rounds to 0, and its log is infinite. `jax.nn.log_softmax` stays finite.
#
# </details>


# %%
def entropy_of(logits: Array) -> Array:
    # BEGIN SOLUTION
    logs = jax.nn.log_softmax(logits)
    return -(jnp.exp(logs) * logs).sum(axis=-1).mean()
    # END SOLUTION


check("entropy_of", entropy_of)

# %% [markdown] tags=["solution"]
# **Why this is right.** With a finite log, a probability of 0 contributes 0, as it should. One
# NaN in a loss would spread to every weight.

# %% [markdown]
# ## 3.4 Bug hunt: the critic that learns only an average
#
# *Difficulty 2 of 3, about 15 minutes.*
#
# The cell below fits a tiny critic to targets that it could match exactly. It runs, and its loss
# falls. But look at the explained variance, which is 1 for a perfect fit and 0 for one no better
# than a constant. Find the fault, and then write `critic_loss`: half the mean squared error, for
# a `prediction` of shape `[steps, 1]`, as a dense layer gives it, and a `target` of shape
# `[steps]`.
#
# <details><summary>Hint 1</summary>
#
# Print the shape of every intermediate value in `suspect_loss`.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# What shape does NumPy give to `(64, 1)` minus `(64,)`?
#
# </details>


# %%
def suspect_loss(prediction: Array, target: Array) -> Array:
    return 0.5 * jnp.mean((prediction - target) ** 2)


def fit(loss_of) -> None:
    states = jnp.linspace(-1, 1, 64)[:, None]
    target = 3 * states[:, 0] + 5

    def predict(weights: Array) -> Array:
        return weights[0] * states + weights[1]

    weights = jnp.zeros(2)
    for update in range(21):
        loss, gradient = jax.value_and_grad(lambda w: loss_of(predict(w), target))(weights)
        if update % 5 == 0:
            explained = 1 - (target - predict(weights)[:, 0]).var() / target.var()
            print(f"update {update:2}: loss {loss:5.2f}, explained variance {explained:.2f}")
        weights -= 0.5 * gradient


fit(suspect_loss)


# %%
def critic_loss(prediction: Array, target: Array) -> Array:
    # BEGIN SOLUTION
    return 0.5 * jnp.mean((prediction[:, 0] - target) ** 2)
    # END SOLUTION


check("critic_loss", critic_loss)

# %% [markdown] tags=["solution"]
# **Why this is right.** The suspect compared every prediction with every target, and the best
# answer to that is the targets' mean. `fit(critic_loss)` takes the explained variance to 1.
# With such a critic PPO often still learns, only more noisily and more short-sightedly. That is
# what makes the fault hard to see.

# %% [markdown]
# ## Experiment: too large a step
#
# In the lab below, move the learning rate to 0.3, which is far too high. Watch the entropy, the KL
# and the return. Then see whether a clip of 0.01 rescues it.

# %%
from memlab import book

book.predict(
    "The first update's KL will be huge. What does the KL do in the later updates?",
    ["It stays about as large", "It returns to its usual size", "It falls to almost exactly 0"],
)

# %%
from memlab.widgets import PPOLab

PPOLab()

# %% [markdown] tags=["solution"]
# **What happens.** The KL falls to almost exactly 0. The first update takes nearly all the entropy,
# so the policy always pushes one way, and the return falls to about 9. A policy that is certain
# has almost no gradient, and stops moving. So a small KL is not always good news. A clip of 0.01
# does not rescue it: it removes the gradient of ratios that have already left the range, and
# cannot shorten the step that took them out.
