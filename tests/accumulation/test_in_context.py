import jax
import jax.numpy as jnp
import numpy as np
import pytest

from memlab import InContext, SettingsError
from memlab.accumulation.in_context import InContextLineage
from memlab.envs import InContextSequence
from memlab.envs.observation import Observation
from memlab.registry import plan

KEY = jax.random.key(0)


@pytest.fixture(scope="module")
def lineage():
    return plan(InContext()).recipe.lineage


@pytest.fixture(scope="module")
def one_life(lineage, default_result):
    sequence = jax.random.randint(KEY, (24,), 0, 3)
    params = lineage.env.default_params.replace(sequence=sequence, oracle_prob=0.8)
    return sequence, *jax.jit(lineage.live)(default_result.weights, params, KEY)


def test_an_elders_table_is_what_its_last_trial_would_have_been(lineage, default_result, one_life):
    sequence, kept, life = one_life
    tables = jax.jit(lineage.elder_tables)(default_result.weights, kept, sequence)
    reached = life.playing[-1]
    assert reached.sum() > 6
    np.testing.assert_allclose(
        tables.swapaxes(0, 1)[reached], life.probabilities[-1][reached], atol=5e-3
    )


def test_an_elders_guess_does_not_read_the_symbol_that_it_guesses(
    lineage, default_result, one_life
):
    sequence, kept, _ = one_life
    tables = jax.jit(lineage.elder_tables)
    changed = sequence.at[5:].set((sequence[5:] + 1) % 3)
    one, other = (tables(default_result.weights, kept, x) for x in (sequence, changed))
    np.testing.assert_array_equal(one[:, :6], other[:, :6])
    assert not np.array_equal(one[:, 6:], other[:, 6:])


@pytest.mark.optimised
def test_the_last_trial_is_alone_and_selection_puts_the_best_elder_last(lineage, default_result):
    @jax.jit
    def run(selection):
        def one(key):
            return lineage.generations(default_result.weights, key, 2, selection=selection)

        return jax.vmap(one)(jax.random.split(KEY, 1024))

    def accuracy_of_each_elder(selection):
        sequences, lives = jax.device_get(run(selection))
        advice = Observation.from_vector(lives.observation, 3).advice
        assert not advice[:, :, -1][lives.playing[:, :, -1]].any()
        guesses = advice[:, 1, 0, ..., :-1].reshape(1024, 24, 3, 3, 3).argmax(axis=-1)
        return (guesses == sequences[:, :, None, None])[lives.playing[:, 1, 0]].mean(axis=0)

    selected, unselected = accuracy_of_each_elder(True), accuracy_of_each_elder(False)
    # Even unsorted, the last looks a little better: trials last longer when it happens to be good.
    assert selected[-1] - selected[0] > np.ptp(unselected) + 0.03


def test_generations_refuse_playing_on(lineage):
    with pytest.raises(SettingsError, match="play_on must be False"):
        InContextLineage(InContextSequence(play_on=True), lineage.agent, 3)


def test_scores_count_the_right_symbols_before_the_first_mistake(one_life):
    sequence, _, life = one_life
    unbroken = jnp.cumprod(life.action == sequence[:, None], axis=1).sum(axis=1)
    np.testing.assert_array_equal(life.scores, unbroken)
