"""Whatever is given stays in force, and whatever is accepted has an effect."""

import copy
import json
import pickle
import random
from dataclasses import replace

import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mine import Doors, Fading, NewWorld, OnlyTheBest

import memlab
from memlab import PPO, RL2, Episodic, Frontier, InContext, InWeights, SettingsError, WorldModel
from memlab.cli import main
from memlab.registry import plan
from memlab.runs import saving
from memlab.runs.formats import from_record, to_record
from memlab.settings import require_effect
from memlab.settings.allowed import Number, Several, Switch, Whole
from memlab.widgets import InContextLab

TASKS = ("sequence", "tour", "goals")


@pytest.fixture
def arms_of(monkeypatch):
    """The settings that a sweep would train."""
    monkeypatch.setattr("memlab.studies.pieces.gather", lambda name, arms, *_: arms)
    return lambda *first, **values: [arm[0] for arm in memlab.sweep(*first, seeds=1, **values)]


def test_a_value_that_equals_the_default_is_kept(arms_of):
    arms = arms_of(InContext(population=3, trials=4, sequences=256), task=TASKS)
    assert [(x.population, x.trials, x.sequences) for x in arms] == [(3, 4, 256)] * 3
    usual = arms_of(InContext(), task=TASKS)
    assert [(x.population, x.trials) for x in usual] == [(3, 4), (32, 4), (3, 2)]


def test_no_number_of_elders_means_all_of_them():
    assert InContext(task="tour", elders=None).advisers == 32
    assert InContext(task="tour").advisers == 3


def test_replace_lets_what_was_left_out_follow_the_task():
    assert replace(InContext(), task="tour") == InContext(task="tour")
    assert replace(InContext(task="tour"), task="goals").population == 3
    assert replace(InContext(), task="tour", population=3).population == 3
    assert InContext(task="tour", population=5).changed("population").population == 32


def test_a_lab_keeps_a_value_that_equals_its_presets():
    lab = InContextLab(steps=InContextLab.opening.training.steps)
    lab.set(preset="quick")
    assert lab.settings.training.steps == InContextLab.opening.training.steps
    with pytest.raises(SettingsError, match="span must be left out"):
        lab.set(span=8)


# Each has the values that are a default on some task, and one that is on none.
_VALUES = {
    "population": (3, 32, 5, 2, 7),
    "elders": (None, 1, 3, 2),
    "trials": (4, 2, 8, 3),
    "eval_trials": (32, 16, 64, 5),
    "sequences": (256, 32, 64, 9),
    "generations": (8, 6, 4, 3),
    "oracle_prob": (1 / 3, 0.95, 0.5),
    "change": (0, 0.1),
    "change_every": (4, 2, 3),
    "entropy": (0.03, 0.02, 0.003, 0.01, 0.5),
    "steps": (500_000, 50_000, 30_000, 8192),
    "anneal": (True, False),
}


@settings(max_examples=60)
@given(st.data(), st.sampled_from([InContext, InWeights, RL2]), st.permutations(TASKS))
def test_every_given_value_stays_in_force(tmp_path_factory, data, kind, tasks):
    choices = {name: st.sampled_from(x) for name, x in _VALUES.items() if name in kind.declared}
    values = data.draw(st.fixed_dictionaries({}, optional=choices))
    first, wanted = (kind(task=task, **values) for task in tasks[:2])

    saving.begin(folder := tmp_path_factory.mktemp("run"), first)
    saved = from_record(json.loads((folder / "run.json").read_text()))
    assert saved == first
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("memlab.studies.pieces.gather", lambda name, arms, *_: arms)
        patch.setattr("memlab.registry.plan", lambda settings: None)
        [_, [swept]] = memlab.sweep(first, seeds=1, task=tasks[:2])
    copies = first, saved, copy.deepcopy(first), pickle.loads(pickle.dumps(first))
    moved = [x.changed(task=tasks[1]) for x in copies] + [replace(first, task=tasks[1]), swept]
    for one in moved:
        assert values.items() <= one.as_dict().items()
        assert one == wanted == from_record(to_record(one))


