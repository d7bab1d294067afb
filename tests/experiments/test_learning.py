"""Agents really learn, and the effects that the kit teaches really appear."""

from itertools import accumulate

import numpy as np
import pytest

import memlab
from memlab import PPO, RL2, InContext, InWeights


@pytest.mark.parametrize("preset", ["quick", "lab"])
@pytest.mark.parametrize("seed", range(5))
@pytest.mark.slow
def test_generations_climb_from_the_ideal_learners_level_to_20(preset, seed):
    result = memlab.run(InContext(preset=preset, seed=seed))
    scores = result.score_by_generation
    assert 2.5 < scores[0] < result.ideal_score_by_trial[3] + 3 * result.standard_error[0]
    assert scores[-1] >= 20


@pytest.mark.parametrize(
    "change",
    [{"oracle_prob": 0}, {"oracle_prob": 1}, {"visibility": 0}],
    ids=str,
)
@pytest.mark.slow
def test_generations_stall_without_a_middling_visible_oracle(change):
    assert memlab.run(InContext(**change)).score_by_generation[-1] < 10


@pytest.mark.slow
def test_generations_usually_stall_with_a_strong_oracle():
    # About one seed in five passes 10, and which ones depends on the processor.
    results = memlab.run_many([InContext(seed=seed, oracle_prob=0.9) for seed in range(13)])
    stalled = accumulate(int(result.score_by_generation[-1] < 10) for result in results)
    assert 7 in stalled  # the median of the 13 is then below 10, so the rest need not run


def test_unseen_elders_pass_nothing_on(default_result):
    scores = default_result.measure(eval_visibility=0).score_by_generation
    assert np.ptp(scores) < 0.7


@pytest.mark.slow
def test_another_task_size_at_least_doubles():
    scores = memlab.run(InContext(symbols=4, length=16, trials=5, population=2)).score_by_generation
    assert scores[-1] >= 2 * scores[0] > 4


@pytest.mark.slow
def test_rl2_learns_within_a_life_and_never_beats_the_ideal_learner():
    scores = memlab.run(RL2(sequences=1024)).score_by_trial
    assert scores[3] > 2.8
    assert (scores < memlab.run(memlab.Ideal()).score_by_trial + 0.35).all()


@pytest.mark.slow
def test_in_weights_generations_gain_two():
    scores = memlab.run(InWeights()).score_by_generation
    assert scores[-1] >= scores[0] + 2


@pytest.mark.parametrize(
    ("env", "enough"), [("CartPole-v1", 475), ("Pendulum-v1", -250), ("Catch-bsuite", 0.9)]
)
@pytest.mark.slow
def test_ppo_on_its_defaults(env, enough):
    assert memlab.run(PPO(env=env)).mean_return >= enough
