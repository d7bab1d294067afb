# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Exercises 8: generations in context
#
# You will write the loop that passes knowledge from one generation to the next. Save this
# notebook: notebook 10 runs it on real agents.
#
# Run the cells in order. Put your code in place of each `raise NotImplementedError`, and run its
# cell again: the check under it tells you how it went. Each hint gives away more than the last.
# An answer that takes JAX arrays has to work under `jit` too, unless its exercise says otherwise.

# %%
from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array

from memlab.checks import check

# %% [markdown]
# ## 8.1 Choose the elders
#
# *Difficulty 1 of 3, about 5 minutes.*
#
# `tables` is `[members, length, symbols]`, and `scores` is `[members]`. Return the tables in the
# order in which the next generation should see them.
#
# <details><summary>Hint 1</summary>
#
# Where was the best oracle, during training?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# `jnp.argsort` gives the order from lowest to highest, and an array of indices picks rows.
#
# </details>


# %%
def choose_elders(tables: Array, scores: Array) -> Array:
    # BEGIN SOLUTION
    return tables[jnp.argsort(scores)]
    # END SOLUTION


check("choose_elders", choose_elders)

# %% [markdown] tags=["solution"]
# **Why this is right.** The agent learned to give most weight to the last adviser. Nobody is
# dropped: selection here is only a matter of who sits where.

# %% [markdown]
# ## 8.2 What an elder is shown
#
# *Difficulty 3 of 3, about 20 minutes.*
#
# An elder walks beside a learner that has been right so far. Return its observations at positions
# 1 to `length - 1`, one to a row. Positions count from 0 here, and position 0 uses the observation
# that was kept with the elder's memory. An observation is: the last action, one-hot; the
# trial-ended flag; the last reward; `advisers * symbols` numbers of advice; and the visible flag.
# An elder gets no advice.
#
# <details><summary>Hint 1</summary>
#
# At position `i`, what was the learner's last action?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Build blocks of `length - 1` rows each, and join them with `jnp.concatenate(..., axis=1)`. Only
# the actions and the reward are not zero.
#
# </details>


# %%
def elder_inputs(sequence: Array, symbols: int, advisers: int) -> Array:
    # BEGIN SOLUTION
    actions = jax.nn.one_hot(sequence[:-1], symbols)
    ongoing_and_right = jnp.tile(jnp.array([0.0, 1.0]), (len(actions), 1))
    no_advice = jnp.zeros((len(actions), advisers * symbols + 1))
    return jnp.concatenate([actions, ongoing_and_right, no_advice], axis=1)
    # END SOLUTION


check("elder_inputs", elder_inputs)

# %% [markdown] tags=["solution"]
# **Why this is right.** The row for position `i` holds symbol `i - 1`, which the learner has just
# earned. The last symbol appears nowhere. So these inputs can be written down in advance, and
# still tell the elder nothing that the learner does not know.

# %% [markdown]
# ## 8.3 The generational loop
#
# *Difficulty 2 of 3, about 20 minutes.*
#
# `live(elders, key)` lets one generation live beside `elders`, and returns its members' tables
# and their scores. Run one generation for each of `keys`, starting from `first_elders`. Return
# each generation's mean score.
#
# <details><summary>Hint 1</summary>
#
# What passes from one generation to the next? That is the carry of a `scan`.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Inside the body, call `live`, and then your `choose_elders`.
#
# </details>


# %%
def run_generations(live: Callable, first_elders: Array, keys: Array) -> Array:
    # BEGIN SOLUTION
    def generation(elders: Array, key: Array) -> tuple[Array, Array]:
        tables, scores = live(elders, key)
        return choose_elders(tables, scores), scores.mean()

    return jax.lax.scan(generation, first_elders, keys)[1]
    # END SOLUTION


check("run_generations", run_generations)

# %% [markdown] tags=["solution"]
# **Why this is right.** The carry is the whole of the culture. There are no weights in this loop
# and no gradient, and nothing else survives a generation.

# %% [markdown]
# ## Experiment: can more members fill the gaps?
#
# In the lab below, set the elders' visibility to 0.9. As in the chapter, three members level off
# near 13. Then choose a population of 8, and explain what you see with chapter 1's formula.

# %%
from memlab import book

book.predict(
    "With eight members, and so eight elders, where does generation 8 end?",
    ["Below 10", "Between 12 and 16", "Above 20, as with no gaps"],
)

# %%
from memlab.widgets import InContextLab

InContextLab()

# %% [markdown] tags=["solution"]
# **What happens.** It gains only a symbol or two. The elders are all hidden at the same steps, so
# eight leave as many gaps as three. In the first trial, a known symbol is heard or luckily guessed
# with $q = 0.9 + 0.1/3$. Chapter 1's sum $q + q^2 + \dots$ then stays below 14, however many
# elders there are, and however much they know.
