"""A run advances in pieces of any length, and gives first estimates while it measures."""

import subprocess
import sys

import jax
import numpy as np
import pytest

import memlab
from memlab import InContext, InWeights
from memlab.runs.in_progress import RunInProgress

SHORT = InContext(preset="lab", steps=8192, sequences=70)


def finish(running, seconds):
    while not running.finished:
        running.advance(seconds)
    return running.results()[0]


def assert_same(one, other):
    jax.tree.map(np.testing.assert_array_equal, one.measured, other.measured)


@pytest.fixture(scope="module")
def trained():
    return finish(RunInProgress([SHORT]), 100)


def test_the_length_of_the_pieces_changes_nothing(trained):
    assert_same(finish(RunInProgress([SHORT]), 0), trained)
    assert_same(finish(RunInProgress.of_trained(trained, SHORT), 0), trained)


def test_a_new_run_knows_its_recipes_speed(trained):
    running = RunInProgress([SHORT.changed(seed=1)])
    running.advance(100)
    assert (running.activity, running.share_measured) == ("measuring", 0)


def test_a_first_estimate_is_the_result_of_fewer_sequences(trained, compilations):
    running = RunInProgress.of_trained(trained, SHORT)
    with compilations() as names:
        running.advance(0)
        assert running.share_measured == 1 / 5
        assert_same(running.results()[0], trained.measure(sequences=16))
    assert not names


def test_a_partly_measured_run_resumes_exactly(trained):
    stopped, resumed = RunInProgress([SHORT]), RunInProgress([SHORT])
    while not stopped.share_measured:
        stopped.advance(0)
    resumed.restore(stopped.checkpoints())
    assert_same(finish(resumed, 0), trained)


def test_a_new_way_to_measure_compiles_only_that(trained, compilations):
    with compilations() as names:
        memlab.run(SHORT.changed(generations=2))
    assert len(names) == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        SHORT.changed(fixed_oracles=(0.1, 0.2, 0.3)),
        InWeights(steps=1024, generations=2, heads=(9,)),
    ],
    ids=lambda x: x.kind,
)
def test_only_a_run_that_says_so_compiles(trained, settings, compilations):
    running = RunInProgress([settings])
    if running.activity == "compiling":
        running.advance()
    with compilations() as names:
        finish(running, 0)
    assert not names


DRAWS = """
import jax, numpy as np
def draws():
    keys = jax.random.split(jax.random.key(2**31 - 1), 5)
    return [
        jax.vmap(lambda key: jax.random.bits(key, shape))(keys) for shape in ((), (0,), (3, 7))
    ] + [jax.random.bits(jax.random.fold_in(keys[0], 9), (1000,))]
plain = draws()
import memlab.devices
jax.clear_caches()
assert "optimization_barrier" in jax.jit(draws).lower().as_text() or not memlab.devices.on_cpu()
for ours in (draws(), jax.jit(draws)()):
    jax.tree.map(np.testing.assert_array_equal, ours, plain)
"""

IMPORTS = """
import sys, memlab.runs.in_progress
assert not {"seaborn", "matplotlib.pyplot"} & sys.modules.keys()
env, params = memlab.envs.make("Pong-misc")
import jax
assert env.render(env.reset(jax.random.key(0), params)[1], params)
"""


@pytest.mark.slow
def test_random_draws_are_those_of_plain_jax():
    subprocess.run([sys.executable, "-c", DRAWS], check=True)


@pytest.mark.slow
def test_gymnax_imports_its_drawing_libraries_only_to_draw():
    subprocess.run([sys.executable, "-c", IMPORTS], check=True)
