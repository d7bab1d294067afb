# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Exercises 9: generations in weights
#
# You will score a policy exactly, reset part of a network, and write the second generational
# loop.
#
# Run the cells in order. Put your code in place of each `raise NotImplementedError`, and run its
# cell again: the check under it tells you how it went. Each hint gives away more than the last.
# An answer that takes JAX arrays has to work under `jit` too, unless its exercise says otherwise.

# %%
from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array

from memlab.checks import check, ready

jnp.set_printoptions(precision=3, suppress=True)

# %% [markdown]
# ## 9.1 An exact score
#
# *Difficulty 1 of 3, about 10 minutes.*
#
# `table[i, s]` is the probability that a lone member guesses symbol `s` at position `i`. Return
# its exact mean score on `sequence`.
#
# <details><summary>Hint 1</summary>
#
# First pick out the probability of the true symbol at each position.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Position `i` counts only if every guess up to it is right.
#
# </details>


# %%
def exact_score(table: Array, sequence: Array) -> Array:
    # BEGIN SOLUTION
    chances = table[jnp.arange(len(sequence)), sequence]
    return jnp.cumprod(chances).sum()
    # END SOLUTION


check("exact_score", exact_score)

# %% [markdown] tags=["solution"]
# **Why this is right.** A mean score is the sum, over the positions, of the chance of getting
# each. There is no sampling, so elders are never ranked by luck.

# %% [markdown]
# ## 9.2 Reset some layers
#
# *Difficulty 1 of 3, about 10 minutes.*
#
# `old` and `fresh` map layer names to weights. Return weights in which the layers in `names` come
# from `fresh`, and all the others from `old`. Change neither argument.
#
# <details><summary>Hint 1</summary>
#
# A dictionary comprehension makes a new dictionary.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# For each name in `old`, decide which dictionary to read it from.
#
# </details>


# %%
def reset_layers(old: dict, fresh: dict, names: tuple[str, ...]) -> dict:
    # BEGIN SOLUTION
    return {name: fresh[name] if name in names else old[name] for name in old}
    # END SOLUTION


check("reset_layers", reset_layers)

# %% [markdown] tags=["solution"]
# **Why this is right.** Arrays never change, but dictionaries can, and the old weights are still
# needed for the elder. The new layers are random, not zero: two layers of zeros would pass no
# gradient.

# %% [markdown]
# ## 9.3 Generations of training runs
#
# *Difficulty 2 of 3, about 20 minutes.*
#
# `train(elders, key)` trains one new member beside `elders`, and returns its table. `keys` is
# `[generations, members]`. Starting from `first_elders`, train each generation, score its members
# on `sequence`, and make them the next elders, with the best last. Return the scores,
# `[generations, members]`, in the order of the keys. Python loops are fine.
#
# <details><summary>Hint 1</summary>
#
# Every member of a generation sees the same elders, and has its own key.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# `jnp.stack` the members' tables. Record their scores *before* you sort.
#
# </details>


# %%
def train_generations(train: Callable, sequence: Array, first_elders: Array, keys: Array) -> Array:
    # BEGIN SOLUTION
    elders, history = first_elders, []
    for member_keys in keys:
        tables = jnp.stack([train(elders, key) for key in member_keys])
        scores = jnp.stack([exact_score(table, sequence) for table in tables])
        history.append(scores)
        elders = tables[jnp.argsort(scores)]
    return jnp.stack(history)
    # END SOLUTION


check("train_generations", train_generations)

# %% [markdown] tags=["solution"]
# **Why this is right.** It is the loop of notebook 8 with another meaning of "live". Again only
# tables cross from one generation to the next, never weights.

# %% [markdown]
# ## Experiment: your loop, with real members
#
# Here `train` is a real PPO run in which visibility falls to zero. Run four generations with an
# entropy weight of 0.01. Then change the weight to 0.1, and run them again.

# %%
from memlab import book

book.predict(
    "Generation 1 has no useful elders. At a weight of 0.1, which score is it nearest to?",
    [
        "Generation 1 at a weight of 0.01",
        "Halfway between generations 1 and 4 at 0.01",
        "Generation 4 at a weight of 0.01",
    ],
)

# %%
from memlab.accumulation import InWeightsLineage
from memlab.agents import GRU, Agent
from memlab.envs import InWeightsSequence
from memlab.ppo import Hyperparameters, Trainer

hyper = Hyperparameters(entropy=0.01)
env = InWeightsSequence(advisers=3)
one_member = InWeightsLineage(Trainer(env, Agent(GRU(32), 10, trunk=(32,), heads=(32,))), members=1)


@jax.jit
def train(elders: Array, key: Array) -> Array:
    def update(now, _):
        return one_member.update(now, env.default_params, hyper, life=97)

    born = one_member.newborn(key, env.default_params)._replace(elders=elders)
    grown = jax.lax.scan(update, born, length=97)[0]
    return one_member.tables(grown.members.weights)[0]


if ready(train_generations=train_generations):
    keys, guessers = jax.random.split(jax.random.key(0), (4, 3)), jnp.full((3, 24, 10), 0.1)
    print(train_generations(train, env.default_params.sequence, guessers, keys).round(1))

# %% [markdown] tags=["solution"]
# **What happens.** Each row is a generation. Members differ a lot, and with one lineage the trend
# is noisy. On average, a weight of 0.1 lifts generation 1 above what four generations reach at
# 0.01, and the later generations still gain about as much. Chapter 10 measures this on ten seeds.
