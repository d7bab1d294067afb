# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Exercises 15: attention over candidates
#
# You will write the three pieces that let a network read a padded set, train a policy with them,
# and try to match it by hand.
#
# Run the cells in order. Put your code in place of each `raise NotImplementedError`, and run its
# cell again: the check under it tells you how it went. Each hint gives away more than the last. An
# answer that takes JAX arrays has to work under `jit` too, unless its exercise says otherwise.

# %%
import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from memlab.checks import check, ready
from memlab.frontier.task import Features

jnp.set_printoptions(precision=3, suppress=True)

# %% [markdown]
# ## 15.1 A policy over a set
#
# *Difficulty 1 of 3, about 10 minutes.*
#
# `scores` has a number for each place, and `pending` is true where a place holds a path. Return
# the softmax over the paths alone, with a probability of 0 for the padding. There is at least one
# path, and the padding's scores may be anything, even huge.
#
# <details><summary>Hint 1</summary>
#
# What score does a softmax turn into a probability of 0?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Use `jnp.where` to replace the padding's scores before the softmax.
#
# </details>


# %%
def masked_policy(scores: Array, pending: Array) -> Array:
    # BEGIN SOLUTION
    return jax.nn.softmax(jnp.where(pending, scores, -1e9))
    # END SOLUTION


check("masked_policy", masked_policy)

# %% [markdown] tags=["solution"]
# **Why this is right.** Masking afterwards and dividing by the sum is the same in exact
# arithmetic. But a huge score in the padding rounds every real probability to 0 first, and then
# the division gives NaN.

# %% [markdown]
# ## 15.2 Self-attention
#
# *Difficulty 2 of 3, about 20 minutes.*
#
# `queries`, `keys` and `values` are each `[places, size]`. Row $i$ of your result is a weighted
# mean of the pending paths' values. The weights are the softmax, over the pending paths $j$, of
# $\mathbf{q}_i \cdot \mathbf{k}_j / \sqrt{\text{size}}$. Give the padding a row too, by that rule.
#
# <details><summary>Hint 1</summary>
#
# `queries @ keys.T` holds every match: a row for each reader, and a column for each path that is
# read.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Each row needs what you wrote in 15.1, with the same mask. Broadcasting or `jax.vmap` will do it.
#
# </details>


# %%
def self_attention(queries: Array, keys: Array, values: Array, pending: Array) -> Array:
    # BEGIN SOLUTION
    match = queries @ keys.T / queries.shape[1] ** 0.5
    return jax.nn.softmax(jnp.where(pending, match, -1e9), axis=1) @ values
    # END SOLUTION


check("self_attention", self_attention)

# %% [markdown] tags=["solution"]
# **Why this is right.** The mask is on the columns: nobody may *read* the padding. What the
# padding itself reads is harmless, since its rows are masked again in the policy and in the value.

# %% [markdown]
# ## 15.3 Bug hunt: the critic that counts chairs
#
# *Difficulty 2 of 3, about 15 minutes.*
#
# A critic reads the mean of the paths' descriptions, computed as below. It trains well. But give
# the same two paths a roomier frontier, and its input changes. Run the cell, find the fault, and
# write `pooled` without it. An episode's last observation may have no paths at all; the mean is
# then 0.


# %%
def suspect(paths: Array, pending: Array) -> Array:
    return (paths * pending[:, None]).mean(axis=0)


for places in (2, 4, 8):
    print(places, "places:", suspect(jnp.ones((places, 3)), jnp.arange(places) < 2))

# %% [markdown]
# <details><summary>Hint 1</summary>
#
# The padding is out of the sum. What else goes into a mean?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Dividing by the number of paths fails when there are none. `jnp.maximum` helps.
#
# </details>


# %%
def pooled(paths: Array, pending: Array) -> Array:
    # BEGIN SOLUTION
    total = (paths * pending[:, None]).sum(axis=0)
    return total / jnp.maximum(pending.sum(), 1)
    # END SOLUTION


check("pooled", pooled)

# %% [markdown] tags=["solution"]
# **Why this is right.** The suspect divided by the number of places. That number never changes in
# training, so the network absorbs it, and nothing looks wrong until the padding does change. A
# test that pads the same set in two ways finds this at once.

