# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Exercises 11: when generations win
#
# You will write three small models that say what to expect of a population, and then a way of
# choosing elders that real learners could manage. The last cell tries it on a trained agent.
#
# Run the cells in order. Put your code in place of each `raise NotImplementedError`, and run its
# cell again: the check under it tells you how it went. Each hint gives away more than the last.
# The first three answers are plain Python or NumPy. The fourth has to work under `jit`.

# %%
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

import memlab
from memlab.checks import check, ready

# %% [markdown]
# ## 11.1 The luckiest of many
#
# *Difficulty 2 of 3, about 15 minutes.*
#
# `chances[k]` is the probability that one learner scores `k`, from 0 upwards. A number of
# `learners` play independently. Return the exact expected value of the best of their scores.
#
# <details><summary>Hint 1</summary>
#
# The best score is at most `k` only if every score is.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# `np.cumsum` gives one learner's chance of at most `k`. Make that the best learner's. Then either
# take differences, or use the fact that the mean of a count is the sum, over `k`, of its chance of
# being more than `k`.
#
# </details>


# %%
def best_of(chances: np.ndarray, learners: int) -> float:
    # BEGIN SOLUTION
    return np.sum(1 - np.cumsum(chances) ** learners)
    # END SOLUTION


check("best_of", best_of)

# %% [markdown] tags=["solution"]
# **Why this is right.** Independent chances multiply, so the best is at most $n$ with the chance
# that one learner is, to the power $N$. A score of 3 is more than 0, more than 1 and more than 2,
# and so adds to three terms of the sum. This control separates luck from culture.

# %% [markdown]
# ## 11.2 Where the ratchet stops
#
# *Difficulty 2 of 3, about 15 minutes.*
#
# An elder knows `n` symbols. Each reaches the learner with probability `fidelity`, which is below
# 1, and the first that is lost cuts off all after it. The learner then finds `gain` more by
# itself. Treat `n` as a real number, and return the value at which it settles, to four decimals.
#
# <details><summary>Hint 1</summary>
#
# On average $F + F^2 + \dots + F^n$ symbols arrive. Write that sum in a form that does not need
# `n` to be whole.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# You need not solve the equation. Start from 0, and apply one generation after another. With a
# fidelity near 1, that takes hundreds of generations.
#
# </details>


# %%
def ratchet_level(fidelity: float, gain: float) -> float:
    # BEGIN SOLUTION
    known = gain
    for _ in range(2000):
        known = fidelity * (1 - fidelity**known) / (1 - fidelity) + gain
    return known
    # END SOLUTION


check("ratchet_level", ratchet_level)

# %% [markdown] tags=["solution"]
# **Why this is right.** One more symbol known by the elder brings the learner less than one more,
# so each generation shrinks the distance to the fixed point, from wherever it starts. Try a gain
# twice as large, and then half as many errors. At a high fidelity they raise the level by about
# as much, since it is near $\sqrt{2\Delta/(1-F)}$.

# %% [markdown]
# ## 11.3 How stale is a copy?
#
# *Difficulty 2 of 3, about 15 minutes.*
#
# There is one fact to know. A share `copiers` of each generation takes it from a random member of
# the last generation, and the rest find it out for themselves. Between two generations the world
# changes with probability `change`, which is above 0, and then everything known before is out of
# date. (The chapter's redrawn symbol may come out the same; this fact never does.)
# In the long run, what is the probability that a *copier* is up to date?
#
# <details><summary>Hint 1</summary>
#
# Call it $q$. A copier needs a source who was up to date, and a world that has not changed since.
# The source is of one of two kinds.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# In the long run a source who copied is up to date with the same $q$. So $q$ appears on both sides
# of an equation, which you can solve.
#
# </details>


# %%
def up_to_date(copiers: float, change: float) -> float:
    # BEGIN SOLUTION
    return (1 - change) * (1 - copiers) / (1 - (1 - change) * copiers)
    # END SOLUTION


check("up_to_date", up_to_date)

# %% [markdown] tags=["solution"]
# **Why this is right.** The equation is `q = (1 - change) * (1 - copiers + copiers * q)`. So $q$
# falls to 0 as copiers spread, because their chains back to a real discovery grow
# longer. So at some share, copying pays exactly what learning pays. That is Rogers' paradox.

# %% [markdown]
# ## 11.4 Elders by reputation
#
# *Difficulty 1 of 3, about 10 minutes.*
#
# Real learners cannot read exact scores. Give each member a reputation: its score, plus its own
# normal error with standard deviation `blur`. Return the members' indices in order of reputation,
# with the highest last.
#
# <details><summary>Hint 1</summary>
#
# An error that all members share would change nobody's place.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# `jax.random.normal` takes a shape, and `jnp.argsort` gives indices from lowest to highest.
#
# </details>


# %%
def by_reputation(key: Array, scores: Array, blur: Array) -> Array:
    # BEGIN SOLUTION
    return jnp.argsort(scores + blur * jax.random.normal(key, scores.shape))
    # END SOLUTION


check("by_reputation", by_reputation)

# %% [markdown] tags=["solution"]
# **Why this is right.** A blur of 0 is the chapter's selection, and a huge one is its control with
# random elders. What matters is the blur beside the spread of the members' scores.

# %% [markdown]
# ## Experiment: does a rough choice still win?
#
# The last cell gives your rule to a stored agent, in a population of 32 with 3 elders. Nothing
# trains. A reputation is wrong by about 2 symbols, which is as much as the members differ.
# Afterwards, try other values of `blur`.

# %%
from memlab import book

book.predict(
    "With exact scores, the lineage leads the ideal learner. What does this blur do to its lead?",
    ["It keeps nearly all of it", "It keeps a part of it", "It loses it, and falls behind"],
)


# %%
@dataclass(frozen=True)
class Reputation(memlab.Succession):
    blur: float

    def choose(self, key: Array, scores: Array) -> Array:
        return by_reputation(key, scores, jnp.array(self.blur))


if ready(by_reputation=by_reputation):
    exact = memlab.studies.agent("elders-3")
    rough = exact.measure(succession=Reputation(blur=2.0))
    print("Exact scores: ", exact.score_by_generation.round(1))
    print("Reputations:  ", rough.score_by_generation.round(1))
    print("Ideal learner:", exact.ideal_score_by_trial[3::4].round(1))
    print(f"Your final score: {rough.score_by_generation[-1]:.2f}")

# %% [markdown] tags=["solution"]
# **What happens.** It loses part of its lead, and stays ahead. Selection need not find the best
# members. It only has to favour the better ones by enough to add more than the 4 symbols that the
# ideal learner finds in a generation's time. This is one agent on 16 sequences, so a difference of
# a symbol or two could be luck.
