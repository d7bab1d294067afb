import jax
import numpy as np
import pytest

from memlab import WorldModel
from memlab.envs.batch import step_all
from memlab.registry import plan
from memlab.world_model.loop import PLAIN_PYTHON, Loop

pytestmark = pytest.mark.slow

SMALL = WorldModel(size=8, latents=2, classes=2, sequence_length=4, warm_up=96, update_every=20)


@pytest.fixture(scope="module")
def played():
    recipe, inputs, *_ = plan(SMALL)
    loop, arguments = recipe.loop, (inputs.params, inputs.extra["hyper"], 20)
    start = jax.jit(loop.init)(inputs.training_key, inputs.params)
    return loop, start, arguments, jax.jit(loop.run, static_argnums=3)


def test_updates_wait_for_the_warm_up_and_then_come_every_n_steps(played):
    _, start, arguments, run = played
    state, _ = run(start, *arguments)
    assert (state.play.steps, state.learner.updates) == (160, 4)  # at 100, 120, 140 and 160
    assert run(state, *arguments)[0].learner.updates == 4 + 8


def test_the_warm_up_is_random_whatever_the_actor_prefers(played):
    _, start, arguments, run = played
    start = jax.tree.map(lambda x: x, start)
    start.learner.weights["actor"]["params"]["output"]["bias"] = np.float32([0, 99, 0])
    steps, written = jax.device_get(run(start, *arguments)[0].replay)
    actions = np.array([row[:n][~first[:n]] for row, first, n in zip(
        steps.action, steps.first, written, strict=True)])  # fmt: skip
    assert set(actions[:, :12].ravel()) == {0, 1, 2}
    assert (actions[:, 12:] == 1).all()


def test_plain_python_and_the_compiled_loop_agree(played, monkeypatch):
    loop, start, arguments, run = played
    compiled = run(start, *arguments)
    in_python = PLAIN_PYTHON._replace(step=jax.jit(step_all, static_argnums=0))
    monkeypatch.setattr(Loop, "form", in_python)
    plain = loop.run(start, *arguments)
    for one, other in zip(*map(jax.tree.leaves, (plain, compiled)), strict=True):
        np.testing.assert_allclose(one, other, atol=1e-3, rtol=1e-3)
