# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Exercises 6: learning to learn
#
# You will write by hand what RL² has to discover, and then design a memory for it to learn with.
#
# Run the cells in order. Put your code in place of each `raise NotImplementedError`, and run its
# cell again: the check under it tells you how it went. Each hint gives away more than the last.
# An answer that takes JAX arrays has to work under `jit` too, unless its exercise says otherwise.

# %%
import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from memlab.agents import Agent, Memory
from memlab.checks import check, ready
from memlab.envs import InContextSequence
from memlab.ppo import Hyperparameters, Trainer

jnp.set_printoptions(precision=3, suppress=True)

# %% [markdown]
# ## 6.1 Where am I?
#
# *Difficulty 1 of 3, about 10 minutes.*
#
# All three arrays are `[envs]`. Given the pointer from the step before and two parts of the new
# observation, return the position that the agent is at now. `last_reward` is +1, -1, or 0 on an
# episode's first step, when the pointer is 0. `trial_ended` is 1.0 or 0.0. A pointer is used as
# an index, so return integers.
#
# <details><summary>Hint 1</summary>
#
# Think of four cases: a first step, a right symbol, a wrong one, and a right *last* symbol.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# The end of a trial overrides everything else.
#
# </details>


# %%
def next_pointer(pointer: Array, last_reward: Array, trial_ended: Array) -> Array:
    # BEGIN SOLUTION
    return jnp.where(trial_ended > 0, 0, pointer + (last_reward > 0))
    # END SOLUTION


check("next_pointer", next_pointer)

# %% [markdown] tags=["solution"]
# **Why this is right.** The reward alone is not enough, because a perfect trial ends on a reward
# of +1. That is why the observation has a flag for it.

# %% [markdown]
# ## 6.2 The ideal policy
#
# *Difficulty 1 of 3, about 10 minutes.*
#
# `was_right` and `was_wrong` are boolean, `[symbols]`, and say what has happened at this position
# so far. Return probabilities with which the ideal learner could choose. There is more than one
# right answer.
#
# <details><summary>Hint 1</summary>
#
# If any symbol was right, nothing else matters.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Choose a mask of the symbols that are worth trying, and divide it by its sum.
#
# </details>


# %%
def ideal_policy(was_right: Array, was_wrong: Array) -> Array:
    # BEGIN SOLUTION
    worth_trying = jnp.where(was_right.any(), was_right, ~was_wrong)
    return worth_trying / worth_trying.sum()
    # END SOLUTION


check("ideal_policy", ideal_policy)

# %% [markdown] tags=["solution"]
# **Why this is right.** The symbols that are left are equally likely, so any way of choosing
# among them is as good. This small table is all that the slots agent's network has to learn when
# it is alone.

# %% [markdown]
# ## 6.3 Challenge: a memory of your own
#
# *Difficulty 3 of 3, about 40 minutes.*
#
# Write a memory that the trainer can use. `initial_state(envs)` returns arrays with a row for
# each environment. `step(state, inputs)` takes `inputs` of shape `[envs, n]`, and returns the new
# state, of the same shape and type as the old, and features `[envs, m]`. You may make Flax layers
# inside `step`.
#
# The check asks only that it can be trained, and that it remembers for three steps: at any point
# in an episode, across the end of a trial too, an input must still make a clear difference to the
# features three steps later. The cell after it tells you how good it is.
#
# <details><summary>Hint 1</summary>
#
# The chapter's fading sum blurs the order of events. What would keep the order exactly?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# One idea with no weights at all: keep the last 16 observations in a row. The state's shape must
# be known in advance, and an observation here has 6 numbers.
#
# </details>
#
# <details><summary>Hint 3</summary>
#
# For that, drop the state's oldest 6 columns, and use `jnp.concatenate` to put the new
# observation in front.
#
# </details>


# %%
class MyMemory(Memory):
    def initial_state(self, envs: int) -> Array:
        # BEGIN SOLUTION
        return jnp.zeros((envs, 16 * 6))
        # END SOLUTION

    @nn.compact
    def step(self, state: Array, inputs: Array) -> tuple[Array, Array]:
        # BEGIN SOLUTION
        state = jnp.concatenate([inputs, state[:, :-6]], axis=-1)
        return state, state
        # END SOLUTION


check("MyMemory", MyMemory)

# %% [markdown] tags=["solution"]
# **Why this is right.** Nothing is lost for 16 steps, and no gradient has to travel through time.
# The price is that the same fact appears in a different column at every step, so the network has
# to learn each case apart. Slots avoid that by filing facts under their position.

# %% [markdown]
# ## Experiment: how good is it?
#
# The cell trains your memory on three seeds. Random guessing has a return of -2, and the ideal
# learner about 3.4. Afterwards, change one thing in your memory, and guess again. A difference
# smaller than the spread of the seeds is not yet a finding.

# %%
from memlab import book

book.predict(
    "What return will your memory reach?",
    ["Less than 0", "Between 0 and 1.5", "Between 1.5 and 3", "More than 3"],
)

# %%
if ready(MyMemory=MyMemory):
    env = InContextSequence(advisers=0)
    trainer = Trainer(env, Agent(MyMemory(), actions=3), envs=64, epochs=2, minibatches=4)
    hyper = Hyperparameters(learning_rate=0.01, anneal_updates=200, entropy=0.03, discount=0.6)

    def final_return(key: Array) -> Array:
        return trainer.train(key, env.default_params, hyper, 200)[1]["mean_return"][-20:].mean()

    returns = jax.lax.map(final_return, jax.random.split(jax.random.key(0), 3))
    print("return on three seeds:", returns.round(2))

# %% [markdown] tags=["solution"]
# **What happens.** The window of 16 observations ends between 1.5 and 3. It gets most of the way,
# because four trials usually fit in 16 steps. It would be lost in a longer life, where one trial
# alone can fill it.

# %% tags=["solution", "remove-cell"]
assert 1.5 < returns.mean() < 3
