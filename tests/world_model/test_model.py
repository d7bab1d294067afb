import jax
import jax.numpy as jnp
import numpy as np
import pytest

from memlab import WorldModel
from memlab.registry import plan
from memlab.world_model.dreamer import Dreamer, lambda_returns, reach, standardise
from memlab.world_model.model import StateSpaceModel, balanced_kl, kl, straight_through
from memlab.world_model.replay import Steps

KEY = jax.random.key(0)
MODEL = StateSpaceModel(observation_size=3, actions=2, size=8, latents=2, classes=3)
DREAMER = Dreamer(MODEL, horizon=3, starts=4)
LOGITS = jnp.log(jnp.array([0.2, 0.3, 0.5]))


def test_a_straight_through_sample_is_one_hot_with_the_right_odds():
    drawn = straight_through(LOGITS, jax.random.gumbel(KEY, (10_000, 3)))
    assert set(np.unique(drawn)) == {0, 1}
    np.testing.assert_allclose(drawn.mean(axis=0), [0.2, 0.3, 0.5], atol=0.02)


def test_its_gradient_is_that_of_the_probabilities():
    slopes = jax.jacobian(straight_through)(LOGITS, jnp.array([5.0, 0, 0]))
    np.testing.assert_allclose(slopes, jax.jacobian(jax.nn.softmax)(LOGITS), atol=1e-6)


def test_balancing_keeps_the_kl_and_divides_its_gradient():
    pair = jnp.log(jnp.array([[0.5, 0.5]] * 2)), jnp.log(jnp.array([[0.9, 0.1]] * 2))
    assert kl(*pair) == pytest.approx(np.log(0.5 / 0.9) + np.log(0.5 / 0.1))
    assert balanced_kl(*pair, 0.8) == pytest.approx(kl(*pair))
    posterior, prior = jax.grad(kl, (0, 1))(*pair)
    balanced = jax.grad(balanced_kl, (0, 1))(*pair, 0.8)
    np.testing.assert_allclose(balanced, [0.2 * posterior, 0.8 * prior], atol=1e-6)


@pytest.mark.parametrize(("mix", "first"), [(0, 1 + 0.5 * 10), (1, 1 + 0.5 * 6), (0.5, 5)])
def test_lambda_returns_on_a_worked_case(mix, first):
    reward, discount, value = jnp.array([[1, 2], [0.5, 0.2], [10, 20]])
    np.testing.assert_allclose(lambda_returns(reward, discount, value, mix), [first, 6])


def test_nothing_counts_after_an_imagined_or_a_real_end():
    discount = jnp.array([[0.5, 0.5], [0, 0.5], [0.5, 0.5], [0.5, 0.5]])
    assert reach(jnp.array([True, False]), discount).T.tolist() == [[1, 0.5, 0, 0], [0] * 4]


@pytest.fixture(scope="module")
def steps():
    first = jnp.zeros((6, 4), bool).at[3].set(True)
    observation, reward = 5 + 2 * jax.random.normal(KEY, (6, 4, 3)), jnp.ones((6, 4))
    return Steps(observation, jnp.ones((6, 4), int), reward, first, jnp.roll(first, -1, 0))


@pytest.fixture(scope="module")
def learner(steps):
    return jax.jit(DREAMER.init)(KEY, steps)


def test_an_episodes_start_resets_the_latent_state(steps, learner):
    follow = jax.jit(lambda x: MODEL.apply(learner.weights["model"], x, KEY, method="follow")[0])
    other = steps._replace(
        observation=steps.observation.at[:3].multiply(-1), action=steps.action.at[:4].set(0)
    )
    one, other = follow(steps).features, follow(other).features
    np.testing.assert_array_equal(one[3:], other[3:])
    assert abs(one[2] - other[2]).max() > 0.01


@pytest.fixture(scope="module")
def learn(steps):
    hyper, compiled = plan(WorldModel()).inputs.extra["hyper"], jax.jit(DREAMER.learn)
    return lambda learner, **changes: compiled(learner, steps, KEY, hyper._replace(**changes))[0]


def equal(one, other):
    return all(jax.tree.leaves(jax.tree.map(np.array_equal, one, other)))


def test_the_target_critic_is_synced_at_intervals(learner, learn):
    history = [learner]
    for _ in range(7):
        history.append(learn(history[-1], target_every=3))
    for updates, one in enumerate(history[2:], start=2):
        assert equal(one.weights["target"], history[updates // 3 * 3].weights["critic"])
        assert equal(one.weights["target"], one.weights["critic"]) == (updates % 3 == 0)


def test_the_actor_learns_from_the_model_and_never_the_other_way(learner, learn):
    # The untrained model imagines no reward, so the real rewards of 1 cannot reach the actor yet.
    once = learn(learner)
    assert equal(once.weights["critic"], learner.weights["critic"])
    one, other = learn(once).weights, learn(once, discount=0.1, entropy=1.0).weights
    assert equal(one["model"], other["model"])
    assert not equal(one["actor"], other["actor"])
    assert not equal(one["critic"], learner.weights["critic"])


def test_observations_are_standardised_by_what_was_replayed(steps, learner, learn):
    seen = standardise(learn(learner).weights, steps.observation)
    np.testing.assert_allclose([seen.mean((0, 1)), seen.std((0, 1))], [[0] * 3, [1] * 3], atol=1e-4)
