"""Tours and Goal Sequence, from their settings to their results."""

from dataclasses import replace

import jax
import numpy as np
import pytest

import memlab
from memlab import RL2, InContext, InWeights, SettingsError, studies
from memlab.ppo.rollout import collect
from memlab.registry import plan
from memlab.runs.formats import from_record, to_record
from memlab.settings.allowed import Pairs

TASKS = ("tour", "goals")


def test_a_task_supplies_what_is_left_out_and_nothing_that_is_given():
    assert (InContext(task="tour").population, InContext(task="tour").elders) == (32, 3)
    assert InContext(task="tour", population=3).population == 3
    assert InContext(task="goals", trials=4).trials == 4
    assert InContext(task="tour", population_by_generation=(8, 2)).sizes[:3] == (8, 2, 2)
    assert InContext(task="tour", preset="reference").trials == 8
    assert InWeights(task="tour", preset="reference").population == 8
    assert InContext(trials=6).changed(task="tour") == InContext(task="tour", trials=6)
    assert InContext(task="goals").changed(task="sequence") == InContext()


@pytest.mark.parametrize(
    "settings",
    [
        InContext(task="tour", population=3, sequences=256),
        InContext(task="goals", trials=4, elders=None, task_params={"penalty": 1}),
        RL2(task="tour", preset="reference"),
        InWeights(task="goals", population=5),
        InWeights(play_on=True),
    ],
    ids=repr,
)
def test_settings_come_back_from_their_record_and_from_their_code(settings):
    assert from_record(to_record(settings)).as_dict() == settings.as_dict()
    assert eval(repr(settings), vars(memlab)) == settings


@pytest.mark.parametrize("word", ["false", "False"])
def test_the_command_line_takes_a_switch_among_a_tasks_sizes(word):
    assert Pairs().accept(Pairs().read(f"masked={word},cities=6")) == (
        ("cities", 6),
        ("masked", False),
    )
    assert Pairs().accept(Pairs().read("masked=maybe")) is None


def test_a_record_holds_every_size_of_the_task():
    record = to_record(InContext(task="tour", task_params={"cities": 7}))
    expected = {"cities": 7, "masked": True, "softmax_oracles": False}
    assert dict(record["settings"]["task_params"]) == expected


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"task_params": {"cities": 8}}, "task_params must be left out: 'sequence' takes none"),
        ({"task": "tour", "task_params": {"cities": 2}}, "cities must be a whole number from 3"),
        ({"task": "goals", "task_params": {"cities": 8}}, "must be one of size, steps"),
        ({"task": "tour", "preset": "lab"}, "preset, for tour, must be one of quick, reference"),
        ({"task": "tour", "memory": "slots"}, "slots need its observations"),
        ({"task": "tour", "length": 8}, "length must be left out"),
        ({"task": "goals", "trunk": (8,)}, "trunk must be empty with goal-slots"),
        ({"task": "tour", "task_params": {"masked": False}}, "must be a masked tour"),
        ({"task": "goals", "task_params": {"wide_view": False}}, "goals with wide_view"),
    ],
)
def test_what_does_not_fit_a_task_is_refused(given, message):
    with pytest.raises(SettingsError, match=message):
        memlab.run(InContext(**given))


@pytest.mark.parametrize(
    "settings",
    [InContext(task="tour"), RL2(task="goals"), InContext(memory="gru-numbered")],
    ids=repr,
)
def test_a_replay_gives_the_policy_that_played(settings):
    recipe, inputs, *_ = plan(replace(settings, envs=4))
    trainer = recipe.trainer

    @jax.jit
    def played_and_replayed(key):
        state = trainer.init(key, inputs.params)
        weights = jax.tree.map(lambda x: x + 0.3 * jax.random.normal(key, x.shape), state.weights)
        _, run = collect(
            trainer.env, inputs.params, trainer.agent, weights, state.players, key, 110
        )
        arguments = weights, state.players.memory, run.observation, run.first
        return run, trainer.agent.apply(*arguments, method="replay")[0].log_prob(run.action)

    run, replayed = played_and_replayed(jax.random.PRNGKey(0))
    assert run.first[1:].any()
    np.testing.assert_allclose(replayed, run.log_prob, atol=1e-4)
    if settings.task == "tour":
        assert run.reward.min() > 0  # the mask allows no second visit


def test_playing_on_scores_every_position():
    recipe, inputs, *_ = plan(InWeights(play_on=True, population=1))
    weights = jax.jit(recipe.start)(inputs).members.weights
    # A newborn guesses uniformly: one in ten of 24 symbols.
    assert recipe.measure(inputs, weights)["scores"] == pytest.approx([2.4], abs=0.01)
    assert recipe.trainer.env.play_on


@pytest.mark.parametrize("task", TASKS)
def test_a_stored_agent_reports_its_references_and_survives_saving(task, tmp_path):
    agent = studies.agent(task)
    memlab.save(agent, tmp_path / "run")
    again = memlab.load(tmp_path / "run")
    assert again.settings == InContext(task=task)
    assert again.summary()["references"] == agent.references
    best = max(agent.references.values())
    assert agent.score_by_generation.max() < best
    assert f"{best:.2f}" in again.lines()[-1]
    assert len(memlab.plot(again).axes[1].get_legend().texts) == 1 + len(agent.references)


@pytest.mark.slow
@pytest.mark.parametrize(("task", "study"), [("tour", "tours"), ("goals", "goals")])
def test_generations_learn_as_stored_and_only_from_their_elders(task, study):
    result = memlab.run(InContext(task=task))
    stored = studies.load(study)[result.settings].scores
    np.testing.assert_allclose(result.score_by_generation[-1], stored[0, -1], atol=0.4)
    gain = np.diff(result.score_by_generation[[0, -1]])
    assert gain > np.diff(stored[:, [0, -1]]).min() / 2 > 0
    unheard = result.measure(copy_noise=1).score_by_generation
    assert abs(unheard[-1] - unheard[0]) < gain / 4


@pytest.mark.extended
@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("kind", [InContext, InWeights])
@pytest.mark.optimised
def test_a_reference_preset_trains(kind, task):
    settings = kind(task=task, preset="reference")
    recipe, inputs, *_ = plan(settings)
    state, update = jax.jit(recipe.start)(inputs), jax.jit(recipe.update)
    before = recipe.weights(state)
    for _ in range(2):
        state, metrics = update(inputs, state)
    assert all(np.isfinite(x).all() for x in metrics.values())
    changed = jax.tree.map(lambda old, new: (old != new).any(), before, recipe.weights(state))
    assert all(jax.tree.leaves(changed))
