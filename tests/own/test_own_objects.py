"""A user's own memory, environment and task, from a run to its folder and back."""

import json
import sys
from functools import cache

import jax
import numpy as np
import pytest
from mine import Cue, CueParams, Doors, Fading, NewWorld
from pages import Page

import memlab
from memlab import PPO, RL2, InContext, InWeights, RunError, SettingsError
from memlab.cli import main
from memlab.evaluation import evaluate
from memlab.registry import plan
from memlab.runs import saving
from memlab.runs.in_progress import RunInProgress
from memlab.settings.own import Own
from memlab.widgets import InContextLab, LineageLab, PPOLab

pytestmark = pytest.mark.brief

ENV = Cue()
SHORT = {"steps": 40_000, "learning_rate": 0.01, "heads": (16,)}
ON_CUE = PPO(env=ENV, env_params=CueParams(3, prize=2.0), memory=Fading(), **SHORT)
AT_DOORS = InContext(task=Doors(), memory=Fading(), trials=2, steps=400_000, learning_rate=0.01)
run = cache(memlab.run)


def test_an_own_memory_learns_an_own_environment_and_its_policy_acts():
    result = run(ON_CUE)
    assert result.mean_return > 1.9
    again = evaluate(*result.environment(), result.policy(greedy=True), jax.random.key(0))
    assert again.mean_return == 2


@pytest.mark.slow
def test_generations_accumulate_on_an_own_task_in_context(tmp_path):
    result = run(AT_DOORS)
    first, *_, last = result.score_by_generation
    assert first < 2 / 6 + 0.06 < 0.6 < last  # two tries alone find one door of six so often
    assert "ideal_score_by_generation" not in result.summary()
    memlab.save(result, tmp_path)
    assert main(["show", str(tmp_path), "--figure", str(tmp_path / "figure.png")]) == 0
    assert memlab.record(result, lineage=True).right.shape == (8, 3, 2, 1)
    with pytest.raises(SettingsError, match="task must be the memory sequence"):
        LineageLab(result)


@pytest.mark.slow
def test_in_weights_takes_an_own_task_memory_and_succession():
    class MovesThePrize(memlab.Succession):
        def change(self, key, world):
            return {"prize": (world["prize"] + 1) % 6}

    own = {"task": Doors(), "memory": Fading(4), "succession": MovesThePrize()}
    result = memlab.run(InWeights(population=2, generations=2, steps=10_000, **own))
    assert result.score_by_member.min() > 0.9
    episode = memlab.record(result, greedy=True)
    assert episode.actions == episode.states.world["prize"]
    assert memlab.plot(result)._repr_png_().startswith(b"\x89PNG")


@pytest.mark.slow
def test_a_changing_world_stops_the_generations_and_a_lone_life_alike():
    assert memlab.run(InContext(preset="lab", succession=NewWorld())).score_by_generation[-1] < 5
    lone = memlab.run(RL2(preset="lab", succession=NewWorld(), change_every=8)).score_by_trial
    assert lone[7] > 5 > 1 > lone[8]


def test_a_saved_run_opens_without_its_code_and_acts_with_it(tmp_path):
    memlab.save(run(ON_CUE), tmp_path)
    record = json.loads((tmp_path / "run.json").read_text())
    assert record["format_version"] == 3
    assert record["settings"]["memory"].items() >= {("class", "Fading")}
    assert record["settings"]["memory"]["fields"] == {"size": 16}

    loaded = memlab.load(tmp_path)
    assert loaded.settings == ON_CUE
    assert "memory Fading(size=16)" in memlab.plot(loaded).get_suptitle()
    with pytest.raises(RunError, match=r"Give it again: memlab.load\(folder, env=Cue\(delay=2\)\)"):
        loaded.policy()
    own = {"env": Cue(), "env_params": CueParams(3, prize=2.0), "memory": Fading()}
    assert memlab.record(memlab.load(tmp_path, **own), greedy=True).rewards.tolist() == [0, 0, 2]
    with pytest.raises(RunError, match=r"memory must be Fading\(size=16\).*got Fading\(size=8\)"):
        loaded.policy(**own | {"memory": Fading(8)})
    with pytest.raises(SettingsError, match="task must be left out"):
        memlab.load(tmp_path, task=Doors())


@pytest.mark.parametrize("named", ["planted:Memory", {"class": "planted:Memory"}])
def test_loading_imports_nothing_that_a_file_names(tmp_path, monkeypatch, named):
    (tmp_path / "planted.py").write_text("raise SystemExit('it ran')")
    monkeypatch.syspath_prepend(tmp_path)
    memlab.save(run(ON_CUE), tmp_path / "run")
    record = json.loads((path := tmp_path / "run" / "run.json").read_text())
    settings = record["settings"]
    settings["env"] = named if isinstance(named, str) else settings["env"] | named
    path.write_text(json.dumps(record))
    assert main(["show", str(path), "--figure", str(tmp_path / "figure.png")]) == 0
    with pytest.raises(memlab.MemlabError):
        memlab.load(path).policy()
    assert "planted" not in sys.modules


@pytest.mark.slow
def test_a_stopped_run_resumes_only_with_the_same_objects(tmp_path):
    running = RunInProgress([ON_CUE])
    while not running.updates_done:
        running.advance(0)
    saving.begin(tmp_path, ON_CUE)
    saving.save_checkpoint(tmp_path, running.checkpoints()[0])
    other = PPO(env=Cue(3), env_params=CueParams(3, prize=2.0), memory=Fading(), **SHORT)
    with pytest.raises(RunError, match=r"env must be Cue\(delay=2\)"):
        memlab.run(other, out=tmp_path, resume=True)
    for _ in range(2):  # the second finds it finished
        resumed = memlab.run(ON_CUE, out=tmp_path, resume=True)
        jax.tree.map(np.testing.assert_array_equal, resumed.weights, run(ON_CUE).weights)
        assert resumed.policy()


