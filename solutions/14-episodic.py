# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Exercises 14: episodic memory
#
# You will write the dictionary's lookup and the gate, train an agent with them, and write the
# analysis and the ideal player that it is judged by.
#
# Run the cells in order. Put your code in place of each `raise NotImplementedError`, and run its
# cell again: the check under it tells you how it went. Each hint gives away more than the last. An
# answer that takes JAX arrays has to work under `jit` too, unless its exercise says otherwise.

# %%
import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from memlab.checks import check, ready

jnp.set_printoptions(precision=3, suppress=True)

# %% [markdown]
# ## 14.1 Recall
#
# *Difficulty 2 of 3, about 15 minutes.*
#
# One environment's dictionary has `keys`, `[capacity, bits]`, and `values`, `[capacity, size]`.
# Only the first `written` rows are real, and there is at least one. Return the value whose key is
# nearest to `query`, by Euclidean distance.
#
# <details><summary>Hint 1</summary>
#
# Under `jit`, `written` is traced, so you cannot slice with it. Compute every row's distance.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Make the distance of an unwritten row infinite. `jnp.arange(len(keys)) < written` marks the
# others.
#
# </details>


# %%
def nearest_value(keys: Array, values: Array, written: Array, query: Array) -> Array:
    # BEGIN SOLUTION
    distance = jnp.square(keys - query).sum(axis=1)
    return values[jnp.where(jnp.arange(len(keys)) < written, distance, jnp.inf).argmin()]
    # END SOLUTION


check("nearest_value", nearest_value)

# %% [markdown] tags=["solution"]
# **Why this is right.** The square root would not change which row is nearest, so it is left out.
# The mask matters more than it seems: the rows past `written` may hold the last episode's
# memories, or zeros, and zero is fairly near to everything.

# %% [markdown]
# ## 14.2 Reinstate
#
# *Difficulty 1 of 3, about 10 minutes.*
#
# `logits` has four rows, each as long as `cell`. In order, they are for the forget gate, the
# admit gate, the candidate $\tilde c$ and the reinstatement gate. A gate is the sigmoid of its row,
# and the candidate is the tanh of its own. Return the next cell state,
#
# $$g_{\text{forget}} \, c + g_{\text{admit}} \, \tilde c +
# g_{\text{reinstate}} \tanh(c_{\text{old}}),$$
#
# where $c_{\text{old}}$ is `recalled`.
#
# <details><summary>Hint 1</summary>
#
# `forget, admit, new, reinstate = logits` unpacks the rows.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# The sigmoid is `jax.nn.sigmoid`, and every product is taken unit by unit.
#
# </details>


# %%
def reinstated_cell(cell: Array, recalled: Array, logits: Array) -> Array:
    # BEGIN SOLUTION
    forget, admit, new, reinstate = logits
    kept = jax.nn.sigmoid(forget) * cell + jax.nn.sigmoid(admit) * jnp.tanh(new)
    return kept + jax.nn.sigmoid(reinstate) * jnp.tanh(recalled)
    # END SOLUTION


check("reinstated_cell", reinstated_cell)

# %% [markdown] tags=["solution"]
# **Why this is right.** The recalled state enters just as new content does: squashed, then gated.
# A cell state has no bound, so without the tanh a memory that is recalled, stored and recalled
# again could grow each time.

# %% [markdown]
# ## 14.3 Stay probabilities
#
# *Difficulty 2 of 3, about 15 minutes.*
#
# For one episode with no cues, you have each trial's `action`, whether its transition was
# `common`, and whether it was `paid`. Return a 2 × 2 table of how often the *next* trial repeats
# the action. Its rows are paid and unpaid, and its columns common and rare. Use NumPy: this need
# not work under `jit`, and all four kinds of trial will occur.
#
# <details><summary>Hint 1</summary>
#
# With 100 trials there are 99 pairs. `action[1:] == action[:-1]` says which of them stay.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Sort each pair by what happened in its earlier trial, so drop the last entry of `common` and of
# `paid`.
#
# </details>


# %%
def stay_table(action: np.ndarray, common: np.ndarray, paid: np.ndarray) -> np.ndarray:
    # BEGIN SOLUTION
    stayed, common, paid = action[1:] == action[:-1], common[:-1], paid[:-1]
    return np.array([[stayed[p & c].mean() for c in (common, ~common)] for p in (paid, ~paid)])
    # END SOLUTION


check("stay_table", stay_table)

# %% [markdown] tags=["solution"]
# **Why this is right.** The question is what an outcome *causes*, so each pair is sorted by its
# earlier trial. The later trial's reward comes after the choice, and cannot have caused it.

