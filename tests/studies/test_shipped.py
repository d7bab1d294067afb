import re
from dataclasses import replace
from pathlib import Path

import jax
import numpy as np
import pytest

import memlab
from designs import AGENTS, DESIGNS, culture, in_weights, worlds
from designs.design import RATES, merit
from designs.in_context import (
    MEMORY_RATES,
    contenders,
    tuned_contenders,
    tuning_grid,
    with_memory,
)
from designs.ppo import POLE_RATES, chain, pole
from memlab import InContext, InWeights, SettingsError, studies
from memlab.accumulation.baselines import ideal_scores
from memlab.envs.advisers import draw_oracle_p
from memlab.experiments import COMPARED
from memlab.intervals import mean_interval

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("name", DESIGNS)
def test_a_stored_study_has_todays_settings_and_seeds(name):
    design, study = DESIGNS[name], studies.load(name)
    stored = [[arm.settings.changed(seed=seed) for seed in arm.seeds] for arm in study.arms]
    # As text, since an object's fingerprint depends on Python's version.
    old, new = (
        [[str(x.as_dict()) for x in arm] for arm in one] for one in (stored, design.pieces())
    )
    assert old == new, f"the study has changed: make studies ARGS={name}"
    assert study.question == design.question
    assert all({"jax", "memlab", "device"} <= made.keys() for made in study.made_with)
    assert all(np.isfinite(arm.scores).all() for arm in study.arms)


def test_the_stored_agents_and_studies_are_those_designed():
    assert studies.agents() == AGENTS
    assert set(studies.names()) == set(DESIGNS)


def test_the_stored_quick_gru_accumulates_to_about_six():
    scores = studies.load("plateau")[InContext(memory="gru")].scores
    assert scores[:, 0].max() < 3.7 < 5.5 < scores[:, -1].min()


@pytest.mark.parametrize("memory", ["slots", "gru"])
def test_each_tuned_contender_is_the_best_of_its_grid(memory):
    tuning = studies.load("tuning")
    for name, settings in contenders(memory).items():
        best = max(tuning_grid(settings), key=lambda one: tuning[one].final.mean)
        assert tuned_contenders(memory)[name] == best


def test_each_compared_memory_has_the_best_rate_of_its_grid():
    tuning = studies.load("memories-tuning")
    chosen = [*(chain(x, 24) for x in COMPARED), *map(pole, POLE_RATES)]
    for settings in [*chosen, *map(with_memory, MEMORY_RATES)]:
        grid = [replace(settings, learning_rate=rate) for rate in RATES]
        assert settings == max(grid, key=lambda one: merit(tuning[one]))


@pytest.mark.parametrize("settings", [culture.CROWD, culture.GENIUS], ids=["crowd", "rl2"])
def test_the_crowd_and_its_rival_have_the_best_inner_setting_and_no_edge_is_clearly_better(
    settings,
):
    tuning = studies.load("crowd-tuning")
    scores = {one: tuning[one].final.mean for one in culture.grid(settings)}
    inner = [
        replace(settings, discount=discount, learning_rate=rate)
        for discount in culture.DISCOUNTS[1:-1]
        for rate in culture.RATES[1:-1]
    ]
    assert settings == max(inner, key=scores.get)
    assert scores[settings] > max(scores.values()) - 0.1


@pytest.mark.parametrize(("task", "study"), [("tour", "tours"), ("goals", "goals")])
def test_in_a_harder_world_all_are_tuned_alike_and_the_last_generation_beats_the_first(task, study):
    tuning, contenders = studies.load("worlds-tuning"), worlds.contenders(task)
    for settings in contenders.values():
        assert settings == max(worlds.grid(settings), key=lambda one: tuning[one].final.mean)
    scores = studies.load(study)[InContext(task=task)].scores
    assert mean_interval(scores[:, -1] - scores[:, 0]).low > 0


@pytest.mark.parametrize("task", ["tour", "goals"])
def test_in_weights_the_generations_and_both_lifetimes_have_the_best_of_one_grid(task):
    tuning, (generations, life) = studies.load("worlds-in-weights-tuning"), in_weights.rivals(task)
    for searched, chosen in zip(
        (generations, life, life), in_weights.tuned_rivals(task), strict=True
    ):
        stage = chosen.generations - 1
        best = max(in_weights.world_grid(searched), key=lambda x: tuning[x].scores[:, stage].mean())
        assert best.changed(generations=stage + 1) == chosen


@pytest.mark.parametrize(("task", "study"), [("tour", "tours"), ("goals", "goals")])
def test_stored_generations_pass_the_best_of_their_oracles_playing_alone(task, study):
    settings = InContext(task=task)
    task = settings.make_task()

    def trial(key):
        world_key, start_key, p_key, key = jax.random.split(key, 4)
        world, luck = task.draw_world(world_key), jax.random.uniform(p_key, (settings.advisers,))
        p = draw_oracle_p(luck, settings.oracle_prob).max()

        def step(state, keys):
            action = jax.random.categorical(keys[0], jax.numpy.log(task.oracle(world, state, p)))
            state, reward, _ = task.step(keys[1], world, state, action)
            return state, task.score(reward)

        keys = jax.random.split(key, (task.steps, 2))
        return jax.lax.scan(step, task.start(start_key, world), keys)[1].sum()

    oracle = jax.jit(jax.vmap(trial))(jax.random.split(jax.random.key(0), 4000)).mean()
    assert 3 < oracle < studies.load(study)[settings].final.low