EXPERIMENTS = [
    *(InContext(memory=x) for x in InContext.memories("quick")),
    *(kind(task=x) for kind in (InContext, InWeights, RL2) for x in TASKS),
    *(InWeights(method=x) for x in ("alone", "resets", "random-advisers")),
    *(PPO(memory=x) for x in PPO.memories("quick")),
    InContext(population_by_generation=(3, 2)),
    InContext(task=Doors(), memory=Fading()),
    InWeights(change=0.5),
    RL2(change=0.5),
    Episodic(),
    Frontier(programs=4, episodes=4),
    WorldModel(),
    WorldModel(env="CartPole-v1"),
]


def other_value(allowed, now, draws):
    if isinstance(allowed, Switch):
        return not now
    if isinstance(allowed, Whole):
        return (now or 2) * draws.choice((2, 3))
    if isinstance(allowed, Number):
        return draws.choice([x for x in (0.55, 0.7, 0.85) if x != now])
    if isinstance(allowed, Several):
        return (0.5,) * 3 if allowed.each.high == 1 else (6, 4)
    return draws.choice([x for x in allowed.names if x != now])


def same_plan(one, other):
    (recipe, inputs, *counts), (other_recipe, other_inputs, *other_counts) = plan(one), plan(other)
    structure = jax.tree.structure(inputs) == jax.tree.structure(other_inputs)
    alike = recipe == other_recipe and counts == other_counts and structure
    return alike and jax.tree.all(jax.tree.map(np.array_equal, inputs, other_inputs))


@pytest.mark.parametrize("usual", dict.fromkeys(EXPERIMENTS), ids=repr)
def test_every_accepted_setting_changes_the_plan(usual, monkeypatch):
    # Nothing is edited, so the other tests can keep their compiled code.
    monkeypatch.setattr(jax, "clear_caches", lambda: None)
    monkeypatch.setattr("memlab.runs.building.compile_recipe.cache_clear", lambda: None)
    draws = random.Random(repr(usual))
    assert same_plan(usual, usual.changed())
    tried = 0
    for name, (_, allowed, _) in usual.declared.items():
        if not isinstance(allowed, Switch | Number | Several):
            continue  # names choose the experiments above
        try:
            other = usual.changed(**{name: other_value(allowed, usual.as_dict()[name], draws)})
            require_effect([other], swept=[name])
            assert not same_plan(usual, other), name
            tried += 1
        except SettingsError:
            pass
    assert tried >= 12


