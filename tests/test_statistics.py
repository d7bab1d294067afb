import numpy as np
from pytest import approx
from scipy import stats

from memlab.intervals import mean_interval
from memlab.runs.results import Curve, training_curve


def test_the_interval_is_students():
    values = [1.0, 2.0, 4.0, 9.0]
    interval = mean_interval(values)
    assert (interval.low, interval.high) == approx(
        stats.ttest_1samp(values, 0).confidence_interval()
    )


def test_one_seed_claims_no_spread():
    assert np.isnan(mean_interval([3.0]).half_width)


def test_a_curve_weights_returns_by_episodes_and_leaves_a_gap_where_none_ended():
    training = {"mean_return": np.array([1.0, 5, 5, 5, 2]), "episodes": np.array([3, 1, 0, 0, 4])}
    steps, values = training_curve(training, steps_per_update=10, updates_a_point=2)
    assert steps.tolist() == [20, 40, 50]
    np.testing.assert_array_equal(values, [2, np.nan, 2])


def test_a_curves_gaps_are_bridged_but_nothing_is_made_up_before_its_first_point():
    curve = Curve(np.arange(5), np.array([np.nan, 1, np.nan, 5, np.nan]))
    np.testing.assert_array_equal(curve.bridged, [np.nan, 1, 3, 5, 5])
    assert np.isnan(Curve(np.arange(2), np.full(2, np.nan)).bridged).all()
