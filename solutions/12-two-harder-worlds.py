# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Exercises 12: two harder worlds
#
# You will write the two references for a tour, the view of a walker in Goal Sequence, and a key
# for a new task. The last cell measures a trained lineage with your references.
#
# Run the cells in order. Put your code in place of each `raise NotImplementedError`, and run its
# cell again: the check under it tells you how it went. Each hint gives away more than the last.
# The first three answers are plain Python or NumPy.

# %%
from dataclasses import dataclass
from functools import cache

import jax
import numpy as np

import memlab
from memlab.agents import Tally
from memlab.agents.tally import Now
from memlab.checks import check, ready

# %% [markdown]
# ## 12.1 Nearest neighbour
#
# *Difficulty 1 of 3, about 10 minutes.*
#
# `distance[i, j]` is the length of the leg from city `i` to city `j`. Start at city 0, and always
# go to the nearest city that you have not visited. Return all the cities in the order of your
# visit, with 0 first. No two legs are equally long.
#
# <details><summary>Hint 1</summary>
#
# Keep the order so far in a list. Its last city is where you stand.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Copy that city's row, make the visited cities infinitely far, and take the `argmin`.
#
# </details>


# %%
def greedy_tour(distance: np.ndarray) -> list[int]:
    # BEGIN SOLUTION
    order = [0]
    for _ in distance[1:]:
        row = distance[order[-1]].copy()
        row[order] = np.inf
        order.append(np.argmin(row))
    return order
    # END SOLUTION


check("greedy_tour", greedy_tour)

# %% [markdown] tags=["solution"]
# **Why this is right.** Each choice is the best for one leg, as an agent with a discount of 0 would
# make it. The price comes at the end, when only far cities are left.

# %% [markdown]
# ## 12.2 The shortest tour
#
# *Difficulty 3 of 3, about 25 minutes.*
#
# Return the length of the shortest path that starts at city 0 and visits every other city once. It
# does not return. The check's maps are small, so trying every order would pass. Aim for a way that
# could do 13 cities in a second.
#
# <details><summary>Hint 1</summary>
#
# What is best from here on depends only on where you stand and which cities are left. It does not
# depend on the order in which you visited the others.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Write a function of those two that calls itself, with one city fewer. With the cities left in a
# `frozenset`, `functools.cache` will compute each case only once.
#
# </details>


# %%
def shortest_length(distance: np.ndarray) -> float:
    # BEGIN SOLUTION
    @cache
    def rest(here: int, left: frozenset[int]) -> float:
        ways = [distance[here, city] + rest(city, left.difference([city])) for city in left]
        return min(ways) if left else 0.0

    return rest(0, frozenset(range(1, len(distance))))
    # END SOLUTION


check("shortest_length", shortest_length)

# %% [markdown] tags=["solution"]
# **Why this is right.** This is the Bellman equation with no discount and no chance, and its state
# is the city together with the set that is left. For 13 cities there are about 25,000 such states,
# against 479 million orders.

# %% [markdown]
# ## 12.3 What a walker sees
#
# *Difficulty 2 of 3, about 10 minutes.*
#
# A cell is `(row, column)`, and row 0 is at the top. A `heading` of 0 is up, 1 is right, 2 is down
# and 3 is left. Return how many cells `other` lies ahead of a walker at `cell`, and how many to its
# right. Behind and to the left are negative.
#
# <details><summary>Hint 1</summary>
#
# Solve it for a walker who faces up. Rows count downwards.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# After one turn to the right, what was on your right is ahead, and what was ahead is on your left.
#
# </details>


# %%
def seen_from(cell: np.ndarray, heading: int, other: np.ndarray) -> tuple[int, int]:
    # BEGIN SOLUTION
    ahead, right = cell[0] - other[0], other[1] - cell[1]
    for _ in range(heading):
        ahead, right = right, -ahead
    return ahead, right
    # END SOLUTION


check("seen_from", seen_from)

# %% [markdown] tags=["solution"]
# **Why this is right.** The view is **egocentric**: it turns with the walker. So "go forward while
# the goal is ahead" is one rule for every cell and heading, and it has to be learned only once.

