# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Exercises 1: JAX and Flax
#
# Four small functions, one for each habit that the rest of the book relies on.
#
# Run the cells in order. Put your code in place of each `raise NotImplementedError`, and run its
# cell again: the check under it tells you how it went. Each hint gives away more than the last.

# %%
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from memlab.checks import check

# %% [markdown]
# ## 1.1 Two dice
#
# *Difficulty 1 of 3, about 5 minutes.*
#
# Roll two fair six-sided dice `count` times each. Return two arrays of shape `[count]`, with
# faces from 1 to 6. The dice must be independent, and all the randomness must come from `key`.
# It must work under `jit`, where `count` is still a plain number.
#
# <details><summary>Hint 1</summary>
#
# `jax.random.randint(key, shape, low, high)` draws whole numbers from `low` up to, but not
# including, `high`.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Two draws with one key are the same draw. Use `jax.random.split` first.
#
# </details>


# %%
def two_rolls(key: Array, count: int) -> tuple[Array, Array]:
    # BEGIN SOLUTION
    one, other = jax.random.split(key)
    return jax.random.randint(one, (count,), 1, 7), jax.random.randint(other, (count,), 1, 7)
    # END SOLUTION


check("two_rolls", two_rolls)

# %% [markdown] tags=["solution"]
# **Why this is right.** Each draw has a key of its own. One draw of shape `(2, count)` would do
# as well: the numbers within a draw are independent.

# %% [markdown]
# ## 1.2 Count the weights
#
# *Difficulty 1 of 3, about 5 minutes.*
#
# Return how many numbers there are in a pytree of arrays, however deeply it is nested.
#
# <details><summary>Hint 1</summary>
#
# `jax.tree.leaves` gives the arrays as a flat list.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# An array's `size` is the product of its shape. Add the sizes up.
#
# </details>


# %%
def count_weights(weights: Any) -> int:
    # BEGIN SOLUTION
    return sum(leaf.size for leaf in jax.tree.leaves(weights))
    # END SOLUTION


check("count_weights", count_weights)

# %% [markdown] tags=["solution"]
# **Why this is right.** `leaves` does the walking, so the function need not know the network's
# structure. Sizes are shapes, so they are known even under `jit`.

# %% [markdown]
# ## 1.3 Score many games
#
# *Difficulty 1 of 3, about 10 minutes.*
#
# `guesses` is `[games, length]` and `sequence` is `[length]`. Return each game's score: its right
# guesses before its first mistake. It must work under `jit`, so it cannot branch on a guess.
#
# <details><summary>Hint 1</summary>
#
# Write it for one game, as in the chapter, and start from `guesses == sequence`.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Then use `jax.vmap`, or give `jnp.cumprod` and `sum` the right `axis`.
#
# </details>


# %%
def scores_of(guesses: Array, sequence: Array) -> Array:
    # BEGIN SOLUTION
    return jnp.cumprod(guesses == sequence, axis=1).sum(axis=1)
    # END SOLUTION


check("scores_of", scores_of)

# %% [markdown] tags=["solution"]
# **Why this is right.** The running product is 1 up to the first mistake and 0 from there on, so
# its sum is the score. A game with no mistake needs no special case.

# %% [markdown]
# ## 1.4 Smooth a curve
#
# *Difficulty 2 of 3, about 10 minutes.*
#
# Use `jax.lax.scan` to compute a running average. It starts at `values[0]`. For each value in
# turn, the first included, it becomes `keep * average + (1 - keep) * value`. Return the average
# after each value.
#
# <details><summary>Hint 1</summary>
#
# The carry is the average. `scan` returns the final carry, and then all the outputs.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# The body returns the new average twice: once as the carry, and once as the output.
#
# </details>


# %%
def smooth(values: Array, keep: float) -> Array:
    # BEGIN SOLUTION
    def step(average: Array, value: Array) -> tuple[Array, Array]:
        average = keep * average + (1 - keep) * value
        return average, average

    return jax.lax.scan(step, values[0], values)[1]
    # END SOLUTION


check("smooth", smooth)

# %% [markdown] tags=["solution"]
# **Why this is right.** Starting from the first value avoids the false climb that a start at 0
# would draw. Returns, advantages and memories are all this same pattern.

# %% [markdown]
# ## Experiment: what compiles?
#
# We call one jitted function five times, with `jnp.ones(3)`, `jnp.zeros(3)`, `jnp.ones(4)`,
# `jnp.ones(3, int)`, and `jnp.ones(3)` again. It prints whenever it is traced.

# %%
from memlab import book

book.predict("How many of the five calls print?", ["Two", "Three", "Four", "All five"])


# %%
@jax.jit
def double(x: Array) -> Array:
    print("tracing", x.shape, x.dtype)
    return 2 * x


for x in (jnp.ones(3), jnp.zeros(3), jnp.ones(4), jnp.ones(3, int), jnp.ones(3)):
    double(x)

# %% [markdown] tags=["solution"]
# **What happens.** The first, third and fourth print. Compiled code is kept for each combination
# of shape and type, whatever the values, so the last call finds the first one's code.
