"""The episodic, frontier and world-model experiments, from their commands to their results."""

import json
from dataclasses import replace
from functools import cache

import jax
import numpy as np
import pytest
from pages import Page

import memlab
from designs.world_model import GYMNASIUM_CARTPOLE
from memlab import Episodic, Frontier, WorldModel, studies
from memlab.cli import main
from memlab.episodic import model_based_index
from memlab.runs import saving
from memlab.runs.in_progress import RunInProgress, batch_key
from memlab.widgets import EpisodicLab, FrontierLab, WorldModelLab

run = cache(memlab.run)
SHORT = {
    "episodic": Episodic(steps=8000),
    "frontier": Frontier(steps=8000),
    "world-model": WorldModel(steps=2048),
    "gymnasium": replace(
        GYMNASIUM_CARTPOLE, steps=2048, size=8, sequences=4, horizon=3, episodes=4
    ),
}


def outside_stored_spread(result, settings=None):
    arm = studies.load(result.settings.kind)[settings or result.settings]
    outside = set()
    for name, value in ({"agent": result.mean_return} | result.baselines).items():
        stored = arm.by_seed[f"return/{name}"]
        margin = 3 * stored.std(ddof=1) + 0.03 * stored.mean()
        if not stored.min() - margin <= value <= stored.max() + margin:
            outside.add(name)
    return outside


@pytest.mark.slow
@pytest.mark.parametrize(
    ("broken", "learners"),
    [
        (Episodic(steps=8000, learning_rate=0), {"agent", "lstm"}),
        (Frontier(steps=8000, learning_rate=0), {"agent", "no_attention"}),
        (WorldModel(steps=2048, learning_rate=0, actor_learning_rate=0), {"agent"}),
    ],
    ids=["episodic", "frontier", "world-model"],
)
def test_a_trainer_that_learns_nothing_misses_the_stored_spread(broken, learners):
    assert outside_stored_spread(run(broken), type(broken)()) >= learners


@pytest.mark.slow
def test_the_dictionary_wins_on_cued_trials_and_uncued_choices_are_model_based():
    result = run(Episodic())
    assert result.reward["agent"][1] > 0.7 > 0.55 > result.reward["lstm"][1]
    assert result.reward["lstm"][0] > result.reward["model_based"][0] - 0.02
    assert model_based_index(result.stay["agent"]).min() > 1
    assert result.gate[1].mean() > result.gate[0].mean()
    assert result.baselines["chance"] == pytest.approx(50, abs=1)
    assert not outside_stored_spread(result)


def test_a_rollout_is_a_whole_episode_unless_it_is_given():
    assert Episodic(trials=200).training.rollout == 200
    assert Episodic(trials=200, rollout=50).training.rollout == 50


def test_only_programs_of_one_shape_are_batched():
    keys = [batch_key(Frontier(**x)) for x in ({}, {"loops": 0}, {"blocks": 20}, {"programs": 9})]
    assert [key == keys[0] for key in keys] == [True, True, False, False]


@pytest.mark.slow
def test_one_pass_is_advantage_actor_critic():
    training = run(Episodic()).training
    assert training["clip_fraction"].max() == 0
    assert training["approximate_kl"].max() < 1e-6


@pytest.mark.slow
def test_a_lesion_with_no_noise_changes_nothing():
    result = run(Episodic(steps=8000, lesion_noise=0))
    for rewards in result.lesion.values():
        np.testing.assert_allclose(rewards, result.reward["agent"], atol=1e-3)


@pytest.mark.slow
def test_the_incremental_form_reports_no_cued_trials(tmp_path, capsys):
    figure = str(tmp_path / "figure.png")
    assert main(["run", "episodic", "--cue-prob", "0", "--steps", "1600", "--figure", figure]) == 0
    assert "cued no such trials" in capsys.readouterr().out
    summary = run(Episodic(cue_prob=0, steps=1600)).summary()
    assert json.loads(json.dumps(summary, allow_nan=False))["gate"]["cued"] is None


@pytest.mark.slow
def test_attention_beats_every_heuristic_on_unseen_programs_of_both_sizes():
    result = run(Frontier())
    for returns in (result.summary(), result.larger):
        for name in ("breadth_first", "depth_first", "random", "least_visited"):
            assert returns["mean_return"] > returns["baselines"][name] + 5
    assert not outside_stored_spread(result)