def test_a_small_gru_stays_at_a_random_tour_and_on_goals_may_follow_but_does_not_remember():
    tours, goals = studies.load("tours"), studies.load("goals")
    for arm in (tours[settings] for settings in worlds.HARDER_TOURS.values()):
        assert arm.final.mean == pytest.approx(arm.by_seed["random_tour"].mean(), abs=0.05)
    alone, led = (goals[x] for x in worlds.steps_alone(worlds.HARDER_GOALS["A GRU"]))
    first, second = alone.scores.mean(axis=0)[:2]
    assert second < first + 0.05
    assert (led.by_seed["training_return"][:, -1] / led.settings.trials > first + 1).sum() == 3
    assert goals[worlds.HARDER_GOALS["A penalty of 1"]].final.high < 1


def test_a_stored_crowd_outruns_the_ideal_learner_but_not_in_its_first_generation():
    crowd, ideal = studies.load("crowd"), ideal_scores(3, 96, 32)[3::4]
    for settings in (culture.CROWD, culture.UNTUNED_CROWD):
        assert mean_interval(crowd[settings].scores[:, 3]).low > ideal[3] + 2
    for arm in crowd.arms[:-1]:
        assert mean_interval(arm.scores[:, 0]).low < ideal[0]
    assert crowd[culture.GENIUS].final.high > ideal[-1]


def test_a_flawless_chain_levels_off_unless_its_one_elder_is_shown_three_times():
    ratchet, chain = studies.load("ratchet"), replace(culture.LINEAGE, population=1)
    once, thrice = (ratchet[one].scores for one in (chain, replace(chain, elders=3)))
    gain = np.ptp(ideal_scores(3, 48, 4))
    assert np.diff(once[:, -6:]).mean() < 0.1 * gain
    assert np.diff(thrice[:, :8]).mean() == pytest.approx(gain, rel=0.05)
    assert once[:, -1].max() < thrice[:, -1].min()


def test_no_stored_first_generation_beats_the_ideal_learner():
    ideal = memlab.run(memlab.Ideal(trials=4)).score_by_trial[-1]
    for arm in studies.load("map").arms:
        assert arm.scores[:, 0].mean() < ideal + 0.1  # about three standard errors


@pytest.mark.filterwarnings("error:constrained_layout not applied")
def test_the_labels_of_an_irregular_study_do_not_overlap():
    figure = memlab.plot(studies.load("tours"))
    figure.draw_without_rendering()
    boxes = [x.get_window_extent() for x in figure.axes[-1].get_yticklabels()]
    assert len(boxes) == 9
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


@pytest.mark.parametrize("name", DESIGNS)
def test_every_study_is_drawn(name):
    figure = memlab.plot(studies.load(name))
    assert all(ax.get_xlabel() and ax.has_data() for ax in figure.axes)
    assert "seed" in figure.get_supxlabel()


def test_a_grid_has_the_two_settings_that_vary_most_with_the_rest_alike():
    study = studies.load("map")
    [ax] = memlab.plot(study, "grid").axes
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Oracle prob", "Visibility")
    cells = ax.images[0].get_array()
    assert cells.shape == (6, 8)
    assert cells[3, 6] == study[InContext(visibility=0.5, oracle_prob=0.9)].final.mean


def test_unknown_names_are_refused():
    study = studies.load("map")
    with pytest.raises(SettingsError, match=r"panel must be one of .*Did you mean grid"):
        memlab.plot(study, "gird")
    with pytest.raises(SettingsError, match="one of the arms of the study map"):
        study[InContext(oracle_prob=0.123)]
    with pytest.raises(SettingsError, match=r"agent must be one of .*slots"):
        studies.agent("nobody")


def test_the_shipped_data_is_under_five_megabytes():
    files = (Path(studies.__file__).parent / "data").rglob("*")
    assert 0 < sum(path.stat().st_size for path in files if path.is_file()) < 5e6


@pytest.mark.parametrize("page", ["docs/findings.md", "README.md"])
def test_every_interval_in_the_docs_is_a_stored_one(page):
    intervals = [arm.final for name in DESIGNS for arm in studies.load(name).arms]
    generations, alone = (
        studies.load("in-weights")[InWeights(method=method)].scores[:, -1]
        for method in ("accumulation", "alone")
    )
    intervals.append(mean_interval(generations - alone))
    printed = re.findall(r"[\d.]+ ± \d\.\d", (ROOT / page).read_text(encoding="utf-8"))
    assert printed
    assert set(printed) <= {f"{mean:.1f} ± {half_width:.1f}" for mean, half_width in intervals}
