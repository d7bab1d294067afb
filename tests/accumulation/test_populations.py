"""Fewer elders than members, sizes that change, noise in copying and a changing world."""

from dataclasses import replace
from itertools import product

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import memlab
from memlab import RL2, InContext, InWeights, SettingsError, studies
from memlab.accumulation.baselines import best_of_ideal_scores, ideal_chances, ideal_scores
from memlab.accumulation.succession import Conditions, appoint, with_noise
from memlab.envs import InContextSequence, InContextTask, MemorySequence
from memlab.experiments.in_context.record import lineage_of
from memlab.registry import plan
from memlab.runs.in_progress import RunInProgress

KEY = jax.random.key(0)
AGENT = studies.agent("elders-3")


@pytest.mark.parametrize(
    ("born", "seats", "elders"),
    [(5, 5, [3, 0, 4, 1, 2]), (5, 2, [1, 2]), (2, 2, [0, 1]), (2, 4, [1, 1, 0, 1]), (1, 2, [0, 0])],
)
def test_elders_are_the_last_in_order_who_were_born(born, seats, elders):
    assert appoint(np.array([3, 0, 4, 1, 2]), np.arange(5) < born, seats).tolist() == elders


def test_noise_mixes_advice_with_a_uniform_guess():
    np.testing.assert_allclose(with_noise(np.array([1.0, 0, 0]), 0.3), [0.8, 0.1, 0.1], atol=1e-6)


def test_the_best_of_ideal_learners_against_every_outcome():
    chances = ideal_chances(3, 4, 3)[-1]
    best = sum(max(x) * chances[list(x)].prod() for x in product(range(5), repeat=3))
    assert best_of_ideal_scores(3, 4, 3, learners=3)[-1] == pytest.approx(best)
    np.testing.assert_allclose(best_of_ideal_scores(3, 24, 9, 1), ideal_scores(3, 24, 9))
    np.testing.assert_allclose(ideal_chances(2, 2, 1), [[0.5, 0.25, 0.25]])


def test_selection_outruns_the_ideal_learner_and_generation_1_does_not():
    ideal = AGENT.ideal_score_by_trial[3::4]
    chosen, unchosen = (AGENT.measure(selection=x).score_by_generation for x in (True, False))
    assert chosen[0] < ideal[0] + 0.35  # four standard errors
    assert chosen[3] > ideal[3] + 2
    assert unchosen[-1] < ideal[-1]


def test_population_noise_and_change_are_traced_and_each_does_harm(compilations):
    whole = AGENT.measure().score_by_generation
    with compilations() as compiled:
        harmed = [
            AGENT.measure(**change).score_by_generation
            for change in ({"population": 2}, {"copy_noise": 0.3}, {"change": 0.1})
        ]
        no_culture = AGENT.measure(copy_noise=1).score_by_generation
    assert compiled == []
    assert all(5 < scores[-1] < whole[-1] - 5 for scores in harmed)
    assert no_culture.max() < 3.7


def test_a_population_that_shrinks_counts_and_chooses_only_those_who_were_born():
    result = AGENT.measure(population_by_generation=(32, 32, 2, 1, 8))
    scores, elders = result.family
    assert np.isfinite(scores).sum(axis=1).tolist() == [32, 32, 2, 1, 8, 8]
    for generation, chosen in zip(scores, elders, strict=True):
        best = np.sort(generation[np.isfinite(generation)])[-3:]
        assert generation[chosen][-len(best) :].tolist() == best.tolist()
    assert elders[3].tolist() == [0, 0, 0]
    assert result.score_by_generation[3] == result.best_score_by_generation[3] > 12
    assert result.cost[:2] == (24, 4 * 83)
    assert "Time: 24 trials in a row. Experience: 332 trials in all." in result.lines()


@pytest.mark.slow
def test_the_elders_of_a_family_are_those_whom_the_next_generation_heard():
    lineage = replace(lineage_of(AGENT), members=6)
    conditions = Conditions(np.array([6, 4, 6]))

    @jax.jit
    @jax.vmap
    def first_trial_against_best_elder(key):
        lives = lineage.generations(AGENT.weights, key, 3, conditions=conditions)[1]
        chosen = lineage.choose(key, 1, lives.scores[1, -1], True, conditions)
        return lives.scores[1, -1][chosen], lives.scores[2, 0].mean(), lives.playing[1, ..., 4:]

    elders, pupils, unborn = first_trial_against_best_elder(jax.random.split(KEY, 64))
    assert np.corrcoef(elders.mean(axis=1), pupils)[0, 1] > 0.8
    assert not unborn.any()


@pytest.mark.parametrize("env", [InContextSequence(), InContextTask(MemorySequence())], ids=repr)
def test_outdated_oracles_agree_on_a_wrong_symbol_for_a_whole_episode(env):
    params = env.default_params.replace(oracle_prob=1.0, outdated=0.6, constant_visibility=True)

    def episode(key):
        first, state = env.reset_env(key, params)
        truth = state.world[0]
        again = env.step_env(key, state, (truth + 1) % 3, params)[0]
        return truth, jnp.stack([first, again])[:, 5:-1].reshape(6, 3).argmax(axis=-1)

    truth, guesses = jax.device_get(jax.jit(jax.vmap(episode))(jax.random.split(KEY, 4000)))
    assert (guesses == guesses[:, :1]).all()
    assert (guesses[:, 0] != truth).mean() == pytest.approx(0.6 * 2 / 3, abs=0.03)


