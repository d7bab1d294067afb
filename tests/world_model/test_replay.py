import jax
import jax.numpy as jnp
import numpy as np
import pytest

from memlab.envs.batch import Outcome
from memlab.world_model import replay


def stream(steps, capacity):
    """Observations count up. Environment 0 terminates every third step, and 1 is truncated."""
    stored, number = replay.start(jnp.zeros((2, 1)), capacity), jnp.zeros((2, 1))
    for step in range(1, steps + 1):
        over = step % 3 == 0
        final, number = number + 1, number + 1 + over
        ends = jnp.array([over, False]), jnp.array([False, over])
        stored = replay.add(
            stored, jnp.ones(2, int), Outcome(number, (), final[:, 0], *ends, final)
        )
    return stored


def test_an_episodes_last_observation_and_the_next_ones_first_are_both_kept():
    steps, written = stream(4, capacity=10)
    assert written.tolist() == [6, 6]
    assert steps.observation[0, :6, 0].tolist() == [0, 1, 2, 3, 4, 5]
    assert steps.reward[0, :6].tolist() == [0, 1, 2, 3, 0, 5]
    assert steps.first[:, :6].tolist() == [[1, 0, 0, 0, 1, 0]] * 2
    assert steps.ended[:, :6].tolist() == [[0, 0, 0, 1, 0, 0], [0] * 6]  # a time limit is no end


@pytest.mark.parametrize("steps", [3, 7, 8, 9, 22])
def test_a_sequence_is_unbroken_before_and_after_the_ring_wraps(steps):
    stored = stream(steps, capacity=10)
    drawn = replay.sample(stored, jax.random.key(0), sequences=200, length=4)
    numbers, newest = np.asarray(drawn.observation[..., 0]), int(stored.written[0]) - 1
    assert (np.diff(numbers, axis=0) == 1).all()
    assert (numbers.min(), numbers.max()) == (max(newest - 8, 0), newest)
    np.testing.assert_array_equal(drawn.first, numbers % 4 == 0)
