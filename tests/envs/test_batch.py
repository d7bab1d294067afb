import gymnax
import jax
import jax.numpy as jnp
import pytest

from memlab import PPO, SettingsError, envs
from memlab.envs.batch import reset_all, step_all
from memlab.registry import plan

KEYS = jax.random.split(jax.random.key(0), 2)


@pytest.mark.parametrize("name", sorted(set(gymnax.registered_envs) - {"MNISTBandit-bsuite"}))
def test_ppo_traces_on_every_gymnax_environment(name):
    recipe, inputs, *_ = plan(PPO(env=name, envs=4, rollout=2))
    state = jax.eval_shape(recipe.start, inputs)
    after, metrics = jax.eval_shape(recipe.update, inputs, state)
    assert jax.tree.map(jnp.shape, after) == jax.tree.map(jnp.shape, state)
    assert metrics["mean_return"].shape == ()


def test_a_numbered_state_is_shown_one_hot():
    env, params = envs.make("FrozenLake-misc")
    assert reset_all(env, params, KEYS)[0].tolist() == [[1] + [0] * 15] * 2


def test_continuous_actions_are_clipped_to_the_space():
    env, params = envs.make("MountainCarContinuous-v0")
    state = reset_all(env, params, KEYS)[1]
    wild, tame = (step_all(env, params, KEYS, state, jnp.full((2, 1), x)) for x in (50.0, 1.0))
    assert wild.reward.tolist() == tame.reward.tolist()


def test_an_unknown_environment_lists_the_known_ones():
    with pytest.raises(SettingsError, match=r"env must be one of .*CartPole-v1.*got 'cartpole'"):
        envs.make("cartpole")
