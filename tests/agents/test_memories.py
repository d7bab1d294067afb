from functools import partial

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pytest

from memlab import SettingsError, envs
from memlab.agents import GRU, Agent, Memory, NoMemory, Recall, Slots, StateSpace, Transformer
from memlab.agents.fast import dense, sigmoid
from memlab.agents.gru import gru_cell
from memlab.agents.recall import GatedRecall
from memlab.envs import InContextSequence, InWeightsSequence
from memlab.envs.observation import Observation
from memlab.ppo import Trainer
from memlab.ppo.rollout import collect

KEY = jax.random.key(0)
close = partial(np.testing.assert_allclose, atol=2e-4, rtol=2e-4)


@pytest.fixture(autouse=True)
def _exact_products():
    with jax.default_matmul_precision("highest"):
        yield


def test_gru_cell_equals_flax_given_the_same_weights():
    x, hidden = jax.random.normal(KEY, (2, 5, 4))
    cell = nn.GRUCell(4)
    weights = cell.init(KEY, hidden, x)
    kernels = {name: layer["kernel"] for name, layer in weights["params"].items()}
    from_input = x @ jnp.hstack([kernels[name] for name in ("ir", "iz", "in")])
    from_hidden = hidden @ jnp.hstack([kernels[name] for name in ("hr", "hz", "hn")])
    close(gru_cell(hidden, from_input, from_hidden), cell.apply(weights, hidden, x)[0])


def test_fast_layers_equal_the_plain_ones_in_value_and_gradient():
    x = jax.random.normal(KEY, (3, 2, 4))
    weights = nn.Dense(5).init(KEY, x)

    def both(layer, squash):
        def total(weights, x):
            return (squash(layer.apply(weights, x)) ** 2).sum()

        return jax.value_and_grad(total, (0, 1))(weights, x)

    jax.tree.map(close, both(dense(5), sigmoid), both(nn.Dense(5), jax.nn.sigmoid))


# The spans are shorter than some episodes, and longer than others.
FAST = {
    "gru": GRU(6),
    "slots": Slots(4, length=3, symbols=2),
    "ssm": StateSpace(5),
    "transformer": Transformer(6, span=4),
    "recall": Recall(6, span=5, actions=2),
    "recall-gated": GatedRecall(6, span=5, actions=2),
    "recall-bare": Recall(6, span=5),
}


@pytest.fixture(scope="module")
def played():
    """The observations and first steps of two rollouts. The second starts in mid-episode."""
    env = InContextSequence(symbols=2, length=3, trials=3, advisers=2)
    agent, params = Agent(NoMemory(), 2), env.default_params

    @jax.jit
    def play(key):
        state = Trainer(env, agent, envs=16).init(key, params)
        return collect(env, params, agent, state.weights, state.players, key, 40)[1]

    rollout = jax.device_get(play(KEY))
    assert rollout.first[21:].any()
    assert not rollout.first[20].all()
    return list(zip(np.split(rollout.observation, 2), np.split(rollout.first, 2), strict=True))


@pytest.mark.parametrize("memory", FAST.values(), ids=FAST)
def test_a_fast_unroll_equals_stepping_in_value_and_gradient(memory, played):
    @jax.jit
    def fast_and_plain(earlier, rollout):
        empty = memory.initial_state(16)
        weights = memory.init(KEY, empty, earlier[0][0], method="step")

        def step(state, now):
            return memory.apply(weights, memory.clear(state, now[1]), now[0], method="step")

        start, _ = jax.lax.scan(step, empty, earlier)

        def features(weights, unroll):
            out = memory.apply(weights, start, *rollout, method=unroll)
            return jnp.sin(3 * out).sum(), out

        slopes = jax.grad(features, has_aux=True)
        return [slopes(weights, unroll) for unroll in (type(memory).unroll, Memory.unroll)]

    jax.tree.map(partial(close, atol=2e-3), *fast_and_plain(*played))


def test_slots_point_one_forward_after_a_right_symbol_and_back_after_a_trial():
    slots = Slots(2, length=4, symbols=2)

    def seen(reward, ended):
        parts = jnp.eye(2)[:1] * abs(reward), [ended], [reward], jnp.zeros((1, 1))
        return Observation(*(jnp.asarray(x, float) for x in parts)).to_vector()

    state = slots.initial_state(1)
    weights = slots.init(KEY, state, seen(0, 0), method=Slots.step)
    pointers = []
    for reward, ended in [(0, 0), (1, 0), (1, 0), (-1, 1), (1, 0)]:
        state, _ = slots.apply(weights, state, seen(reward, ended), method=Slots.step)
        pointers.append(int(state.pointer[0]))
    assert pointers == [0, 1, 2, 0, 1]
    right, wrong = weights["params"]["write_outcome"]["kernel"][np.array([0, 2])]
    close(state.slots[0], [2 * right, right, wrong, [0, 0]])


@pytest.mark.parametrize(
    ("env", "message"),
    [
        (InContextSequence(play_on=True), "play_on must be False"),
        (InWeightsSequence(), "env must be an InContextSequence"),
        (envs.make("CartPole-v1")[0], "env must be an InContextSequence"),
        (InContextSequence(length=5), "length and symbols must be the environment's, 5 and 3"),
    ],
)
def test_slots_refuse_a_task_that_their_pointer_cannot_follow(env, message):
    with pytest.raises(SettingsError, match=message):
        Trainer(env, Agent(Slots(8, 24, 3), 3))