def test_each_symbol_is_redrawn_on_its_own_between_generations():
    worlds = np.asarray(jax.jit(lineage_of(AGENT).worlds, static_argnums=1)(KEY, 200, 0.3))
    changed = worlds[1:] != worlds[:-1]
    assert changed.mean() == pytest.approx(0.2, abs=0.02)
    assert changed.mean(axis=1).max() < 0.5


def test_a_lone_learners_world_changes_only_where_a_generation_would_end():
    recipe, inputs, *_ = plan(RL2(trials=9, change=1, change_every=3))
    env, params = recipe.trainer.env, inputs.params

    def trial(state, key):
        return env.step_env(key, state, (state.world[0] + 1) % 3, params)[1], state.world

    worlds = jax.lax.scan(trial, env.reset_env(KEY, params)[1], jax.random.split(KEY, 9))[1]
    assert np.flatnonzero(np.diff(worlds, axis=0).any(axis=1)).tolist() == [2, 5]


def test_a_sweep_trains_once_for_all_populations_also_when_it_is_extended(tmp_path, monkeypatch):
    started = []

    def train(batch, folders, progress):
        started.extend(batch)
        return [AGENT]

    monkeypatch.setattr("memlab.studies.pieces.train", train)
    for sizes in ([32, 2], [32, 2, 8]):
        study = memlab.sweep(
            AGENT.settings, seeds=1, out=tmp_path, progress=False, population=sizes
        )
    assert started == [AGENT.settings]
    np.testing.assert_array_equal(
        study.arms[2].scores[0], AGENT.measure(population=8).score_by_generation
    )


def test_a_saved_run_keeps_its_family_and_an_older_one_can_still_give_one(tmp_path):
    result = AGENT.measure(population_by_generation=(8, 2), copy_noise=0.1)
    memlab.save(result, tmp_path)
    loaded = memlab.load(tmp_path)
    assert loaded.settings == result.settings
    np.testing.assert_array_equal(loaded.family.scores, result.family.scores)
    old = replace(loaded, measured={"score_by_trial": np.zeros((6, 4))})
    np.testing.assert_array_equal(old.family.elders, result.family.elders)
    assert not old.score_by_trial.any()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"elders": 5}, "elders must be 3, as in training; got 5"),
        ({"oracle_prob": 0.5}, "oracle_prob must be 0.33"),
        ({"populaton": 5}, "no setting populaton. Did you mean population"),
        ({"population": 257}, "population must be a whole number from 1 to 256"),
        ({"population_by_generation": [3, 0]}, "1 to 256 values, each a whole number from 1"),
        ({"population_by_generation": [3] * 7}, "from 1 to 6 values, the number of generations"),
        ({"population_by_generation": [3], "population": 8}, "population must be left out"),
        ({"copy_noise": 10}, "copy_noise must be a number from 0 to 1"),
        ({"change": -0.1}, "change must be a number from 0 to 1"),
    ],
)
def test_a_bad_change_is_refused(change, message):
    with pytest.raises(SettingsError, match=message):
        AGENT.measure(**change)


def test_what_needs_no_new_training():
    usual = InContext().training_only()
    assert InContext(population=256, elders=3, change=0.1, generations=40).training_only() == usual
    assert InContext(population=4).training_only() != usual
    assert InContext(outdated_oracles=0.1).training_only() != usual


@pytest.mark.slow
@pytest.mark.brief
def test_in_weights_only_the_best_who_were_born_advise_and_hand_on_weights():
    sizes = {"population_by_generation": (5, 3, 4), "elders": 2, "generations": 3}
    small = {"symbols": 3, "length": 6, "steps": 2048, "method": "accumulation-resets"}
    settings = InWeights(**sizes, **small, copy_noise=0.3, change=0.5)
    recipe, inputs, *_ = plan(settings)
    running, states = RunInProgress([settings]), {}
    while not running.finished:
        running.advance()
        states[running.stages_done] = states.get(running.stages_done, running._state)
    [result] = running.results()
    scores = result.score_by_member
    assert np.isfinite(scores).sum(axis=1).tolist() == [5, 3, 4]
    assert list(map(len, result.summary()["score_by_member"])) == [5, 3, 4]
    assert result.cost == (3 * 2048, 12 * 2048, "steps")
    assert (inputs.world[0] != inputs.world[2]).any()

    second, best = states[2], np.argsort(scores[1, :3])[-2:]
    tables = jax.jit(recipe.lineage.tables)(second.members.weights)
    np.testing.assert_allclose(states[3].elders, 0.7 * tables[best] + 0.1, atol=1e-5)
    third = running._compiled.inherit(running._inputs, second, second)
    [old], [new] = (
        jax.tree.leaves(x.members.weights["params"]["encode"])[-1:] for x in (second, third)
    )
    assert all(any(np.array_equal(one, old[n]) for n in best) for one in new)
    assert memlab.plot(result).axes[1].has_data()
