import os
from pathlib import Path

import jax
import numpy as np
import pytest
from PIL import Image

import memlab
from memlab import SettingsError, envs, studies
from memlab.evaluation import evaluate
from memlab.plots.animation import Scene
from memlab.plots.episodes import _play
from memlab.runs.recipe import random_policy


def test_a_recorded_life_holds_what_the_agent_saw_did_earned_and_remembered():
    result = studies.agent("slots")
    episode = memlab.record(result, seed=3)
    truth = episode.states.sequence[0][episode.states.position]
    np.testing.assert_array_equal(episode.rewards, np.where(episode.actions == truth, 1, -1))
    np.testing.assert_array_equal(episode.observations[1:, :3].argmax(1), episode.actions[:-1])
    np.testing.assert_array_equal(episode.memory.pointer, episode.states.position)
    assert episode.ended
    assert episode.states.trial[-1] == 3
    np.testing.assert_array_equal(memlab.record(result, seed=3).actions, episode.actions)
    assert not np.array_equal(memlab.record(result, seed=4).states.sequence[0], truth)


@pytest.mark.parametrize(
    ("name", "least"),
    [
        ("cartpole", 450),
        ("in-weights", 4),
        pytest.param("episodic-lab", 60, marks=pytest.mark.slow),
        pytest.param("frontier-lab", 25, marks=pytest.mark.slow),
        pytest.param("world-model", 0.9, marks=pytest.mark.slow),
    ],
)
def test_every_kind_of_result_hands_over_its_policy(name, least):
    result = studies.agent(name)
    assert evaluate(*result.environment(), result.policy(), jax.random.key(0)).mean_return > least


def at_random(name):
    env, params = envs.make(name)
    params = params.replace(max_steps_in_episode=12)
    return _play(env, params, random_policy(env.num_actions), seed=0)


@pytest.mark.parametrize(
    "name",
    [
        "CartPole-v1",
        "T-maze",
        "FourRooms-misc",
        "Catch-bsuite",
        "Breakout-MinAtar",
        "life",
        pytest.param("lineage", marks=pytest.mark.slow),
    ],
)
def test_an_animation_moves_and_saves_as_a_gif(name, tmp_path):
    if name in ("life", "lineage"):
        recording = memlab.record(studies.agent("slots"), lineage=name == "lineage")
    else:
        recording = at_random(name)
    path = Path(os.environ.get("MEMLAB_SCREENSHOTS", tmp_path), f"{name}.gif")
    recording.save(path)
    pictures = set()
    with Image.open(path) as gif:
        assert gif.n_frames > 3
        for index in range(gif.n_frames):
            gif.seek(index)
            pictures.add(np.asarray(gif.convert("L"))[gif.height // 7 :].tobytes())  # no caption
    assert len(pictures) > 2


def test_a_long_episode_skips_steps_and_keeps_its_last():
    episode = memlab.record(studies.agent("cartpole"), greedy=True)
    frames, _ = episode.scene().frames()
    assert len(frames) <= 400 < len(episode.rewards)
    assert frames[-1][1].startswith(f"Step {len(episode.rewards)} of")


@pytest.mark.parametrize(("usual", "rare"), [(0, 1), (1, -1), (-0.1, 5)])
def test_a_long_scene_keeps_each_rare_reward_and_each_end_of_a_trial(usual, rare):
    rewards, trials = np.full(5000, usual, float), np.arange(5000) // 997
    rewards[[7, 1234, 4001]] = rare
    shown, _ = Scene(lambda step: step, rewards, trials=trials).frames()
    assert {7, 8, 1234, 1235, 4001, 4002, *range(996, 5000, 997), 4999} <= {*shown}
    assert len(shown) < 420


def test_another_environment_gets_its_trace(tmp_path):
    episode = at_random("Acrobot-v1")
    assert 'alt="The trace of episode of 12 steps' in episode._repr_html_()
    seen, action, reward = memlab.plot(episode).axes
    np.testing.assert_array_equal(action.lines[0].get_ydata(), episode.actions)
    assert (len(seen.lines), reward.get_ylabel()) == (6, "Reward")
    with pytest.raises(SettingsError, match=r"path must end in \.gif"):
        episode.save(tmp_path / "episode.mp4")


@pytest.mark.parametrize(
    ("record", "message"),
    [
        (lambda: memlab.record(memlab.run(memlab.Ideal())), "result must have a trained agent"),
        (lambda: memlab.record(memlab.PPO()), "result must come from memlab.run"),
        (lambda: memlab.record(studies.agent("cartpole"), lineage=True), "that of an InContext"),
        (lambda: memlab.record(studies.agent("cartpole"), seed=-1), "seed must be a whole number"),
    ],
)
def test_refusals(record, message):
    with pytest.raises(SettingsError, match=message):
        record()


@pytest.mark.browser
def test_the_player_plays_pauses_and_steps(browser):
    from playwright.sync_api import expect

    page = browser.new_page(viewport={"width": 390, "height": 500})
    page.set_content(at_random("Catch-bsuite")._repr_html_())
    shown = page.get_by_role("img")
    for button, step in (("Step", 2), ("Step", 3), ("Back", 2)):
        page.get_by_role("button", name=button).click()
        assert shown.get_attribute("aria-label").startswith(f"Step {step} of 9")
    page.get_by_role("button", name="Play").click()
    expect(page.get_by_role("img", name="Step 9 of 9")).to_be_visible()
    expect(page.get_by_role("button", name="Play")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
