import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax.traverse_util import flatten_dict
from pytest import approx

from memlab import InWeights
from memlab.accumulation.in_weights import expected_score
from memlab.evaluation import agent_policy, evaluate
from memlab.registry import plan

SMALL = {"symbols": 2, "length": 5, "population": 3, "memory_size": 4, "heads": (4, 4)}
LAST_TWO_LAYERS = {"actor/layer_1", "critic/layer_1", "policy_output", "value_output"}


@pytest.fixture(scope="module")
def generations():
    """An old generation whose members differ, and a newborn one."""
    recipe, inputs, *_ = plan(InWeights(**SMALL))
    start = jax.jit(recipe.start)
    old = start(inputs)
    random = np.random.default_rng(0)
    weights = jax.tree.map(lambda x: x + 0.5 * random.normal(size=x.shape), old.members.weights)
    return old._replace(members=old.members._replace(weights=weights)), start(
        inputs._replace(stage=1)
    )


def layers_from(source, generation):
    ours, theirs = (
        flatten_dict(x.members.weights["params"], sep="/") for x in (generation, source)
    )
    return {name.rsplit("/", 1)[0] for name in ours if np.array_equal(ours[name], theirs[name])}


def test_expected_score_worked_case():
    table = jnp.array([[0.2, 0.8], [0.5, 0.5], [0.9, 0.1]])
    assert expected_score(table, jnp.array([1, 0, 1])) == approx(0.8 + 0.4 + 0.04)


@pytest.mark.slow
def test_expected_score_agrees_with_playing_alone(generations):
    recipe, inputs, *_ = plan(InWeights(**SMALL))
    members = generations[0].members.weights
    exact = float(recipe.measure(inputs, members)["scores"][0])
    policy = agent_policy(recipe.trainer.agent, jax.tree.map(lambda x: x[0], members))
    alone = inputs.params.replace(visibility=0.0)
    played = evaluate(recipe.trainer.env, alone, policy, jax.random.key(0), episodes=20_000)
    # Each step is right (+1) or wrong (-1), so the score is half of length plus return.
    assert (played.mean_length + played.mean_return) / 2 == approx(exact, abs=0.03)


def test_elders_are_the_old_members_with_the_best_last(generations):
    recipe, inputs, *_ = plan(InWeights(**SMALL))
    new = recipe.inherit(inputs._replace(stage=1), *generations)
    scores = recipe.measure(inputs, generations[0].members.weights)["scores"]
    assert len(set(scores.tolist())) == 3
    np.testing.assert_allclose(expected_score(new.elders, inputs.params.sequence), np.sort(scores))


@pytest.mark.parametrize(
    ("method", "stage", "kept", "uniform_advisers"),
    [
        ("accumulation", 2, "nothing", False),
        ("accumulation-resets", 1, "nothing", False),
        ("accumulation-resets", 2, "all but the last two layers", False),
        ("resets", 1, "all but the last two layers", True),
        ("alone", 1, "everything", True),
        ("random-advisers", 1, "everything", True),
    ],
)
def test_what_crosses_a_boundary(generations, method, stage, kept, uniform_advisers):
    old, fresh = generations
    recipe, inputs, *_ = plan(InWeights(method=method, **SMALL))
    new = recipe.inherit(inputs._replace(stage=jnp.int32(stage)), old, fresh)
    everything = layers_from(old, old)
    expected = {"nothing": set(), "everything": everything}.get(kept, everything - LAST_TWO_LAYERS)
    assert layers_from(old, new) == expected
    assert layers_from(fresh, new) == everything - expected
    assert np.allclose(new.elders, 0.5) == uniform_advisers
    assert inputs.params.visibility == (method not in ("alone", "resets"))


def test_visibility_falls_over_a_life_and_restarts_with_the_next(generations):
    recipe, inputs, *_ = plan(InWeights(method="random-advisers", steps=3 * 512, **SMALL))
    update = jax.jit(recipe.update)
    now, seen = generations[1], []
    for _ in range(4):
        now, _ = update(inputs, now)
        seen.append(now.members.players.observation[..., -1].mean())
    assert seen == [1, approx(0.5, abs=0.2), 0, 1]
