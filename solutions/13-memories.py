# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Exercises 13: memories compared
#
# You will write an exact memory, the heart of a state-space layer and a transformer's mask, and
# mend a probe. Then your two learned memories train on a task. Exercises 13.1 and 13.4 go with
# the chapter's two "Going further" sections.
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
# ## 13.1 A Bayes filter
#
# *Difficulty 1 of 3, about 10 minutes.*
#
# `belief[i]` is the probability that the state is `i`. First the state moves: from `i` to `j` with
# probability `transition[i, j]`. Then you observe something, which has probability `likelihood[j]`
# if the new state is `j`. Return the belief about the new state.
#
# <details><summary>Hint 1</summary>
#
# Before the observation, the chance of `j` is a sum over all the states that could lead to it.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Weigh each of those chances by its likelihood. What must the result add up to?
#
# </details>


# %%
def bayes_filter(belief: Array, transition: Array, likelihood: Array) -> Array:
    # BEGIN SOLUTION
    weight = (belief @ transition) * likelihood
    return weight / weight.sum()
    # END SOLUTION


check("bayes_filter", bayes_filter)

# %% [markdown] tags=["solution"]
# **Why this is right.** The observation is of the new state, so the move comes first. The sum that
# we divide by is the probability of the observation, which is the same for every state. So only
# the ratios of the likelihoods matter.

# %% [markdown]
# ## 13.2 A resettable scan
#
# *Difficulty 3 of 3, about 20 minutes.*
#
# A *stretch* of one or more steps is three arrays of one shape, `(a, b, reset)`. It takes a state
# `h` to `a * h + b`. But where `reset` is true, it ignores `h` and gives `b`. Return one stretch
# that does the same as `earlier` followed by `later`, with a boolean `reset` like theirs. That is
# all that `jax.lax.associative_scan` needs, to find every state of a rollout at once.
#
# <details><summary>Hint 1</summary>
#
# Begin with no resets. Put `a1 * h + b1` in place of `h` in `a2 * h + b2`.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# If the later stretch resets, does `b1` matter? If either one resets, does `h`?
#
# </details>


# %%
def join_stretches(
    earlier: tuple[Array, Array, Array], later: tuple[Array, Array, Array]
) -> tuple[Array, Array, Array]:
    # BEGIN SOLUTION
    (a1, b1, reset1), (a2, b2, reset2) = earlier, later
    return a2 * a1, jnp.where(reset2, b2, a2 * b1 + b2), reset1 | reset2
    # END SOLUTION


check("join_stretches", join_stretches)

# %% [markdown] tags=["solution"]
# **Why this is right.** A reset in the later stretch wipes out all that the earlier one did. A
# reset in the earlier one wipes out only what came before both, so `b1` survives it. The library
# needs no flag, because it sets `a = 0` at a reset. The check accepts that way too.

# %% [markdown]
# ## 13.3 An episode mask
#
# *Difficulty 2 of 3, about 15 minutes.*
#
# `first`, `[time]`, marks the steps of one environment that open an episode. Return `[time, time]`
# booleans, in which row `t` says which steps the step `t` may read. It may read the last `span`
# steps, counting itself, but only those of its own episode. Row 0 need not open an episode.
#
# <details><summary>Hint 1</summary>
#
# `jnp.cumsum(first)` gives all the steps of an episode one number.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# With `time = jnp.arange(len(first))`, the matrix `time[:, None] - time` says how far back each
# column is from each row. You need three conditions.
#
# </details>


# %%
def may_read(first: Array, span: Array) -> Array:
    # BEGIN SOLUTION
    time, episode = jnp.arange(len(first)), jnp.cumsum(first)
    back = time[:, None] - time
    return (back >= 0) & (back < span) & (episode[:, None] == episode)
    # END SOLUTION


check("may_read", may_read)

# %% [markdown] tags=["solution"]
# **Why this is right.** Each condition makes the replay match what acting saw. An acting agent has
# no future steps, has dropped those beyond its span, and has cleared the last episode. Leave one
# out, and the first ratios are no longer 1. Every row has its own step, so no softmax is empty.

# %% [markdown]
# ## 13.4 Bug hunt: the probe that finds anything
#
# *Difficulty 2 of 3, about 15 minutes.*
#
# This probe decodes a bit, −1 or +1, from a memory, by least squares. Run the cell. The "memories"
# are pure noise, and yet the larger ones seem to hold the bit. Find the fault, and write
# `probe_accuracy` without it. Of the episodes, which are rows, the probe may learn from the first
# `learn_from`. Use NumPy: this need not work under `jit`.


# %%
def suspect(memories: np.ndarray, bits: np.ndarray) -> float:
    inputs = np.column_stack([memories, np.ones(len(memories))])
    weights = np.linalg.lstsq(inputs, bits, rcond=None)[0]
    return np.mean(np.sign(inputs @ weights) == bits)


