from itertools import permutations

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from memlab.envs import InContextTask, InWeightsTask, tour
from memlab.envs.advisers import draw_oracle_p
from memlab.envs.tour import Tour, Traveller

KEY = jax.random.key(0)


def walk(task, world, actions):
    state, outcomes = task.start(KEY, world), []
    for action in actions:
        state, reward, ended = task.step(KEY, world, state, jnp.int32(action))
        outcomes.append((float(reward), bool(ended)))
    return outcomes


def test_a_leg_pays_for_being_short_and_a_second_visit_ends_the_trial():
    world = jnp.array([[0, 0], [0.3, 0.4], [1, 1]])
    rewards, ended = zip(*walk(Tour(3), world, [1, 0]), strict=True)
    assert rewards == pytest.approx([(2**0.5 - 0.5) / 2**0.5, -1])
    assert ended == (False, True)
    assert walk(Tour(3), world, [2]) == [(pytest.approx(0, abs=1e-6), False)]
    assert Tour(3).score(jnp.array([0.4, -1])).tolist() == pytest.approx([0.4, 0])


def test_the_references_of_a_worked_map():
    world, task = jnp.array([[0.4, 0], [0.5, 0], [0.0, 0], [0.8, 0]]), Tour(4)
    assert tour.nearest_neighbour(world).tolist() == [0, 1, 3, 2]
    lengths = {name: task.length_of(x) for name, x in task.references(KEY, world).items()}
    # The six orders take 1.4, 1.2, 1.2, 1.5, 1.2 and 1.7.
    expected = {"random_tour": 8.2 / 6, "nearest_neighbour": 1.2, "shortest_tour": 1.2}
    assert lengths == pytest.approx(expected, abs=1e-5)
    assert "shortest_tour" not in jax.eval_shape(Tour(24).references, KEY, jnp.zeros((24, 2)))


@pytest.mark.parametrize("cities", [3, 7])
def test_the_shortest_and_the_mean_tour_are_those_of_brute_force(cities):
    maps = np.random.default_rng(cities).random((20, cities, 2))
    orders = np.array([(0, *rest) for rest in permutations(range(1, cities))])
    lengths = np.linalg.norm(np.diff(maps[:, orders], axis=2), axis=-1).sum(axis=-1)
    found = jax.jit(jax.vmap(tour.shortest))(maps)
    np.testing.assert_array_equal(found, orders[lengths.argmin(axis=1)])
    mean = jax.jit(jax.vmap(tour.mean_random_length))(maps)
    np.testing.assert_allclose(mean, lengths.mean(axis=1), rtol=1e-5)


def test_oracles_measure_from_where_the_traveller_stands_and_name_only_new_cities():
    world = jnp.array([[0.0, 0], [0.9, 0], [0.1, 0], [0.7, 0]])
    state = Traveller(1, jnp.array([True, True, False, False]))
    np.testing.assert_allclose(Tour(4).oracle(world, state, 0.6), [0, 0, 0.2, 0.8], atol=1e-6)
    papers = Tour(4, softmax_oracles=True)
    for u in (0.0, 0.3, 0.8):  # the temperature is uniform up to 0.5
        odds = np.exp(0.6 / (0.5 - 0.5 * u))
        advice = papers.oracle(world, state, draw_oracle_p(jnp.float32(u), 1 / 3))
        np.testing.assert_allclose(advice, [0, 0, 1 / (1 + odds), odds / (1 + odds)], atol=1e-5)
    assert papers.oracle(world, state, jnp.float32(1)).tolist() == [0, 0, 0, 1]


@pytest.mark.parametrize("masked", [True, False])
@pytest.mark.parametrize("kind", [InContextTask, InWeightsTask])
def test_the_map_reaches_a_lone_traveller_only_through_its_rewards(kind, masked):
    env = kind(Tour(5, masked))

    def observations(world):
        params = env.default_params.in_world(world).replace(visibility=0.0)
        first, state = env.reset_env(KEY, params)

        def step(state, action):
            seen, state, reward, *_ = env.step_env(KEY, state, action, params)
            return state, (seen, reward)

        return first, *jax.lax.scan(step, state, jnp.array([3, 1, 4, 2]))[1]

    first, seen, rewards = jax.jit(jax.vmap(observations))(jax.random.uniform(KEY, (2, 5, 2)))
    assert (first[0] == first[1]).all()
    differs = (seen[0] != seen[1]).any(axis=0)
    expected = rewards[..., None] if kind is InContextTask else np.zeros((2, 4, 0))
    np.testing.assert_array_equal(seen[..., differs], expected)
