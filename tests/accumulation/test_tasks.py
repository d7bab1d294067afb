"""The task interface, live elders, and what passes between generations."""

from dataclasses import dataclass, replace
from functools import partial

import distrax
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from mine import NewWorld, OnlyTheBest

from memlab import Succession, Task, studies
from memlab.accumulation.elders import LiveElders
from memlab.accumulation.in_context import InContextLineage
from memlab.accumulation.in_weights import InWeightsLineage
from memlab.agents import GRU, Agent, NoMemory
from memlab.envs import (
    InContextSequence,
    InContextTask,
    InWeightsSequence,
    InWeightsTask,
    MemorySequence,
)
from memlab.experiments.in_context.record import lineage_of
from memlab.ppo import Hyperparameters, Trainer

KEY = jax.random.key(0)
STORED = studies.agent("slots")
TABLES = lineage_of(STORED)


class LiveInContext(InContextSequence):
    has_tables = False


class LiveInWeights(InWeightsSequence):
    has_tables = False


@dataclass(frozen=True)
class Garbled(NewWorld, OnlyTheBest):
    def pass_on(self, advice):
        return 0.7 * advice + 0.1


def lives_of(lineage, count=4, worlds=2):
    run = jax.vmap(partial(lineage.generations, STORED.weights, count=count))
    return jax.device_get(jax.jit(run)(jax.random.split(KEY, worlds)))


@pytest.mark.parametrize(
    "succession",
    [Succession(), pytest.param(Garbled(), marks=pytest.mark.slow)],
    ids=["usual", "own"],
)
def test_live_elders_give_the_lives_that_their_tables_give(succession):
    tables = replace(TABLES, succession=succession)
    (_, fast), (_, live) = lives_of(tables), lives_of(replace(tables, env=LiveInContext()))
    np.testing.assert_array_equal(fast.playing, live.playing)
    for name in ("observation", "action", "right"):
        np.testing.assert_array_equal(*(getattr(x, name)[fast.playing] for x in (fast, live)))
    assert fast.playing.sum() > 200


@pytest.mark.slow
def test_in_weights_live_elders_train_a_member_as_their_tables_do():
    def second_generation(env):
        trainer = Trainer(env, Agent(GRU(4), 2, heads=(4,)), envs=4, rollout=12, epochs=1)
        lineage, params = InWeightsLineage(trainer, 2, Best()), env.default_params

        @jax.jit
        def run(key):
            old, born = (lineage.newborn(x, params) for x in jax.random.split(key))
            noisy = jax.tree.map(lambda x: x + jax.random.normal(key, x.shape), old.members.weights)
            old = old._replace(members=old.members._replace(weights=noisy))
            new = lineage.succeed(old, born, params.sequence)
            scores = lineage.scores(noisy, params.sequence, key)
            return scores, lineage.update(new, params, Hyperparameters(), 100)[0].members

        return run(KEY)

    class Best(Succession):  # so that sampling error in the scores cannot change the order
        def choose(self, key, scores):
            return jnp.array([1, 0])

    sizes = {"symbols": 2, "length": 3, "advisers": 2}
    (exact, fast), (sampled, live) = map(
        second_generation, (InWeightsSequence(**sizes), LiveInWeights(**sizes))
    )
    np.testing.assert_allclose(sampled, exact, atol=0.35)  # three standard errors
    np.testing.assert_array_equal(fast.players.observation, live.players.observation)
    jax.tree.map(partial(np.testing.assert_allclose, atol=1e-5), fast.weights, live.weights)


@pytest.mark.parametrize(
    ("fast", "general"),
    [
        (InContextSequence(3, 3, 3, 2), InContextTask(MemorySequence(3, 3), 3, 2)),
        (InWeightsSequence(3, 3, advisers=2), InWeightsTask(MemorySequence(3, 3), advisers=2)),
    ],
    ids=["in context", "in weights"],
)
def test_the_sequence_as_a_task_has_the_rules_of_its_fast_form(fast, general):
    def play(env):
        params = env.default_params.in_world(jnp.array([2, 0, 1]))
        params = params.replace(oracle_prob=1.0, constant_visibility=True)

        def step(state, action):
            seen, state, *rest = env.step_env(KEY, state, action, params)
            return state, (seen, *rest)

        seen, state = env.reset_env(KEY, params)
        return seen, jax.lax.scan(step, state, jnp.array([2, 1, 2, 0, 1, 0]))[1]

    jax.tree.map(np.testing.assert_array_equal, play(fast), play(general))


@pytest.mark.slow
@pytest.mark.optimised
def test_the_trained_agent_accumulates_as_far_on_the_task():
    general = replace(TABLES, env=InContextTask(MemorySequence()))
    scores = lives_of(general, count=8, worlds=128)[1].scores[:, :, -1].mean(axis=(0, 2))
    np.testing.assert_allclose(scores, STORED.score_by_generation, atol=1.0)


class Somewhere(Task):
    """Each trial starts at a random one of four places, which is in view."""

    actions, steps = 4, 2

    def draw_world(self, key):
        return ()

    def start(self, key, world):
        return jax.random.randint(key, (), 0, 4)

    def step(self, key, world, state, action):
        return action, 0.0, False

    def best_action(self, world, state):
        return 0

    def view(self, world, state):
        return jax.nn.one_hot(state, 4)


class NamesThePlace(Agent):
    def __call__(self, state, observation, first):
        return state, distrax.Categorical(probs=observation[..., -4:]), None


def test_a_live_elder_sees_where_the_learner_stands():
    env = InContextTask(Somewhere(), trials=4, advisers=1)
    size = 4 + 2 + 5 + 4
    agent = NamesThePlace(NoMemory(), 4)
    elders = LiveElders(
        agent, Succession(), {}, (), jnp.zeros((1, size)).at[0, -1].set(1), jnp.zeros(1, bool)
    )
    params = env.default_params.replace(elders=elders, constant_visibility=True)

    def step(state, key):
        seen, state, *_ = env.step_env(key, state, jax.random.randint(key, (), 0, 4), params)
        return state, seen

    seen = jax.lax.scan(step, env.reset_env(KEY, params)[1], jax.random.split(KEY, 7))[1]
    assert len(set(seen[:, -4:].argmax(axis=1).tolist())) > 2
    np.testing.assert_array_equal(seen[:, 6:10], seen[:, -4:])


def test_a_succession_changes_the_world_and_what_is_passed_on():
    @dataclass(frozen=True)
    class Shifted(NewWorld):
        def pass_on(self, advice):
            return jnp.zeros_like(advice).at[..., 2].set(1)

    first, lives = lives_of(InContextLineage(TABLES.env, TABLES.agent, 3, Shifted()), count=3)
    worlds = (first[:, None] + np.arange(3)[:, None]) % 3
    truth = worlds[:, :, None, :, None]
    np.testing.assert_array_equal(lives.right, lives.playing & (lives.action == truth))
    heard = lives.observation[:, 1:, 0, 0, :, 5:-1].reshape(-1, 3)
    assert (heard == [0, 0, 1]).all()
