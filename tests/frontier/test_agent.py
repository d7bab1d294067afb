from functools import cache

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from memlab.agents import NoMemory
from memlab.evaluation import agent_policy, evaluate
from memlab.frontier.agent import SetAgent, attend
from memlab.frontier.task import Coverage
from memlab.ppo import Trainer

both = pytest.mark.parametrize("attention", [True, False])


@cache
def network(attention):
    agent = SetAgent(NoMemory(), 6, (8,), (8,), attention=attention)
    shapes = jax.eval_shape(agent.init, jax.random.key(0), (), jnp.zeros(54), None)
    random = np.random.default_rng(0)  # fresh weights would score every path alike
    weights = jax.tree.map(lambda x: np.float32(random.normal(0, 0.5, x.shape)), shapes)

    @jax.jit
    def decide(rows):
        _, policy, value = agent.apply(weights, (), rows.ravel(), None)
        return policy.probs, value, policy.entropy()

    return decide


def paths(seed, pending, places=6):
    rows = np.random.default_rng(seed).normal(size=(places, 9))
    rows[:, 0] = np.arange(places) < pending
    return rows


@both
@given(st.integers(0, 999), st.integers(1, 6), st.permutations(range(6)))
def test_order_changes_nothing(attention, seed, pending, order):
    rows, order = paths(seed, pending), np.array(order)
    (probs, value, _), (shuffled, same, _) = map(network(attention), (rows, rows[order]))
    np.testing.assert_allclose(shuffled, probs[order], atol=1e-4)
    np.testing.assert_allclose(same, value, atol=1e-4)


@both
@given(st.integers(0, 999), st.integers(1, 6))
def test_neither_the_amount_of_padding_nor_what_is_in_it_changes_anything(attention, seed, pending):
    rows, padded = paths(seed, pending), 100 * paths(seed + 1, 0, places=11)
    padded[:pending] = rows[:pending]
    (probs, *rest), (longer, *same) = map(network(attention), (rows, padded))
    np.testing.assert_allclose(longer[:6], probs, atol=1e-4)
    np.testing.assert_allclose(same, rest, atol=1e-4)
    assert not longer[pending:].any()


@both
def test_only_with_attention_does_a_third_path_change_the_odds_of_two(attention):
    two, three = (network(attention)(paths(0, pending))[0] for pending in (2, 3))
    assert np.isclose(two[0] / two[1], three[0] / three[1], rtol=1e-3) != attention


@both
def test_an_empty_frontier_gives_finite_numbers(attention):
    assert all(np.isfinite(x).all() for x in network(attention)(paths(0, 0)))


def test_attention_on_a_worked_case():
    queries = jnp.full((1, 4), np.log(3) / 2)  # the matches are log 3 and 0: weights 3/4 and 1/4
    keys, values = jnp.array([1.0, 0, 9])[:, None] * jnp.ones(4), jnp.array([[4.0], [8], [99]])
    assert attend(queries, keys, values, jnp.array([True, True, False])).item() == pytest.approx(5)


class Mine(SetAgent):
    """One of a student's own, whose replay is checked before it trains."""


def test_a_set_agent_of_ones_own_trains_and_then_plays_a_frontier_of_another_size():
    small, large = Coverage(budget=4, places=2), Coverage(budget=8, places=4)
    trainer = Trainer(small, Mine(NoMemory(), 2, (4,), (4,)), envs=2, rollout=2)

    def episodes(key):
        policy = agent_policy(trainer.agent, trainer.init(key, small.default_params).weights)
        return evaluate(large, large.default_params, policy, key, episodes=3).episodes

    assert jax.jit(episodes)(jax.random.key(0)) == 3