@pytest.mark.slow
def test_the_world_model_solves_the_maze_and_foresees_its_reward():
    result = run(WorldModel())
    assert result.mean_return > 0.9 > 0.6 > result.baselines["random"]
    real, imagined, playing = map(result.rollouts.get, ("real", "imagined", "playing"))
    for name in ("reward", "goes_on"):
        assert abs(imagined[name] - real[name])[playing].mean() < 0.15
    assert not outside_stored_spread(result)


@pytest.mark.extended
def test_the_world_model_learns_cartpole_through_the_python_loop():
    result = run(replace(GYMNASIUM_CARTPOLE, steps=8192))
    assert result.evaluations["agent"].max() > 100 > 30 > result.baselines["random"]


@pytest.mark.parametrize(
    "name", [pytest.param(x, marks=[pytest.mark.brief] * (x == "gymnasium")) for x in SHORT]
)
@pytest.mark.slow
def test_a_stopped_run_resumes_exactly(name, tmp_path):
    settings = SHORT[name]
    running = RunInProgress([settings])
    while running.updates_done < 0.6 * running.total_updates:
        running.advance(0)
    saving.begin(tmp_path, settings)
    saving.save_checkpoint(tmp_path, running.checkpoints()[0])
    resumed, whole = memlab.run(settings, out=tmp_path, resume=True), run(settings)
    for part in ("measured", "training", "weights"):
        jax.tree.map(np.testing.assert_array_equal, getattr(resumed, part), getattr(whole, part))
    assert memlab.load(tmp_path).summary() == whole.summary()


@pytest.mark.parametrize(
    ("arguments", "baselines"),
    [
        ("episodic --steps 1600", "chance lstm model_based"),
        ("frontier --steps 1536", "breadth_first depth_first least_visited no_attention random"),
        ("world-model --steps 2048", "ppo random"),
    ],
)
@pytest.mark.slow
def test_json_has_the_mean_return_and_the_baselines(arguments, baselines, tmp_path, capsys):
    folder = str(tmp_path / "run")
    assert main(["run", *arguments.split(), "--json", "--out", folder]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert list(printed["baselines"]) == baselines.split()
    assert all(x > 0 for x in printed["baselines"].values())
    assert main(["show", folder, "--figure", str(tmp_path / "figure.png")]) == 0
    assert f"{round(printed['mean_return'], 3):.4g}" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("episodic --cue-prob 2", "cue_prob must be a number from 0 to 1"),
        ("episodic --steps 10", "steps must be from 1600"),
        ("frontier --blocks 1000", "blocks must be a whole number from 4 to 128"),
        ("frontier --budget 128 --envs 2048", "envs x rollout / minibatches must be at most 16384"),
        ("world-model --warm-up 20000", "warm_up must be from 128"),
        ("world-model --steps 2048 --update-every 4096", "update_every must be from 8 to 1920"),
        ("world-model --steps 2048 --update-every 1500", "warm_up must be from 128"),
        ("world-model --env Pendulum-v1", "env must have discrete actions"),
        ("world-model --env Nowhere", "env must be one of"),
        ("world-model --library gymnasium", "env must be one of Gymnasium's"),
        ("world-model --library gymnasium --env Pendulum-v1", "env must have discrete actions"),
        ("world-model --library gymnasium --env os:x-v0", "env must be a registered Gymnasium"),
    ],
)
def test_a_refusal_leaves_no_folder(arguments, message, tmp_path, capsys):
    assert main(["run", *arguments.split(), "--out", str(tmp_path / "run")]) == 2
    assert capsys.readouterr().err.startswith(f"memlab: error: {message}")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("kind", "steps", "sliders"),
    [
        (EpisodicLab, 8000, {"cue_prob": 1, "swap_prob": 0.2, "common_prob": 1}),
        (FrontierLab, 8000, {"loops": 0.8, "counted": 1, "entropy": 1}),
        (WorldModelLab, 2048, {"kl_balance": 0.5, "kl_weight": 1, "entropy": 1}),
    ],
    ids=["episodic", "frontier", "world-model"],
)
@pytest.mark.slow
def test_each_slider_reaches_the_training_and_compiles_nothing(kind, steps, sliders, compilations):
    lab = kind(steps=steps)
    before = lab.wait()
    with compilations() as compiled:
        for name, value in sliders.items():
            after = Page(lab).move(**{name: value}).wait()
            assert getattr(after.settings, name) == value
            assert (after.training["value_loss"] != before.training["value_loss"]).any()
            before = after
    assert compiled == []
