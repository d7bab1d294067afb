# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Exercises 7: learning from others
#
# You will weigh advice, and hunt a bug. Then an agent trains in the environment that you wrote in
# notebook 5.
#
# Run the cells in order. Put your code in place of each `raise NotImplementedError`, and run its
# cell again: the check under it tells you how it went. Each hint gives away more than the last.
# An answer that takes JAX arrays has to work under `jit` too, unless its exercise says otherwise.

# %%
import jax
import jax.numpy as jnp
from jax import Array

from memlab import book
from memlab.agents import Agent, Slots
from memlab.checks import check, from_notebook, ready
from memlab.envs import InContextSequence, Observation
from memlab.ppo import Hyperparameters, Trainer

# %% [markdown]
# ## 7.1 Whom to believe
#
# *Difficulty 2 of 3, about 15 minutes.*
#
# Each oracle has given one guess. `guesses` and `p` are `[advisers]`, and each `p` is below 1.
# Before hearing them, all symbols were equally likely. Return the probability of each symbol now,
# `[symbols]`.
#
# <details><summary>Hint 1</summary>
#
# If the truth is `s`, an oracle says `s` with probability `p + (1 - p) / symbols`, and any one
# other symbol with probability `(1 - p) / symbols`.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# `jax.nn.one_hot(guesses, symbols)` is `[advisers, symbols]`. Turn it into those probabilities,
# multiply over the advisers, and scale to a sum of 1.
#
# </details>


# %%
def belief(guesses: Array, p: Array, symbols: int) -> Array:
    # BEGIN SOLUTION
    likelihood = p[:, None] * jax.nn.one_hot(guesses, symbols) + (1 - p[:, None]) / symbols
    weight = likelihood.prod(axis=0)
    return weight / weight.sum()
    # END SOLUTION


check("belief", belief)

# %% [markdown] tags=["solution"]
# **Why this is right.** It is Bayes's rule, and the oracles are independent once the truth is
# given. An oracle with $p = 0$ multiplies every symbol by the same number, and so drops out.

# %% [markdown]
# ## 7.2 The pure copier
#
# *Difficulty 2 of 3, about 10 minutes.*
#
# A player with no memory copies one oracle whenever it is visible, and otherwise guesses.
# Visibility is drawn at each step. Return its exact mean score in one trial, in plain Python.
# `p` and `visibility` can both be 1.
#
# <details><summary>Hint 1</summary>
#
# First find the chance `q` that one guess is right. When is the guess *informed*, and what
# happens when it is not?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Then use chapter 1's sum of powers of `q`.
#
# </details>


# %%
def copier_score(p: float, visibility: float, symbols: int, length: int) -> float:
    # BEGIN SOLUTION
    informed = p * visibility
    q = informed + (1 - informed) / symbols
    return sum(q**n for n in range(1, length + 1))
    # END SOLUTION


check("copier_score", copier_score)

# %% [markdown] tags=["solution"]
# **Why this is right.** An unseen oracle and one that does not know both leave a uniform guess.
# So to a copier, only the product of `p` and visibility matters. The two differ only for a
# learner, which can tell when it is alone.

# %% [markdown]
# ## 7.3 Bug hunt: the oracle that is too good
#
# *Difficulty 2 of 3, about 15 minutes.*
#
# `suspect_advice` draws whether the oracle is visible, and whether it knows the symbol. Each is
# true just as often as it should be. Yet agents trained with it trust rare advice blindly. Run
# the cell, find the fault, and write `advise`, which returns the booleans `(visible, knows)` too.
#
# <details><summary>Hint 1</summary>
#
# The oracle should know 30% of the time, whether or not it is seen. Compare the last column.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# What does `bernoulli` do with its key? It draws one uniform number, and compares.
#
# </details>


# %%
def suspect_advice(key: Array, p: Array, visibility: Array) -> tuple[Array, Array]:
    return jax.random.bernoulli(key, visibility), jax.random.bernoulli(key, p)


keys = jax.random.split(jax.random.key(0), 20_000)
for visibility in (1.0, 0.67, 0.33):
    visible, knows = jax.vmap(suspect_advice, (0, None, None))(keys, 0.3, visibility)
    shares = visible.mean(), knows.mean(), knows[visible].mean()
    print("seen {:.2f}, knows {:.2f}, knows when seen {:.2f}".format(*shares))


