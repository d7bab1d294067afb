"""With `jax_enable_x64` on, as many people have it for other work."""

import json
import os
import subprocess
import sys
from functools import partial

import jax
import numpy as np
import pytest

import memlab
from memlab import InContext, envs, studies
from memlab.accumulation import in_weights
from memlab.agents import GRU, Agent, NoMemory, Slots
from memlab.envs import InContextSequence, InWeightsSequence
from memlab.envs.maze import TMaze
from memlab.episodic import analysis
from memlab.episodic.memory import EpisodicLSTM
from memlab.episodic.task import TwoStep
from memlab.evaluation import agent_policy, evaluate
from memlab.experiments.in_context.record import lineage_of
from memlab.frontier.agent import SetAgent
from memlab.frontier.task import Coverage, generate
from memlab.ppo import Hyperparameters, Trainer
from memlab.world_model import make_loop
from memlab.world_model.recipe import real_and_imagined

pytestmark = pytest.mark.filterwarnings("error::FutureWarning", "error::UserWarning")


@pytest.fixture
def key():
    with jax.enable_x64(True):
        yield jax.random.key(0)


def with_params(env):
    return env, env.default_params


@pytest.mark.parametrize(
    ("make", "agent"),
    [
        (lambda: envs.make("CartPole-v1"), Agent(NoMemory(), 2)),
        (lambda: envs.make("Pendulum-v1"), Agent(GRU(4), 1, continuous=True)),
        (lambda: with_params(InContextSequence()), Agent(Slots(4, 24, 3), 3)),
        (lambda: with_params(TwoStep()), Agent(EpisodicLSTM(4), 2)),
        (lambda: with_params(TMaze()), Agent(GRU(4), 3)),
        (
            lambda: (Coverage(), Coverage().params_for(generate(0, 2, 8))),
            SetAgent(NoMemory(), 24, (4,)),
        ),
    ],
    ids=["cartpole", "pendulum", "slots", "two-step", "maze", "coverage"],
)
def test_the_trainer_and_the_evaluator_trace(key, make, agent):
    env, params = make()

    def train_and_evaluate(key):
        state, _ = Trainer(env, agent).train(key, params, Hyperparameters(), 2)
        return evaluate(env, params, agent_policy(agent, state.weights), key).mean_return

    assert jax.eval_shape(train_and_evaluate, key).dtype == np.float64


@pytest.mark.slow
def test_an_agent_learns(key):
    env, params = envs.make("Memory-probe")
    trainer = Trainer(env, Agent(GRU(8), 2, heads=(16,)), envs=32, rollout=12)
    hyper = Hyperparameters(learning_rate=0.01, anneal_updates=120, discount=0.8)
    assert jax.jit(partial(trainer.train, updates=120))(key, params, hyper)[0].mean_return > 0.95


def test_the_generations_and_the_analyses_trace(key):
    slots, dreaming = studies.agent("slots"), studies.agent("world-model")
    lineage = in_weights.InWeightsLineage(Trainer(InWeightsSequence(), Agent(GRU(4), 10)), 5)
    params, loop = lineage.trainer.env.default_params, make_loop(dreaming.settings)

    def everything(key):
        born = lineage.newborn(key, params)
        old, _ = lineage.update(born, params, Hyperparameters(), 4)
        two_step = with_params(TwoStep())
        return [
            lineage.succeed(old, born, params.sequence, True).elders,
            lineage_of(slots).generations(slots.weights, key, 2)[1].probabilities,
            analysis.play(*two_step, analysis.model_based(two_step[1]), key, 2).reward,
            real_and_imagined(*with_params(loop.env), loop.dreamer, dreaming.weights["agent"], key)[
                "imagined"
            ]["reward"],
        ]

    assert {x.dtype.name for x in jax.eval_shape(everything, key)} == {"float64"}


@pytest.mark.slow
def test_an_experiment_gives_the_same_numbers():
    command = [sys.executable, "-m", "memlab", "run", "in-context", "--preset", "lab", "--json"]
    printed = subprocess.check_output(command, env=os.environ | {"JAX_ENABLE_X64": "1"})
    usual = memlab.run(InContext(preset="lab")).summary()
    assert json.loads(printed)["score_by_trial"] == usual["score_by_trial"]
