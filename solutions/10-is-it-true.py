# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Exercises 10: is it true?
#
# You will put intervals on results, and audit a baseline. Then your pieces from Part III draw the
# book's main figure.
#
# Run the cells in order. Put your code in place of each `raise NotImplementedError`, and run its
# cell again: the check under it tells you how it went. Each hint gives away more than the last.

# %%
import jax
import jax.numpy as jnp
import numpy as np
from scipy import stats

import memlab
from memlab import book, studies
from memlab.checks import check, from_notebook, ready
from memlab.envs import SequenceParams
from memlab.results import lineage_of

jnp.set_printoptions(precision=3, suppress=True)

# %% [markdown]
# ## 10.1 An interval over seeds
#
# *Difficulty 1 of 3, about 10 minutes.*
#
# `values` has one score for each seed. Return the low and the high end of Student's 95% interval
# for their mean.
#
# <details><summary>Hint 1</summary>
#
# It is the mean, plus and minus $\xi \, \hat\sigma / \sqrt{n}$, where $\hat\sigma$ is the sample's
# standard deviation.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# `np.std` needs `ddof=1`. For $\xi$, use `stats.t.ppf` with $n - 1$ degrees of freedom, leaving
# 2.5% in each tail.
#
# </details>


# %%
def interval(values: np.ndarray) -> tuple[float, float]:
    # BEGIN SOLUTION
    seeds = len(values)
    half_width = stats.t.ppf(0.975, seeds - 1) * np.std(values, ddof=1) / np.sqrt(seeds)
    return np.mean(values) - half_width, np.mean(values) + half_width
    # END SOLUTION


check("interval", interval)

# %% [markdown] tags=["solution"]
# **Why this is right.** With few seeds, $\hat\sigma$ is itself uncertain, and $\xi$ widens the
# interval to allow for that. With three seeds it is more than twice the familiar 1.96.

# %% [markdown]
# ## 10.2 A paired comparison
#
# *Difficulty 2 of 3, about 10 minutes.*
#
# `method[i]` and `baseline[i]` were run with the same seed, and so on the same sequence. Return
# the 95% interval for how much *better* the method is.
#
# <details><summary>Hint 1</summary>
#
# Some sequences are easier than others, for both. What would cancel that?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# You can use your `interval`, once.
#
# </details>


# %%
def paired_interval(method: np.ndarray, baseline: np.ndarray) -> tuple[float, float]:
    # BEGIN SOLUTION
    return interval(method - baseline)
    # END SOLUTION


check("paired_interval", paired_interval)

# %% [markdown] tags=["solution"]
# **Why this is right.** Whatever a seed does to both scores drops out of their difference. Two
# separate intervals can overlap even when the method wins on every seed.

# %% [markdown]
# ## Experiment: how many seeds?
#
# The cell compares in-weights generations with one lifetime beside random advisers, using the
# stored runs. With ten seeds, the chapter found a difference of 0.3 ± 1.8. Afterwards, try the
# other entropy weights: 0.03, 0.1 and 0.3.

# %%
book.predict(
    "How wide is the interval with only the first three seeds?",
    ["About as wide", "About twice as wide", "Over three times as wide"],
)

# %%
if ready(paired_interval=paired_interval):
    study = studies.load("in-weights")
    generations, noise = (
        study[memlab.InWeights(method=method, entropy=0.01)].scores[:, -1]
        for method in ("accumulation", "random-advisers")
    )
    for seeds in (3, 5, 10):
        print(seeds, "seeds:", np.round(paired_interval(generations[:seeds], noise[:seeds]), 1))

# %% [markdown] tags=["solution"]
# **What happens.** It is about five times as wide. The square root explains less than a factor
# of two. Student's $\xi$ nearly doubles too, and these three seeds happen to differ more than the
# rest. An interval that holds 0 does not show that the two are equal. It shows how large a
# difference could still be hiding. At 0.3, ten seeds put the random advisers clearly ahead.

# %% tags=["solution", "remove-cell"]
few, all_ten = (np.ptp(paired_interval(generations[:n], noise[:n])) for n in (3, 10))
book.claim([few / all_ten, np.mean(generations - noise), all_ten / 2], "5 0.3 1.8")