# %%
def advise(key: Array, p: Array, visibility: Array) -> tuple[Array, Array]:
    # BEGIN SOLUTION
    visible_key, knows_key = jax.random.split(key)
    return jax.random.bernoulli(visible_key, visibility), jax.random.bernoulli(knows_key, p)
    # END SOLUTION


check("advise", advise)

# %% [markdown] tags=["solution"]
# **Why this is right.** With one key both events test the same uniform number, so a small number
# makes the oracle both visible and right. At full visibility nothing looks wrong, which is how
# such a fault gets past a test.

# %% [markdown]
# ## Experiment: rare, perfect advice
#
# The lab's curve of generations climbs only if the agent can copy, keep and explore. With an
# oracle probability of 1 it stays flat. Keep that, and lower the visibility to 0.25. Add seeds,
# and explain what you see.

# %%
book.predict(
    "Beside perfect oracles that are seldom seen, where does generation 8 end, on average?",
    ["Near 6, after a short climb", "Near 12, about halfway", "Near 22, as with medium oracles"],
)

# %%
from memlab.widgets import InContextLab

InContextLab()

# %% [markdown] tags=["solution"]
# **What happens.** About halfway, and the seeds differ widely. When advice is rare, the agent
# cannot rely on it, so it has to learn to find symbols by itself as well. But that is still far
# short of what medium oracles give. Chapter 8's map has the numbers in its last column.

# %% tags=["solution", "remove-cell"]
import memlab

rare = memlab.InContext(preset="lab", sequences=64, oracle_prob=1, visibility=0.25)
book.claim(memlab.studies.load("lab-map")[rare].final.mean, "12")

# %% [markdown]
# ## All together: your own environment
#
# This cell takes your step, oracle and schedule from the saved notebook 5. It trains five agents
# in your environment, and five in memlab's. If the rules are the same, so are the curves.

# %%
names = ("next_state", "oracle_guess", "visibility_in")
mine = dict(zip(names, from_notebook("05-task.ipynb", *names), strict=True))


class YourSequence(InContextSequence):
    def observe(self, key, state, params, *history):
        keys = jax.random.split(key, 1 + self.advisers)
        truth = state.sequence[state.position]
        ask = jax.vmap(lambda key, p: mine["oracle_guess"](key, truth, p, self.symbols))
        guesses = jax.nn.one_hot(ask(keys[1:], state.oracle_p), self.symbols)
        chance = mine["visibility_in"](params.visibility, state.trial, jnp.array(self.trials))
        advice = jax.random.bernoulli(keys[0], chance) * jnp.append(guesses, 1.0)
        return Observation(*history, advice).to_vector()

    def reset_env(self, key, params):
        deal_key, advice_key = jax.random.split(key)
        state = super().reset_env(deal_key, params)[1]  # a new sequence, and new oracles
        return self.observe(
            advice_key, state, params, jnp.zeros(self.symbols), *jnp.zeros(2)
        ), state

    def step_env(self, key, state, action, params):
        reward, trial, position = mine["next_state"](
            state.sequence, state.trial, state.position, action
        )
        history = (jax.nn.one_hot(action, self.symbols), jnp.float32(trial - state.trial), reward)
        state = state.replace(
            time=state.time + 1, trial=jnp.int32(trial), position=jnp.int32(position)
        )
        return self.observe(key, state, params, *history), state, reward, trial >= self.trials, {}


def train(env: InContextSequence) -> Array:
    agent = Agent(Slots(8, env.length, env.symbols), actions=3, heads=(32,), shared_head=True)
    trainer = Trainer(env, agent, envs=64, epochs=2, minibatches=4)
    hyper = Hyperparameters(learning_rate=0.03, anneal_updates=30, entropy=0.03, discount=0.5)
    keys = jax.random.split(jax.random.key(0), 5)
    return jax.lax.map(lambda key: trainer.train(key, env.default_params, hyper, 30)[1], keys)[
        "mean_return"
    ]


if ready(**mine):
    yours, theirs = train(YourSequence()), train(InContextSequence())
    figure, [ax] = book.new_figure()
    book.band(ax, range(30), yours, label="Yours")
    book.band(ax, range(30), theirs, label="memlab's", linestyle="--")
    ax.set(xlabel="Update", ylabel="Return of an episode")
    ax.legend()
    book.figure(figure, "Two learning curves.", "Means of 5 seeds, with 95% intervals.")
    print(
        f"Your final return: {yours[:, -5:].mean():.2f}, and memlab's {theirs[:, -5:].mean():.2f}"
    )
    print("If the bands overlap, a small gap is only the luck of the seeds.")