random = np.random.default_rng(0)
for size in (2, 32, 128):
    accuracy = suspect(random.normal(size=(150, size)), random.choice([-1, 1], 150))
    print(f"{size:>3} units of noise: {accuracy:.0%} right")

# %% [markdown]
# <details><summary>Hint 1</summary>
#
# How many weights does the largest probe have, and how many episodes?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Fit the weights on some rows, and count the right answers on only the others.
#
# </details>


# %%
def probe_accuracy(memories: np.ndarray, bits: np.ndarray, learn_from: int) -> float:
    # BEGIN SOLUTION
    inputs = np.column_stack([memories, np.ones(len(memories))])
    weights = np.linalg.lstsq(inputs[:learn_from], bits[:learn_from], rcond=None)[0]
    return np.mean(np.sign(inputs[learn_from:] @ weights) == bits[learn_from:])
    # END SOLUTION


check("probe_accuracy", probe_accuracy)

# %% [markdown] tags=["solution"]
# **Why this is right.** The suspect was tested on the episodes that it had learned from. With
# about as many weights as episodes, it can store the answers itself. That error grows with the
# memory's size, so it would also have told you that larger memories hold more.

# %% [markdown]
# ## Experiment: your memories, trained
#
# This builds a state-space memory on your scan, and an attention memory on your mask. Each must
# carry one bit across a chain of 11 steps. A rollout is two whole episodes, so every replay starts
# at a first step, and needs no stored state.
#
# The attention is simpler than the chapter's. Its query never changes, and it has no bonus for
# distance, so it cannot tell how old a step is. Once you have run it, set `SPAN` to 8, run it
# again, and explain what changes.

# %%
from memlab import book

book.predict(
    "What return does this simpler attention reach, with a span of 12?",
    ["About 0: it guesses", "About 0.5: it is often right", "About 1: it is always right"],
)

# %%
import memlab
from memlab.agents import Memory

SIZE, SPAN, LENGTH = 16, 12, 11


class MyStateSpace(Memory):
    def setup(self):
        self.write = nn.Dense(SIZE)
        self.logits = self.param("logits", lambda _: jnp.linspace(0, 5, SIZE))

    def initial_state(self, envs):
        return jnp.zeros((envs, SIZE))

    def step(self, state, inputs):
        state = jax.nn.sigmoid(self.logits) * state + self.write(inputs)
        return state, jnp.tanh(state / 4)

    def unroll(self, state, inputs, first):
        steps = jnp.broadcast_arrays(
            jax.nn.sigmoid(self.logits), self.write(inputs), first[..., None]
        )
        a, b, reset = jax.lax.associative_scan(lambda *x: tuple(join_stretches(*x)), tuple(steps))
        return jnp.tanh((jnp.where(reset, 0, a * state) + b) / 4)


class MyAttention(Memory):
    """Its query is always the same, so each step's match is one number."""

    def setup(self):
        self.project = nn.Dense(1 + SIZE)

    def initial_state(self, envs):
        return jnp.zeros((envs, SPAN, 1 + SIZE)).at[..., 0].set(-1e9)

    def step(self, state, inputs):
        cache = jnp.concatenate([state[:, 1:], self.project(inputs)[:, None]], axis=1)
        return cache, jnp.einsum("es,esn->en", jax.nn.softmax(cache[..., 0]), cache[..., 1:])

    def unroll(self, state, inputs, first):
        entries = self.project(inputs).swapaxes(0, 1)
        mask = jax.vmap(may_read, (1, None))(first, jnp.array(SPAN))
        weight = jax.nn.softmax(jnp.where(mask, entries[:, None, :, 0], -1e9))
        return jnp.einsum("ets,esn->ten", weight, entries[..., 1:])


if ready(join_stretches=join_stretches, may_read=may_read):
    chain = {"env": "MemoryChain-bsuite", "env_params": {"memory_length": LENGTH}}
    returns = [
        memlab.run(
            memlab.PPO(**chain, memory=memory, rollout=2 * (LENGTH + 1), steps=150_000)
        ).mean_return
        for memory in (MyStateSpace(), MyAttention())
    ]
    print(f"State space: {returns[0]:.2f}. Attention: {returns[1]:.2f}")
    print(f"Your final return: {min(returns):.2f}, for the worse of the two")

# %% [markdown] tags=["solution"]
# **What happens.** Both reach about 1. The step that shows the bit looks unlike the others, so
# its content is enough to find it. With a span of 8, the attention falls to about 0, and no
# amount of training helps: when it is asked, the bit is no longer in its cache. The state-space
# memory has no such edge. Its trace of the bit only grows fainter.