# %% [markdown]
# ## 14.4 The ideal belief
#
# *Difficulty 2 of 3, about 15 minutes.*
#
# `belief` is the probability that state 0 is the good one (the chapter's example used state 1).
# You reach `state`, 0 or 1, and are `paid` or not. The good state pays with probability 0.9, and
# the other with 0.1. Then, before the next trial, the two swap with probability `swap_prob`.
# Return the belief for that next trial.
#
# <details><summary>Hint 1</summary>
#
# First Bayes' rule. If state 0 is good, how likely is what you saw? And if state 1 is?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Those two chances are 0.9 and 0.1, in one order or the other. `(state == 0) == paid` says which.
#
# </details>
#
# <details><summary>Hint 3</summary>
#
# State 0 is good next time if it is good now and there is no swap, or if it is not and there is
# one.
#
# </details>


# %%
def next_belief(belief: Array, state: Array, paid: Array, swap_prob: Array) -> Array:
    # BEGIN SOLUTION
    likelihood = jnp.where((state == 0) == paid, 0.9, 0.1)
    belief = belief * likelihood / (belief * likelihood + (1 - belief) * (1 - likelihood))
    return belief * (1 - swap_prob) + (1 - belief) * swap_prob
    # END SOLUTION


check("next_belief", next_belief)

# %% [markdown] tags=["solution"]
# **Why this is right.** The action is not an argument. Once you know which state you reached, how
# you got there says nothing about which is good. That is the whole difference from a model-free
# learner, which credits the action.

# %% [markdown]
# ## Experiment: your memory, trained
#
# This builds a `Memory` from your first two answers, and trains it with advantage actor-critic,
# which takes about half a minute. Compare its rewards with the chapter's.

# %%
from memlab.agents import Agent, Memory
from memlab.episodic import analysis
from memlab.episodic.task import CONTEXT_BITS, Seen, TwoStep
from memlab.evaluation import agent_policy
from memlab.ppo import Hyperparameters, Trainer

SIZE, env = 16, TwoStep()


class MyEpisodicLSTM(Memory):
    wrong_key: bool = False  # for the second experiment

    def initial_state(self, envs):
        zeros = jnp.zeros((envs, SIZE))
        keys, values = (jnp.zeros((envs, env.trials, n)) for n in (CONTEXT_BITS, SIZE))
        return zeros, zeros, keys, values, jnp.zeros(envs, int)

    @nn.compact
    def step(self, state, inputs):
        hidden, cell, keys, values, written = state
        seen, row = Seen.from_vector(inputs), (jnp.arange(len(inputs)), written)
        logits = nn.Dense(5 * SIZE)(jnp.hstack([inputs, hidden])).reshape(-1, 5, SIZE)
        update = jax.vmap(reinstated_cell)
        keys = keys.at[row].set(seen.context if self.wrong_key else seen.last_context)
        values = values.at[row].set(update(cell, 0 * cell, logits[:, :4]))
        recalled = jax.vmap(nearest_value)(keys, values, written + 1, seen.context)
        cell = update(cell, recalled, logits[:, :4])
        hidden = jax.nn.sigmoid(logits[:, 4]) * jnp.tanh(cell)
        return (hidden, cell, keys, values, written + 1), hidden


def train_and_play(memory):
    agent = Agent(memory, actions=2, heads=(32,))
    trainer = Trainer(env, agent, envs=16, rollout=100, epochs=1, minibatches=1)
    hyper = Hyperparameters(learning_rate=0.02, anneal_updates=300, entropy=0.03, discount=0.5)
    state, _ = trainer.train(jax.random.key(0), env.default_params, hyper, updates=300)
    policy = agent_policy(agent, state.weights)
    return analysis.play(env, env.default_params, policy, jax.random.key(1), episodes=256)


if ready(nearest_value=nearest_value, reinstated_cell=reinstated_cell):
    trials = train_and_play(MyEpisodicLSTM())
    uncued, cued = analysis.by_cue(trials, trials.reward)
    print(f"Your final reward: {cued:.2f} on cued trials, and {uncued:.2f} on the others")
    if ready(stay_table=stay_table):
        early = [
            np.asarray(x[:50].T).ravel() for x in (trials.action, trials.common, trials.reward)
        ]
        print("Its stay probabilities in the first half:")
        print(stay_table(early[0], early[1], early[2] > 0))

# %% [markdown] tags=["solution"]
# **What happens.** Cued trials earn about 0.75, and the table is high on its diagonal, as a
# model-based player's is.

# %% [markdown]
# ## Experiment: the wrong key
#
# Now train it again with a bug. It writes `seen.context` as the key, in place of
# `seen.last_context`, so each outcome is filed under the *next* trial's context.

# %%
from memlab import book

book.predict(
    "What do cued trials earn with the wrong key?",
    ["As much as before", "Less, but more than chance", "The same as chance", "Less than chance"],
)

# %%
if ready(nearest_value=nearest_value, reinstated_cell=reinstated_cell):
    trials = train_and_play(MyEpisodicLSTM(wrong_key=True))
    uncued, cued = analysis.by_cue(trials, trials.reward)
    print(f"With the wrong key: {cued:.2f} on cued trials, and {uncued:.2f} on the others")

# %% [markdown] tags=["solution"]
# **What happens.** A cue recalls the trial before the one that it repeats. That still hints at
# which state was good, so the reward falls only part of the way to chance: a silent bug that leaves
# a plausible result.
