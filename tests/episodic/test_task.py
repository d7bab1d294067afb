from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from memlab.episodic import analysis, model_based_index
from memlab.episodic.task import Seen, TwoStep
from memlab.evaluation import Policy

ENV = TwoStep()


@partial(jax.jit, static_argnums=0)
def _play(player, params):
    def act(memory, observations, key):
        memory, action = policy.act(memory[0], observations, key)
        return (memory, observations), action

    policy = player(params)
    keeping_observations = Policy(act, lambda n: (policy.initial_memory(n), jnp.zeros((n, 39))))
    return analysis.play(ENV, params, keeping_observations, jax.random.key(0), 400, lambda x: x[1])


def play(player=analysis.model_based, **params):
    return jax.device_get(_play(player, ENV.default_params.replace(**params)))


def from_source(trials, values):
    return values[trials.source, np.arange(400)]


def test_transitions_are_common_four_times_in_five():
    assert play().common.mean() == pytest.approx(0.8, abs=0.01)


def test_only_the_second_half_is_cued_and_only_with_the_first():
    trials = play()
    assert not trials.cued[:50].any()
    assert trials.cued[50:].mean() == pytest.approx(0.5, abs=0.02)
    assert set(trials.source[trials.cued]) == set(range(50))
    assert not play(cue_prob=0.0).cued.any()


def test_a_cued_trial_shows_the_old_context_and_pays_as_that_trial_did():
    trials = play()
    seen, state = Seen.from_vector(trials.watched), trials.action ^ ~trials.common
    np.testing.assert_array_equal(seen.cued[..., 0], trials.cued)
    np.testing.assert_array_equal(seen.context, from_source(trials, seen.context))
    same = trials.cued & (state == from_source(trials, state))
    assert same.sum() > 1000
    np.testing.assert_array_equal(trials.reward[same], from_source(trials, trials.reward)[same])


def test_an_observation_reports_the_trial_before():
    trials = play()
    seen = Seen.from_vector(np.asarray(trials.watched))
    np.testing.assert_array_equal(seen.last_action[1:].argmax(-1), trials.action[:-1])
    np.testing.assert_array_equal(seen.last_reward[1:, :, 0], 2 * trials.reward[:-1] - 1)
    np.testing.assert_array_equal(seen.last_context[1:], seen.context[:-1])
    assert not np.concatenate(seen[:5], axis=-1)[0].any()


@pytest.mark.parametrize(("swap_prob", "expected"), [(0.0, 0.8 * 0.9 + 0.2 * 0.1), (0.5, 0.5)])
def test_bayes_rule_earns_what_the_probabilities_allow(swap_prob, expected):
    late = play(swap_prob=swap_prob, cue_prob=0.0).reward[20:]
    assert late.mean() == pytest.approx(expected, abs=0.01)


def test_stay_probabilities_tell_the_two_strategies_apart():
    def index(player):
        return model_based_index(analysis.stay_probabilities(play(player)))

    (based, based_cued), (free, _) = index(analysis.model_based), index(_model_free)
    assert based > 1
    assert abs(free) < 0.2
    assert abs(based_cued) < 0.1  # it recalls nothing


def _model_free(params):
    return analysis.model_free()


def test_stay_probabilities_on_a_worked_episode():
    # Trial 3 repeats trial 0. Trial 4 follows a cued trial, so it is not counted.
    columns = [0, 0, 1, 1, 1], [1, 0, 1, 1, 1], [1, 1, 0, 0, 0], [0, 0, 0, 1, 0], [0, 1, 2, 0, 4]
    action, common, reward, cued, source = (jnp.array(x)[:, None] for x in columns)
    trials = analysis.Trials(action, common > 0, reward, cued > 0, source, ())
    nan = np.nan
    expected = [[[1, 0], [nan, nan]], [[0, nan], [nan, nan]]]
    np.testing.assert_array_equal(analysis.stay_probabilities(trials), expected)
    np.testing.assert_array_equal(analysis.by_cue(trials, 1.0 * reward), [0.5, 0])


@pytest.mark.parametrize(
    ("gate", "chosen"), [([0.9, 0.1, 0.8, 0.79], [0, 2]), ([0.2, 0.1, 0.7, 0.3], [2])]
)
def test_the_most_open_units_are_those_from_0_8_or_else_the_top_quarter(gate, chosen):
    assert np.flatnonzero(analysis.most_open(jnp.array(gate))).tolist() == chosen
