# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Exercises 4: PPO with memory
#
# You will write a GRU and its replay, and hunt two bugs. Then all your pieces from Part I train
# an agent.
#
# Run the cells in order. Put your code in place of each `raise NotImplementedError`, and run its
# cell again: the check under it tells you how it went. Each hint gives away more than the last.
# An answer that takes JAX arrays has to work under `jit` too, unless its exercise says otherwise.

# %%
from collections.abc import Callable

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from memlab import book, envs
from memlab.agents import GRU, Agent, Memory
from memlab.checks import check, from_notebook, ready
from memlab.ppo import Hyperparameters, Trainer

# %% [markdown]
# ## 4.1 A GRU step, with its reset
#
# *Difficulty 2 of 3, about 20 minutes.*
#
# `hidden` is `[envs, size]`, `inputs` is `[envs, d]` and `first` is `[envs]`. `weights["input"]`
# is `[d, 3 * size]` and `weights["hidden"]` is `[size, 3 * size]`; there are no biases. Clear the
# memory where `first` is true. Then split each of `inputs @ weights["input"]` and `hidden @
# weights["hidden"]` into three equal parts, $(x_1, x_2, x_3)$ and $(h_1, h_2, h_3)$, and return
# the new memory $h'$:
#
# $$g_{\text{reset}} = \text{sigmoid}(x_1 + h_1),$$
#
# $$g_{\text{keep}} = \text{sigmoid}(x_2 + h_2),$$
#
# $$\tilde h = \tanh(x_3 + g_{\text{reset}} \, h_3),$$
#
# $$h' = g_{\text{keep}} \, h + (1 - g_{\text{keep}}) \, \tilde h.$$
#
# <details><summary>Hint 1</summary>
#
# `jnp.split(x, 3, axis=-1)` gives the parts, and the sigmoid is `jax.nn.sigmoid`.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# `first[:, None]` has a shape that broadcasts against `hidden`. Clear before anything else uses
# `hidden`.
#
# </details>


# %%
def gru_step(weights: dict[str, Array], hidden: Array, inputs: Array, first: Array) -> Array:
    # BEGIN SOLUTION
    hidden = jnp.where(first[:, None], 0.0, hidden)
    x_r, x_z, x_n = jnp.split(inputs @ weights["input"], 3, axis=-1)
    h_r, h_z, h_n = jnp.split(hidden @ weights["hidden"], 3, axis=-1)
    read, keep = jax.nn.sigmoid(x_r + h_r), jax.nn.sigmoid(x_z + h_z)
    return keep * hidden + (1 - keep) * jnp.tanh(x_n + read * h_n)
    # END SOLUTION


check("gru_step", gru_step)

# %% [markdown] tags=["solution"]
# **Why this is right.** Clearing comes first, so the new episode's first observation is written
# into an empty memory. Clearing afterwards would erase it.

# %% [markdown]
# ## 4.2 Replay a rollout
#
# *Difficulty 2 of 3, about 10 minutes.*
#
# `step(hidden, inputs, first)` returns the next memory, and does its own clearing. Here `hidden`
# is the memory that the rollout began with, `inputs` is `[time, envs, n]` and `first` is `[time,
# envs]`. Return the memory *after* each step, `[time, envs, size]`.
#
# <details><summary>Hint 1</summary>
#
# This is a `scan` along `(inputs, first)`.
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Its carry starts at `hidden`, not at zeros: a rollout usually begins in mid-episode.
#
# </details>


# %%
def replay(step: Callable, hidden: Array, inputs: Array, first: Array) -> Array:
    # BEGIN SOLUTION
    def one(hidden: Array, now: tuple[Array, Array]) -> tuple[Array, Array]:
        hidden = step(hidden, *now)
        return hidden, hidden

    return jax.lax.scan(one, hidden, (inputs, first))[1]
    # END SOLUTION


check("replay", replay)

# %% [markdown] tags=["solution"]
# **Why this is right.** It makes the same calls as the rollout made, from the same start, so with
# the same weights it gives the same memories and ratios of 1.

# %% [markdown]
# ## 4.3 Bug hunt: the agent that cannot remember
#
# *Difficulty 3 of 3, about 20 minutes.*
#
# To save storage, this trainer works the `first` flags out again from `last` when it replays. It
# runs, and never solves the memory probe. Its learning rate falls to 0 in the last column of the
# printout: what should the KL be there? Find the fault, and write `first_flags`. `last` is
# `[time, envs]`, and `began`, `[envs]`, says whether row 0 is a first step. Flags are booleans.
#
# <details><summary>Hint 1</summary>
#
# Write out `last` and `first` for two episodes of three steps each. What does `suspect_flags`
# return?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# Row `t` is a first step if row `t - 1` was a last step.
#
# </details>


# %%
def suspect_flags(last: Array, began: Array) -> Array:
    return last.at[0].set(began)


def train(kind: type[Trainer], memory: Memory) -> dict[str, Array]:
    """Each metric on the memory probe, as `[seeds, updates]`."""
    env, params = envs.make("Memory-probe")
    trainer = kind(env, Agent(memory, actions=2, heads=(16,)), envs=32, rollout=12)
    hyper = Hyperparameters(learning_rate=0.01, anneal_updates=100)
    keys = jax.random.split(jax.random.key(0), 5)
    return jax.lax.map(lambda key: trainer.train(key, params, hyper, 101)[1], keys)


