# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Exercises 5: the task
#
# You will write the rules of the memory sequence, and work out how well it can be played. Save
# this notebook: notebook 7 trains an agent in your environment.
#
# Run the cells in order. Put your code in place of each `raise NotImplementedError`, and run its
# cell again: the check under it tells you how it went. Each hint gives away more than the last.
# An answer that takes JAX arrays has to work under `jit` too, unless its exercise says otherwise.

# %%
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from memlab.checks import check

# %% [markdown]
# ## 5.1 One step
#
# *Difficulty 2 of 3, about 15 minutes.*
#
# The agent is at `position` in trial number `trial`, both counted from 0, and guesses `action`.
# Return the reward, the next trial and the next position. A position is used as an index, so it
# must be an integer. It must all work under `jit`.
#
# <details><summary>Hint 1</summary>
#
# A trial ends in two ways: with a mistake, or with the last symbol.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Compute `right` and `ended` with `==`, `|` and `~`, and then choose each result with
# `jnp.where`.
#
# </details>


# %%
def next_state(
    sequence: Array, trial: Array, position: Array, action: Array
) -> tuple[Array, Array, Array]:
    # BEGIN SOLUTION
    right = sequence[position] == action
    ended = ~right | (position == len(sequence) - 1)
    return jnp.where(right, 1.0, -1.0), trial + ended, jnp.where(ended, 0, position + 1)
    # END SOLUTION


check("next_state", next_state)

# %% [markdown] tags=["solution"]
# **Why this is right.** The last symbol is rewarded like any other, and then ends the trial.
# Without that test JAX would not complain: it clamps an index that is out of range, and the agent
# would be paid for the last symbol again and again.

# %% [markdown]
# ## 5.2 A noisy oracle
#
# *Difficulty 2 of 3, about 10 minutes.*
#
# With probability `p`, return `truth`. Otherwise return a uniform guess among all the `symbols`,
# the true one included. A symbol is an integer.
#
# <details><summary>Hint 1</summary>
#
# There are two random events here, so you need two keys.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# `jax.random.bernoulli(key, p)` is true with probability `p`. Compute the guess in any case, and
# choose with `jnp.where`.
#
# </details>


# %%
def oracle_guess(key: Array, truth: Array, p: Array, symbols: int) -> Array:
    # BEGIN SOLUTION
    knows_key, guess_key = jax.random.split(key)
    guess = jax.random.randint(guess_key, (), 0, symbols)
    return jnp.where(jax.random.bernoulli(knows_key, p), truth, guess)
    # END SOLUTION


check("oracle_guess", oracle_guess)

# %% [markdown] tags=["solution"]
# **Why this is right.** It is right with probability $p + (1 - p)/S$. If the random guess avoided
# the truth, an oracle with $p = 0$ would always be wrong, and that would be useful information.
# Using one key for both draws happens to pass, because `randint` splits its key inside. Do not
# count on such luck: notebook 7 shows what usually happens.

# %% [markdown]
# ## 5.3 The visibility schedule
#
# *Difficulty 1 of 3, about 5 minutes.*
#
# Return the chance of seeing the advisers in trial number `trial` (from 0) of `trials`. It falls
# in a straight line from `visibility` to 0. An only trial is played alone.
#
# <details><summary>Hint 1</summary>
#
# What is left to play after this trial, as a share of what was left after the first?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# `jnp.maximum(trials - 1, 1)` keeps the denominator away from 0.
#
# </details>


# %%
def visibility_in(visibility: Array, trial: Array, trials: Array) -> Array:
    # BEGIN SOLUTION
    return visibility * (trials - 1 - trial) / jnp.maximum(trials - 1, 1)
    # END SOLUTION


check("visibility_in", visibility_in)

# %% [markdown] tags=["solution"]
# **Why this is right.** The numerator is 0 in the last trial, even when that is the only one. The
# denominator then only has to be something other than 0.

# %% [markdown]
# ## 5.4 Challenge: the ideal learner
#
# *Difficulty 3 of 3, about 40 minutes.*
#
# Return the ideal learner's *exact* expected score in each of `trials` trials. Plain Python and
# NumPy are fine. Try it without looking at the chapter's code: there is a quite different way.
#
# <details><summary>Hint 1</summary>
#
# Suppose that it always tries the symbols in order. The number of mistakes that it makes at one
# position is then uniform from 0 to `symbols - 1`, whatever happens elsewhere.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Each mistake costs a trial. So trial `k`, counted from 0, scores at least `n` exactly when the
# first `n` positions cost at most `k` mistakes in all.
#
# </details>
#
# <details><summary>Hint 3</summary>
#
# The mean score is the sum over `n` of the chance of scoring at least `n`. `np.convolve` gives
# the distribution of a sum.
#
# </details>


# %%
def ideal_learner(symbols: int, length: int, trials: int) -> np.ndarray:
    # BEGIN SOLUTION
    mistakes, scores = np.eye(trials)[0], np.zeros(trials)
    for _ in range(length):
        mistakes = np.convolve(mistakes, np.ones(symbols) / symbols)[:trials]
        scores += np.cumsum(mistakes)
    return scores
    # END SOLUTION


check("ideal_learner", ideal_learner)

# %% [markdown] tags=["solution"]
# **Why this is right.** After `n` passes, `mistakes[k]` is the chance that the first `n`
# positions cost exactly `k` mistakes. Its running sum is the chance that trial `k` gets past
# them. Adding those chances over `n` gives the mean score.

# %% [markdown]
# ## Experiment: you against the ceiling
#
# The ideal learner's mean score in trial 4 is 3.31. Set the oracle probability to 0, play ten
# games with care, and count those in which your last trial beats it. Then try 0.9.

# %%
from memlab import book

book.predict(
    "With useless oracles and perfect play, how often does trial 4 score 4 or more?",
    ["In no games at all", "In about 1 game of 10", "In about 4 games of 10"],
)

# %%
from memlab.widgets import PlayLab

PlayLab()

# %% [markdown] tags=["solution"]
# **What happens.** In about 4 games of 10. The first four positions each cost 0, 1 or 2 mistakes,
# and 31 of those 81 cases cost three or fewer in all. The ceiling is on the mean, so one lucky game
# proves nothing. At 0.9 you can beat the mean too, since the advisers tell you things that the
# ideal learner has to pay for.

# %% tags=["solution", "remove-cell"]
gets_past_four = ideal_learner(3, 4, 4)[-1] - ideal_learner(3, 3, 4)[-1]
book.claim([81 * gets_past_four, 10 * gets_past_four, ideal_learner(3, 24, 4)[-1]], "31 4 3.31")
