import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pytest

from memlab import Episodic, SettingsError, envs
from memlab.agents import Agent
from memlab.agents.lstm import LSTM, LSTMState
from memlab.episodic.analysis import lesioned
from memlab.episodic.memory import Dictionary, EpisodicLSTM, recall, write
from memlab.episodic.task import TwoStep
from memlab.evaluation import Policy
from memlab.ppo import Trainer
from memlab.registry import plan

KEY = jax.random.key(0)


def filled(values):
    dictionary = Dictionary(jnp.zeros((1, 4, 2)), jnp.full((1, 4, 1), 99.0), jnp.zeros(1, int))
    for key, value in zip(([1, 0], [0, 1], [0, 1]), values, strict=True):
        dictionary = write(dictionary, jnp.array([key], float), value[None, None])
    return dictionary


@pytest.mark.parametrize(("query", "value"), [([0.9, 0.2], 5), ([0, 1], 6), ([0.01, 0], 5)])
def test_recall_takes_the_nearest_written_key_and_the_oldest_of_equals(query, value):
    assert recall(filled(jnp.array([5.0, 6, 7])), jnp.array([query], float)).item() == value


def test_a_gradient_reaches_the_recalled_value_and_no_other():
    gradient = jax.grad(lambda x: recall(filled(x), jnp.array([[0.0, 1]])).sum())(jnp.ones(3))
    np.testing.assert_array_equal(gradient, [0, 1, 0])


def test_the_lstm_is_flaxs():
    hidden, cell, inputs = jax.random.normal(KEY, (3, 2, 3))
    weights = LSTM(3).init(KEY, LSTMState(hidden, cell), inputs, method="step")
    kernels = jnp.split(weights["params"]["project"]["kernel"], 4, axis=1)
    theirs = {}
    for gate, kernel in zip("figo", kernels, strict=True):
        theirs[f"i{gate}"] = {"kernel": kernel[:3]}
        theirs[f"h{gate}"] = {"kernel": kernel[3:], "bias": jnp.zeros(3)}
    expected = nn.LSTMCell(3).apply({"params": theirs}, (cell, hidden), inputs)[0][::-1]
    actual = LSTM(3).apply(weights, LSTMState(hidden, cell), inputs, method="step")[0]
    np.testing.assert_allclose(actual, expected, atol=1e-5)


@pytest.fixture(scope="module")
def unroll():
    memory, inputs = EpisodicLSTM(4, capacity=6), jax.random.normal(KEY, (6, 2, 39))
    state = memory.initial_state(2)
    weights = memory.init(KEY, state, inputs[0], method="step")

    def run(inputs, first=(), weights=weights, memory=memory):
        first = jnp.zeros(inputs.shape[:2], bool).at[jnp.array(first, int)].set(True)
        return memory.apply(weights, memory.initial_state(2), inputs, first, method="unroll")

    return run, inputs, weights


def test_with_its_gate_shut_it_is_the_plain_lstm(unroll):
    run, inputs, weights = unroll
    shut = {"kernel": weights["params"]["reinstate"]["kernel"], "bias": jnp.full(4, -1e3)}
    shut = {"params": weights["params"] | {"reinstate": shut}}
    plain = run(inputs, memory=LSTM(4))
    np.testing.assert_allclose(run(inputs, weights=shut), plain, atol=1e-6)
    assert abs(run(inputs) - plain).max() > 0.01


def test_nothing_is_recalled_from_an_earlier_episode(unroll):
    run, inputs, _ = unroll
    np.testing.assert_allclose(run(inputs, first=[3])[3:], run(inputs[3:]), atol=1e-6)


def test_a_lesion_touches_only_its_units():
    units, unchanged = jnp.array([[1, 0, 1, 0]]), Policy(lambda memory, *_: (memory, None))
    memory, _ = lesioned(unchanged, units, 1.0).act(EpisodicLSTM(4).initial_state(1), None, KEY)
    np.testing.assert_array_equal(memory.lstm.cell != 0, units)


@pytest.mark.parametrize("env", [TwoStep(101), envs.make("Memory-probe")[0]])
def test_an_environment_that_does_not_fit_is_refused(env):
    with pytest.raises(SettingsError, match="env must be a TwoStep of at most 100 trials"):
        Trainer(env, Agent(EpisodicLSTM(4), 2))


def test_the_two_agents_differ_only_in_the_dictionary():
    recipe = plan(Episodic()).recipe
    with_lstm = recipe.trainer.agent.clone(memory=LSTM(recipe.trainer.agent.memory.size))
    assert Trainer(**vars(recipe.trainer) | {"agent": with_lstm}) == recipe.baseline