def hunt(flags: Callable) -> None:
    class Thrifty(Trainer):
        def loss(self, weights, memory, rollout, advantage, hyper):
            rollout = rollout._replace(first=flags(rollout.last, rollout.first[0]))
            return super().loss(weights, memory, rollout, advantage, hyper)

    metrics = train(Thrifty, GRU(8))
    for name in ("mean_return", "entropy", "approximate_kl", "explained_variance"):
        print(f"{name:20}", *(f"{x:8.4f}" for x in metrics[name].mean(axis=0)[::20]))


hunt(suspect_flags)


# %%
def first_flags(last: Array, began: Array) -> Array:
    # BEGIN SOLUTION
    return jnp.concatenate([began[None], last[:-1]])
    # END SOLUTION


check("first_flags", first_flags)

# %% [markdown] tags=["solution"]
# **Why this is right.** The suspect cleared the memory one row early, just before the answer, so
# no gradient could reach the light. The rollout cleared it correctly, so the two disagreed: the
# KL is above 0 even when the weights stand still. `hunt(first_flags)` solves the probe.

# %% [markdown]
# ## 4.4 Bug hunt: the critic that fears the clock
#
# *Difficulty 2 of 3, about 10 minutes.*
#
# This task pays 1 at every step for ever, and we stop watching after every fourth. With a
# discount of 0.9 its value is 10. The critic below settles far from that. Write `value_after`,
# which gives the value of what follows each step. `reached_value` is the critic's value of the
# state that the step led to, before any reset. A step may be both terminated and truncated.
#
# <details><summary>Hint 1</summary>
#
# Which of the two flags means that the task itself has no future?
#
# </details>
#
# <details><summary>Hint 2</summary>
#
# You need only one of them.
#
# </details>


# %%
def suspect_value(reached_value: Array, terminated: Array, truncated: Array) -> Array:
    return jnp.where(terminated | truncated, 0.0, reached_value)


def settle(value_of: Callable) -> None:
    value, terminated, truncated = 0.0, jnp.zeros(4, bool), jnp.arange(4) == 3
    for _ in range(100):
        errors = 1 + 0.9 * value_of(jnp.full(4, value), terminated, truncated) - value
        value += errors.mean()
    print(f"value {value:.2f}, errors in one episode {errors.round(2)}")


settle(suspect_value)


# %%
def value_after(reached_value: Array, terminated: Array, truncated: Array) -> Array:
    # BEGIN SOLUTION
    return jnp.where(terminated, 0.0, reached_value)
    # END SOLUTION


check("value_after", value_after)

# %% [markdown] tags=["solution"]
# **Why this is right.** A time limit belongs to our bookkeeping, not to the task. The give-away
# was an error that never went away: a large negative surprise on each last step, which nothing in
# the state could predict. `settle(value_after)` gives 10.

# %% [markdown]
# ## All together: your own recurrent PPO
#
# This cell takes your four functions from the saved notebook 3, and your GRU and replay from this
# one. It trains five seeds with them on the memory probe, and five with memlab's.

# %%
names = ("gae", "clipped_loss", "entropy_of", "critic_loss")
mine = dict(zip(names, from_notebook("03-ppo.ipynb", *names), strict=True))


class YourGRU(Memory):
    def setup(self):
        start = nn.initializers.lecun_normal()
        shapes = {"input": (5, 24), "hidden": (8, 24)}
        self.weights = {name: self.param(name, start, shape) for name, shape in shapes.items()}

    def initial_state(self, envs):
        return jnp.zeros((envs, 8))

    def step(self, state, inputs):  # the agent has cleared the state already
        hidden = gru_step(self.weights, state, inputs, jnp.zeros(len(state), bool))
        return hidden, hidden

    def unroll(self, state, inputs, first):
        return replay(lambda *x: gru_step(self.weights, *x), state, inputs, first)


class YourTrainer(Trainer):
    def advantages(self, rollout, hyper):
        r = rollout
        return mine["gae"](
            r.reward, r.value, r.next_value, r.last, hyper.discount, hyper.gae_lambda
        )

    def loss(self, weights, memory, rollout, advantage, hyper):
        inputs = (memory, rollout.observation, rollout.first)
        policy, value = self.agent.apply(weights, *inputs, method="replay")
        target, log_prob = rollout.value + advantage, policy.log_prob(rollout.action)
        advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
        flat = (log_prob.ravel(), rollout.log_prob.ravel(), advantage.ravel())
        total = (
            mine["clipped_loss"](*flat, hyper.clip)
            + hyper.value_weight * mine["critic_loss"](value.reshape(-1, 1), target.ravel())
            - hyper.entropy * mine["entropy_of"](policy.logits.reshape(-1, 2))
        )
        return total, {}


if ready(gru_step=gru_step, replay=replay, **mine):
    yours, theirs = (
        train(YourTrainer, YourGRU())["mean_return"],
        train(Trainer, GRU(8))["mean_return"],
    )
    figure, [ax] = book.new_figure()
    book.band(ax, range(101), yours, label="Yours")
    book.band(ax, range(101), theirs, label="memlab's", linestyle="--")
    ax.set(xlabel="Update", ylabel="Return of an episode")
    ax.legend()
    book.figure(figure, "Two learning curves.", "Means of 5 seeds, with 95% intervals.")
    print(f"Your final return: {yours[:, -5:].mean():.2f} of 1")