# %% [markdown]
# ## 12.4 A key that the tally lacks
#
# *Difficulty 2 of 3, about 15 minutes.*
#
# Here are two small tasks. In `Signs`, each step shows one of 16 signs, and each sign has a hidden
# right action. In `Tune`, there is a hidden note for each step, and a wrong note does not end the
# trial. In both, a right action pays 1 and a wrong one pays nothing.


# %% tags=["tasks"]
@dataclass(frozen=True)
class Signs(memlab.Task):
    actions: int = 6
    steps: int = 12
    signs: int = 16

    def draw_world(self, key):
        return jax.random.randint(key, (self.signs,), 0, self.actions)

    def start(self, key, world):
        return jax.random.randint(key, (), 0, self.signs)

    def step(self, key, world, state, action):
        return self.start(key, world), 1.0 * (action == world[state]), False

    def best_action(self, world, state):
        return world[state]

    def view(self, world, state):
        return jax.nn.one_hot(state, self.signs)


@dataclass(frozen=True)
class Tune(memlab.envs.MemorySequence):
    actions: int = 6
    steps: int = 12

    def step(self, key, world, state, action):
        return state + 1, 1.0 * (action == world[state]), False


# %% [markdown]
# A tally adds up the steps that have the same key. Its usual keys are the trial's path, the last
# action and the view. One of them suits `Signs`, and none suits `Tune`. Write one that does.
#
# `now.actions` has the trial's actions so far, and then -1. `now.step` counts from 0, and
# `now.view` is empty on this task. Return a number or an array, which should be equal for two
# moments just when the same note is right in both, whatever the tune.
#
# <details><summary>Hint 1</summary>
#
# Two learners played different notes so far. When does the same note come next for both?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# A key should hold all that decides the right action, and nothing more.
#
# </details>


# %%
def tune_key(now: Now) -> jax.Array:
    # BEGIN SOLUTION
    return now.step
    # END SOLUTION


check("tune_key", tune_key)

# %% [markdown] tags=["solution"]
# **Why this is right.** The path says too much: after one different note, all that was learned
# about later notes is filed elsewhere. The last action says too little. The step says just enough.

# %% [markdown]
# This trains one agent with your key, and no other. It takes about half a minute. Chapter 12 has
# the scores with the usual keys. To try those, or `Signs`, leave out `memory`.

# %%
if ready(tune_key=tune_key):
    mine = memlab.InContext(
        task=Tune(), memory=Tally(keys=(tune_key,)), steps=100_000, sequences=32
    )
    print(*memlab.run(mine).lines(), sep="\n")

# %% [markdown]
# ## Experiment: how short are a lineage's tours?
#
# The experiment runs a stored agent's generations on twelve maps. Nothing trains.

# %%
from memlab import book

book.predict(
    "On how many of the twelve does the last generation's best member find the shortest tour?",
    ["On two at most", "On three to eight", "On nine or more"],
)

# %%
if ready(greedy_tour=greedy_tour, shortest_length=shortest_length):
    agent, shares = memlab.studies.agent("tour"), []
    print("Lineage  Nearest neighbour  Shortest")
    for seed in range(12):
        record = agent.lineage(seed)
        cities = record.worlds[-1]
        distance = np.linalg.norm(cities[:, None] - cities, axis=-1)
        orders = [0, *record.action[-1, record.best_first[-1, 0], -1]], greedy_tour(distance)
        found, greedy = (distance[order[:-1], order[1:]].sum() for order in orders)
        shortest = shortest_length(distance)
        shares.append(shortest / found)
        print(f"{found:7.2f}  {greedy:17.2f}  {shortest:8.2f}")
    print(f"Your final ratio: {np.mean(shares):.3f}, of the shortest tour to the lineage's")

# %% [markdown] tags=["solution"]
# **What happens.** It finds the shortest tour on a good share of them: compare the first column
# with the last. Where nearest neighbour is already the shortest, there is nothing to gain. A
# lineage gains on maps that have a trap, such as a city that the greedy route leaves for last. It
# can also lose, since it may settle on a route before anyone has tried the leg that it needs.