# %% [markdown]
# ## 10.3 Bug hunt: the baseline that is too good
#
# *Difficulty 2 of 3, about 15 minutes.*
#
# We want to see how an agent does with no advisers at all, so `suspect_params` takes its elders
# away. The result is impossible. Say why, and then write `lone_params`, which changes the given
# parameters so that no adviser is ever seen, and leaves the task as it is.
#
# <details><summary>Hint 1</summary>
#
# Compare with the ideal learner. Then look at the first observation: is the visible flag 0?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# `help(SequenceParams)` lists the settings. What does the environment show when there are no
# elders?
#
# </details>


# %%
def suspect_params(params: SequenceParams) -> SequenceParams:
    return params.replace(elders=None)


stored = studies.agent("slots")
lineage = lineage_of(stored)
live = jax.jit(jax.vmap(lineage.live, (None, None, 0)))


def audit(make_params) -> None:
    params = make_params(lineage.env.default_params)
    lives = live(stored.weights, params, jax.random.split(jax.random.key(0), 256))[1]
    print("alone:", lives.scores.mean(axis=(0, 2)).round(2))
    print("ideal:", memlab.run(memlab.Ideal(trials=4)).score_by_trial.round(2))


audit(suspect_params)


# %%
def lone_params(params: SequenceParams) -> SequenceParams:
    # BEGIN SOLUTION
    return params.replace(visibility=0.0)
    # END SOLUTION


check("lone_params", lone_params)

# %% [markdown] tags=["solution"]
# **Why this is right.** With no elders the environment falls back on its oracles, so the "lone"
# agent was being helped. No lone agent can beat the ideal learner, and that alarm is what gave it
# away. `audit(lone_params)` is at or below the ceiling, up to sampling error.

# %% [markdown]
# ## All together: your own generations
#
# This cell trains five agents. It runs each through your generational loop from the saved
# notebook 8, with your elder inputs, on 64 sequences. Your interval makes the band.

# %%
names = ("elder_inputs", "run_generations")
elder_inputs, run_generations = from_notebook("08-in-context.ipynb", *names)


def your_lineage(weights, key):
    keys = jax.random.split(key, 9)
    sequence = jax.random.randint(keys[0], (24,), 0, 3)
    walk = jnp.repeat(elder_inputs(sequence, 3, 3)[:, None], 3, axis=1)

    def live(elders, key):
        params = lineage.env.default_params.replace(sequence=sequence, elders=elders)
        kept, life = lineage.live(weights, params, key)
        seen, ongoing = jnp.concatenate([kept.observation[None], walk]), jnp.zeros((24, 3), bool)
        policy, _ = lineage.agent.apply(weights, kept.memory, seen, ongoing, method="replay")
        return policy.probs.swapaxes(0, 1), life.scores[-1]

    return run_generations(live, jnp.ones((3, 24, 3)) / 3, keys[1:])


if ready(elder_inputs=elder_inputs, run_generations=run_generations, interval=interval):
    results = [memlab.run(memlab.InContext(preset="lab", seed=seed)) for seed in range(5)]
    many, keys = jax.jit(jax.vmap(your_lineage, (None, 0))), jax.random.split(jax.random.key(0), 64)
    yours = np.array([many(result.weights, keys).mean(axis=0) for result in results])

    figure, [ax] = book.new_figure()
    ax.plot(range(1, 9), yours.mean(axis=0), "o-", label="Yours")
    ax.fill_between(range(1, 9), *np.transpose([interval(x) for x in yours.T]), alpha=0.2)
    theirs = [result.score_by_generation for result in results]
    book.band(ax, range(1, 9), theirs, label="memlab's", linestyle="--")
    ax.set(xlabel="Generation", ylabel="Score (correct symbols)")
    ax.legend()
    book.figure(
        figure, "Two curves of score by generation.", "Means of 5 seeds, with 95% intervals."
    )
    print(f"Your final score: {yours[:, -1].mean():.2f} of 24")
