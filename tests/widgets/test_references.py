"""Each seed has its own worlds. What a lab draws beside its scores must be of the same seeds."""

from dataclasses import replace

import numpy as np
import pytest

from memlab import studies
from memlab.labs.runs import Earlier, View
from memlab.runs.results import in_a_sentence
from memlab.widgets import GoalsLab, InWeightsLab, TourLab

each_world = pytest.mark.parametrize(("kind", "study"), [(TourLab, "tours"), (GoalsLab, "goals")])


def five_seeds(lab, study):
    """The lab's stored run, with the scores and references that the study has for each seed."""
    run, by_seed = lab.result, studies.load(study)[lab.settings].by_seed

    def of_seed(seed):
        measured = {
            "score_by_trial": by_seed["score_by_trial"][seed],
            "references": {name: by_seed[name][seed] for name in run.references},
        }
        settings = run.settings.changed(seed=seed)
        return replace(run, settings=settings, measured=run.measured | measured)

    return tuple(map(of_seed, range(5)))


def lines(lab, view):
    marks = (x for chart in type(lab).draw(view) for x in chart.marks if hasattr(x, "look"))
    return {x.label: x.y.mean if isinstance(x.y, tuple) else x.y for x in marks}


@each_world
def test_a_reference_line_is_the_mean_of_the_seeds_on_show(kind, study):
    lab = kind()
    runs = five_seeds(lab, study)
    drawn = lines(lab, View(lab.settings, runs))
    assert lab.result.references
    for name in lab.result.references:
        mean = np.mean([one.references[name] for one in runs])
        assert drawn[in_a_sentence(name)][0] == pytest.approx(mean)


@each_world
def test_an_earlier_run_is_drawn_only_beside_the_references_of_its_own_worlds(kind, study):
    lab = kind()
    first, second, *_ = runs = five_seeds(lab, study)
    noisy = replace(first, settings=first.settings.changed(copy_noise=0.5))

    def earlier(*shown):
        view = View(shown[0].settings, shown, earlier=[Earlier((noisy,), "green")])
        return [label for label in lines(lab, view) if label.startswith("Earlier")]

    assert earlier(first) == ["Earlier: copy noise 0.5"]
    assert earlier(second) == earlier(*runs) == []


def test_one_long_life_is_drawn_for_the_same_seeds_as_the_generations():
    lab, label = InWeightsLab(), "One lifetime, same steps"
    [run], [alone] = lab.results, lab._view().controls
    luckier = replace(alone, measured={name: x + 2 for name, x in alone.measured.items()})

    def one_life(results, controls):
        return lines(lab, View(lab.settings, results, controls)).get(label)

    assert one_life((run, run), (alone,)) is None
    assert one_life((run,), (alone, luckier)) == pytest.approx(alone.score_by_generation)
    assert one_life((run, run), (alone, luckier)) == pytest.approx(alone.score_by_generation + 1)


def test_in_a_changing_world_the_tour_lab_draws_each_generations_own_references():
    lab = TourLab()
    run, count = lab.result, lab.settings.generations
    steps = np.arange(count)
    changing = {
        "references": {name: x + steps for name, x in run.references.items()},
        "family_map": np.stack([run.measured["family_map"]] * count),
    }
    moved = replace(
        run, settings=run.settings.changed(change=0.5), measured=run.measured | changing
    )
    drawn = lines(lab, View(moved.settings, (moved, moved), earlier=[Earlier((run,), "green")]))
    assert drawn["Shortest tour"][::2] == pytest.approx(run.references["shortest_tour"] + steps)
    assert not any(label.startswith("Earlier") for label in drawn)