NOTEBOOK = """
from dataclasses import dataclass
import jax.numpy as jnp
from mine import Cue
PRIZE, calls = 1.0, []
def worth(): return PRIZE

class Paid(Cue):
    def step_env(self, key, state, action, params):
        calls.append(1)
        seen, state, _, last, info = super().step_env(key, state, action, params)
        return seen, state, jnp.asarray(last * worth()), last, info
"""


def notebook(old="", new=""):
    assert old in NOTEBOOK
    exec(NOTEBOOK.replace(old, new), names := {"__name__": "__main__"})
    return names


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ("", "", True),
        ("params):\n", 'params):\n        "A docstring."  # and a comment\n', True),
        ("= 1.0, []", "= 1.0, [1, 1]", True),
        ("last * worth()", "last + worth()", False),
        ("= 1.0,", "= 2.0,", False),
        ("return PRIZE", "return -PRIZE", False),
        ("class Paid(Cue):", "class Paid(Cue):\n    hint = (1, 2)", False),
    ],
)
def test_a_class_is_told_from_its_redefinition(old, new, same):
    assert (Own.of(notebook()["Paid"]()) == Own.of(notebook(old, new)["Paid"]())) == same


def test_a_memory_is_the_same_after_use_and_differs_by_its_fields():
    before = Own.of(Fading())
    run(ON_CUE)
    assert before == Own.of(Fading()) == Own.of(ON_CUE.memory.thing) != Own.of(Fading(8))


@pytest.mark.slow
def test_changed_code_gets_neither_the_old_compiled_code_nor_the_old_result(tmp_path):
    def earned(settings):
        return memlab.sweep(settings, seeds=1, out=tmp_path).arms[0].final.mean

    tiny = {"steps": 2048, "heads": (2,), "epochs": 1}
    names = notebook()
    settings = PPO(env=names["Paid"](), **tiny)
    assert earned(settings) == 1
    names["PRIZE"] = 2.0  # the same class, the same instance and the same settings
    assert earned(settings) == 2
    assert earned(PPO(env=notebook("last * worth()", "last * 3.0")["Paid"](), **tiny)) == 3
    with pytest.raises(RunError, match="has other code"):
        memlab.load(min(tmp_path.glob("pieces/*")), env=notebook("1.0", "4.0")["Paid"]())


@pytest.mark.slow
def test_a_name_takes_parameters_which_are_saved_as_data(tmp_path):
    settings = PPO(env_params={"max_steps_in_episode": 5, "gravity": 1}, steps=2048)
    assert memlab.run(settings, out=tmp_path).summary()["max_length"] == 5
    assert memlab.load(tmp_path).environment()[1].gravity == 1
    with pytest.raises(SettingsError, match=r"each name in env_params must be one of .*gravity"):
        memlab.run(PPO(env_params={"gravty": 1}))


def test_the_command_line_takes_module_and_name(capsys):
    own = ["--env", "mine:Cue", "--env-params", "mine:CueParams(3, prize=2.0)"]
    own += ["--memory", "mine:Fading(size=16)"]
    short = ["--steps", "40000", "--learning-rate", "0.01", "--heads", "16"]
    assert main(["run", "ppo", *own, *short, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["mean_return"] == run(ON_CUE).mean_return


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("ppo --memory nowhere:X", "cannot make nowhere:X: ModuleNotFoundError"),
        ("ppo --memory mine:Fading(siez=2)", "cannot make mine:Fading(siez=2): TypeError"),
        ("ppo --memory mine:Doors", "Doors must be a subclass of memlab.agents.Memory"),
        ("ppo --memory mine:Fading --memory-size 4", "memory_size must be left out"),
        ("ppo --env-params gravity", "env_params must be a dictionary"),
        ("in-context --task tours", "task must be one of sequence, tour, goals, or an instance of"),
        ("in-context --task mine:Doors --length 5", "length must be left out: Doors(actions=6)"),
        ("in-context --task mine:Doors --memory slots", "env must be an InContextSequence"),
    ],
)
def test_the_command_line_refuses_in_a_line(arguments, message, capsys):
    assert main(["run", *arguments.split()]) == 2
    assert capsys.readouterr().err.startswith(f"memlab: error: {message}")


@pytest.mark.slow
def test_a_lab_takes_the_same_objects():
    lab = PPOLab(env=ENV, env_params=CueParams(3, prize=2.0), memory=Fading(), **SHORT)
    assert lab.wait().summary() == run(ON_CUE).summary()
    page = Page(lab)
    assert [page.controls[x].label for x in ("memory", "env")] == [
        "Fading(size=16)",
        "Cue(delay=2)",
    ]
    assert page.move(entropy=1).wait().mean_return < run(ON_CUE).mean_return


@pytest.mark.parametrize("own", [{"memory": Fading()}, {"task": Doors()}], ids=str)
def test_the_in_context_lab_gives_own_objects_time_to_train(own):
    assert InContextLab(**own).settings == InContext(**own)


def test_a_memory_with_a_row_for_each_action_forbids_none_on_a_task_with_no_mask():
    class Rows(memlab.agents.NoMemory):
        head = "per action"

        def step(self, state, inputs):
            return state, inputs[:, :3]

    recipe, inputs, *_ = plan(memlab.InContext(memory=Rows()))
    state = recipe.start(inputs)
    players = state.players
    policy = recipe.trainer.agent.apply(state.weights, (), players.observation, players.first)[1]
    assert policy.probs.min() > 0.3