# %% [markdown]
# ## 15.4 Challenge: match it by hand
#
# *Difficulty 3 of 3, about 25 minutes.*
#
# Return a priority for each path. At every step, the pending path with the highest is extended.
# "Least visited" is `-paths.visits`, and covers about 24 blocks of 40. Reach 28. The check plays
# 256 programs, and tells you your mean.
#
# `paths` has the fields `new`, `visits`, `exits`, `depth`, `laps`, `stale`, `waited` and
# `budget_left`, all of one shape. Chapter 15 says what each means.
#
# <details><summary>Hint 1</summary>
#
# A path whose next block is new earns 1 at once. What is there to lose by taking it?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# When no block is new, least visited shares its steps between all the paths, so none of them
# finishes a loop.
#
# </details>
#
# <details><summary>Hint 3</summary>
#
# Which feature says that a path is in a counted loop, and is getting somewhere?
#
# </details>


# %%
def my_priority(paths: Features) -> Array:
    # BEGIN SOLUTION
    return 100 * paths.new + 10 * paths.laps - paths.visits
    # END SOLUTION


check("my_priority", my_priority)

# %% [markdown] tags=["solution"]
# **Why this is right.** The weights put three rules in order: take a sure reward, or else finish a
# counted loop, or else go where few have been. It is close to the trained policies, so a tuned
# heuristic is a far stronger baseline than the textbook ones. What learning saves you is having to
# find it. Depth in place of laps does at least as well, since it too makes the rule stay with one
# path.

# %% [markdown]
# ## Experiment: your pieces, trained
#
# This builds a policy from your first three answers, and trains it with PPO on programs of 40
# blocks. Then it plays programs of 120, with three times the budget and three times the places.

# %%
import distrax

from memlab.agents import Agent, NoMemory
from memlab.evaluation import agent_policy, evaluate
from memlab.frontier.agent import HEURISTICS, highest_first
from memlab.frontier.task import Coverage, as_rows, generate
from memlab.ppo import Hyperparameters, Trainer


class MySetAgent(Agent):
    def setup(self):
        self.describe, self.project = nn.Dense(16), nn.Dense(48)
        self.score, self.value = (nn.Sequential([nn.Dense(16), nn.relu, nn.Dense(1)]) for _ in "sv")

    def __call__(self, memory, observation, first):
        return memory, *self.replay(memory, observation, first)

    def replay(self, memory, observations, first):
        rows = as_rows(observations)
        pending, paths = rows[..., 0] > 0, nn.relu(self.describe(rows))
        attend = jnp.vectorize(self_attention, signature="(p,n),(p,n),(p,n),(p)->(p,n)")
        paths += attend(*jnp.split(self.project(paths), 3, axis=-1), pending)
        choose = jnp.vectorize(masked_policy, signature="(p),(p)->(p)")
        chances = choose(self.score(paths)[..., 0], pending)
        mean = jnp.vectorize(pooled, signature="(p,n),(p)->(n)")(paths, pending)
        return distrax.Categorical(logits=jnp.log(chances + 1e-20)), self.value(mean)[..., 0]


if ready(masked_policy=masked_policy, self_attention=self_attention, pooled=pooled):
    env, agent = Coverage(), MySetAgent(NoMemory(), actions=24)
    trainer = Trainer(env, agent, envs=32, rollout=48, epochs=2, minibatches=4)
    hyper = Hyperparameters(learning_rate=0.02, anneal_updates=50, discount=0.95, reward_scale=0.2)
    state, _ = trainer.train(jax.random.key(0), env.params_for(generate(1, 256, 40)), hyper, 50)

    large = Coverage(budget=144, places=72)
    params = large.params_for(generate(2, 128, 120))
    yours, deep = agent_policy(agent, state.weights), highest_first(HEURISTICS["depth_first"])
    covered = [evaluate(large, params, x, jax.random.key(1)).mean_return for x in (yours, deep)]
    print(f"Your final coverage: {covered[0]:.1f} of 120 blocks. Depth first: {covered[1]:.1f}")

# %% [markdown]
# Now keep those programs and that policy, but make each counted loop need five times as many laps.
# That is 10 to 30 laps, and training never had more than 6.

# %%
from memlab import book

book.predict(
    "With the longer loops, how does your policy compare with depth first?",
    ["Its lead grows", "It keeps a smaller lead", "It falls behind"],
)

# %%
if ready(masked_policy=masked_policy, self_attention=self_attention, pooled=pooled):
    longer = large.params_for(params.programs._replace(laps=5 * params.programs.laps))
    covered = [evaluate(large, longer, x, jax.random.key(1)).mean_return for x in (yours, deep)]
    print(f"With longer loops: {covered[0]:.1f} blocks. Depth first: {covered[1]:.1f}")

# %% [markdown] tags=["solution"]
# **What happens.** It runs on the larger programs, because no weight belongs to a place, and it is
# well ahead of depth first. That was not guaranteed: it has never seen such depths. It holds
# because larger programs are made of the same small loops. With longer loops it keeps a smaller
# lead. The laps use most of the budget, so both policies cover less than half of what they did.
