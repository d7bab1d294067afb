"""With `change`, every generation has its own world, and is compared with that world's scores."""

import jax
import numpy as np
import pytest

import memlab
from memlab import RL2, InContext, InWeights
from memlab.envs.tour import Tour
from memlab.registry import plan

pytestmark = pytest.mark.brief

TOURS = {"task": "tour", "task_params": {"cities": 4}, "change": 1, "steps": 2048, "epochs": 1}


def test_in_weights_the_sequence_is_new_in_every_generation_and_on_every_seed():
    worlds = [plan(InWeights(change=1.0, seed=seed)).inputs.world for seed in range(3)]
    assert len(np.unique(np.concatenate(worlds), axis=0)) == 3 * 8


@pytest.mark.parametrize(
    ("task", "preset"), [("goals", "quick"), ("tour", "quick"), ("tour", "reference")]
)
def test_a_lone_learners_world_changes_as_often_as_a_lineages(task, preset):
    alike = {"task": task, "preset": preset, "change": 0.1}
    assert RL2(trials=16, **alike).change_every == InContext(**alike).trials
    assert RL2(change_every=4, **alike).change_every == 4


def shortest(worlds):
    return jax.vmap(lambda world: Tour(4).references(None, world)["shortest_tour"])(worlds)


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        InContext(population=4, sequences=1, **TOURS),
        InWeights(population=1, generations=4, **TOURS),
        RL2(sequences=1, eval_trials=14, **TOURS),
    ],
    ids=lambda x: x.kind,
)
def test_no_score_stands_above_the_shortest_tour(settings, tmp_path):
    memlab.run(settings, out=tmp_path)
    result = memlab.load(tmp_path)
    scores, best = result.for_study()["scores"], np.array(result.references["shortest_tour"])
    assert best.shape == scores.shape
    assert (scores <= best + 1e-5).all()
    assert len(set(best)) == getattr(settings, "generations", 4)
    if settings.kind == "in-context":
        np.testing.assert_allclose(best, shortest(result.measured["family_map"]), 1e-5)
    assert f"Shortest tour: {best[0]:.2f} {best[1]:.2f}" in "\n".join(result.lines())
    lines = [x for ax in memlab.plot(result).axes for x in ax.lines]
    drawn = next(x for x in lines if x.get_label() == "Shortest tour")
    np.testing.assert_allclose(drawn.get_ydata()[::2], best)
