import jax
import jax.numpy as jnp
import numpy as np
import pytest

from memlab import envs
from memlab.agents import GRU, LSTM, Agent, NoMemory, Recall, StateSpace, Transformer, Window
from memlab.ppo import Hyperparameters, Trainer
from memlab.ppo.rollout import collect, start_players


def trained_rollout(name, memory):
    """Four steps of 256 new episodes, after training with a discount of 0.8."""
    env, params = envs.make(name)
    agent = Agent(memory, 2, heads=(16,))
    hyper = Hyperparameters(learning_rate=0.01, anneal_updates=120, discount=0.8)

    @jax.jit
    def train_and_play(key):
        state, _ = Trainer(env, agent, envs=32, rollout=12).train(key, params, hyper, 120)
        players = start_players(env, params, agent, key, 256)
        return collect(env, params, agent, state.weights, players, key, 4)[1]

    return train_and_play(jax.random.key(0))


def mean_return(rollout):
    return rollout.episode_return.sum() / rollout.last.sum()


def test_value_probe():
    rollout = trained_rollout("Value-probe", NoMemory())
    np.testing.assert_allclose(rollout.value, rollout.observation[..., 0], atol=0.03)


def test_discount_probe():
    values = trained_rollout("Discount-probe", NoMemory()).value[:3]
    np.testing.assert_allclose(values.mean(axis=1), [0.64, 0.8, 1], atol=0.03)


def test_truncation_is_bootstrapped():
    np.testing.assert_allclose(trained_rollout("Truncation-probe", NoMemory()).value, 5, atol=0.1)


def test_policy_probe():
    assert mean_return(trained_rollout("Policy-probe", NoMemory())) > 0.95


@pytest.mark.slow
@pytest.mark.parametrize("name", ["Memory-probe", "Reset-probe"])
def test_only_an_agent_with_memory_solves(name):
    assert mean_return(trained_rollout(name, GRU(8))) > 0.95
    assert mean_return(trained_rollout(name, NoMemory())) < 0.6


@pytest.mark.slow
@pytest.mark.parametrize(("name", "width"), [("Memory-probe", 5), ("Reset-probe", 3)])
@pytest.mark.parametrize("kind", [Window, LSTM, StateSpace, Transformer, Recall])
def test_every_standard_memory_solves(kind, name, width):
    more = {Window: [width], Transformer: [4], Recall: [4]}.get(kind, [])
    assert mean_return(trained_rollout(name, kind(8, *more))) > 0.95


@pytest.mark.slow
def test_a_memory_that_is_never_cleared_fails_the_reset_probe():
    class NeverCleared(GRU):
        def clear(self, state, first):
            return state

        def unroll(self, state, inputs, first):
            return super().unroll(state, inputs, jnp.zeros_like(first))

    assert mean_return(trained_rollout("Reset-probe", NeverCleared(8))) < 0.8