_SLIDERS = {
    "visibility": (0, 0.5, 1),
    "oracle_prob": (0.2, 0.6),
    "eval_visibility": (0, 0.5, 1),
    "constant_visibility": (False, True),
    "sort_oracles": (False, True),
    "selection": (False, True),
    "copy_noise": (0, 0.3),
    "change": (0, 0.3),
    "discount": (0, 0.5),
    "gae_lambda": (0.5, 0.9),
    "entropy": (0.01, 0.1),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", _SLIDERS)
@pytest.mark.parametrize("seed", range(4))
def test_a_sweep_is_refused_exactly_when_its_results_would_be_identical(name, seed):
    draws = random.Random(f"{name} {seed}")
    values = {x: draws.choice(choices) for x, choices in _SLIDERS.items()}
    ends = _SLIDERS[name][0], _SLIDERS[name][-1]
    arms = [InContext(preset="lab", steps=4096, **values | {name: x}) for x in ends]
    one, other = ((x.weights, x.measured) for x in memlab.run_many(arms))
    identical = jax.tree.all(jax.tree.map(np.array_equal, one[0], other[0]))
    identical &= np.array_equal(one[1]["score_by_trial"], other[1]["score_by_trial"])
    assert identical == all(name in arm.muted() for arm in arms)


@pytest.mark.parametrize(
    ("settings", "name"),
    [
        (InContext(memory="gru", span=8), "span"),
        (PPO(memory_size=8), "memory_size"),
        (PPO(memory=Fading(), memory_size=32), "memory_size"),
        (InContext(task="tour", memory_size=8), "memory_size"),
        (InWeights(method="alone", visibility=0.5), "visibility"),
        (InWeights(method="resets", copy_noise=0.5), "copy_noise"),
        (InWeights(task="tour", play_on=True), "play_on"),
        (InContext(task="goals", length=24), "length"),
        (InContext(fixed_oracles=(0, 0, 1), oracle_prob=0.5), "oracle_prob"),
        (InContext(population=3, population_by_generation=(4, 2)), "population"),
        (Episodic(clip=0.1), "clip"),
        (WorldModel(env="CartPole-v1", corridor=5), "corridor"),
    ],
    ids=repr,
)
def test_a_setting_with_no_effect_is_refused_by_name(settings, name, tmp_path):
    for start in (memlab.run, memlab.sweep):
        with pytest.raises(SettingsError, match=f"^{name} must be left out: "):
            start(settings, out=tmp_path / "out")
    with pytest.raises(SettingsError, match=f"^{name} must be left out: "):
        list(memlab.run_many([settings]))
    assert not list(tmp_path.iterdir())
    require_effect([settings.changed(name)])


def test_a_sweep_takes_a_setting_that_another_arm_uses(arms_of):
    assert len(arms_of(PPO(span=8), memory=["gru", "transformer"])) == 2
    assert len(arms_of(PPO(memory_size=8), memory=["gru", Fading()])) == 2
    assert len(arms_of(InContext(length=12), task=TASKS)) == 3
    assert len(arms_of(InContext(), visibility=[0, 1], oracle_prob=[0.2, 0.5])) == 4
    assert len(arms_of(InContext(visibility=0, oracle_prob=0.5), entropy=[0.1, 0.2])) == 2
    with pytest.raises(SettingsError, match="oracle_prob must be left out: at a visibility of 0"):
        arms_of(InContext(visibility=0), oracle_prob=[0.2, 0.5])
    with pytest.raises(SettingsError, match="change_every must be left out: the world never"):
        arms_of(RL2(), change_every=[2, 8])
    with pytest.raises(SettingsError, match="succession must be left out: only its change"):
        arms_of(RL2(), succession=[None, OnlyTheBest()])
    assert len(arms_of(RL2(succession=NewWorld()), change_every=[2, 8])) == 2


def test_a_run_that_was_begun_with_an_idle_setting_still_resumes(tmp_path):
    begun = InContext(preset="lab", steps=4096, span=8)
    saving.begin(tmp_path, begun)
    for one in (begun, begun.changed("span")):
        assert memlab.run(one, out=tmp_path, resume=True).score_by_generation.shape == (8,)


@pytest.mark.parametrize(
    ("mistake", "meant"),
    [
        (lambda: InContext(oracle_probability=0.5), "oracle_prob"),
        (lambda: PPO().changed(learning_rat=0.1), "learning_rate"),
        (lambda: memlab.sweep(PPO(), entrpy=[0, 1]), "entropy"),
        (lambda: memlab.studies.agent("slots").measure(populaton=4), "population"),
        (lambda: InContextLab(visiblity=1), "visibility"),
        (lambda: PPO(memory="transfomer"), "transformer"),
        (lambda: memlab.run(PPO(env="Cartpole-v1")), "CartPole-v1"),
        (lambda: InContext(task="tour", task_params={"citys": 5}), "cities"),
    ],
)
def test_a_misspelling_is_answered_with_the_nearest_name(mistake, meant):
    with pytest.raises(SettingsError, match=rf"Did you mean {meant}\?$"):
        mistake()


def test_so_is_a_misspelt_flag(capsys):
    with pytest.raises(SystemExit):
        main(["run", "in-context", "--oracle-porb=0.5"])
    assert capsys.readouterr().err.endswith("Did you mean --oracle-prob?\n")


def test_the_limit_on_positions_counts_each_tasks_own_steps():
    large = {"sequences": 4096, "generations": 256, "population": 256, "trials": 16}
    InContext(task="tour", **large)
    InContext(task=Doors(), **large)
    with pytest.raises(SettingsError, match="at most 100,000,000,000; got 103,079,215,104"):
        InContext(**large)
    with pytest.raises(SettingsError, match="x 48 steps a trial must be at most"):
        InContext(task="goals", **large | {"trials": 8})
