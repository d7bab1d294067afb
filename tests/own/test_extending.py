"""What a new experiment, memory or task costs: its folder or file, and a line of the registry."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import memlab

ROOT = Path(__file__).parents[2]

EXPERIMENT = {
    "__init__.py": '''
from memlab.runs.results import Result
from memlab.settings.allowed import Whole, setting
from memlab.settings.trained import ANY, Trained

TINY = dict(
    memory_size=4, trunk=(), heads=(8,), envs=16, rollout=8, epochs=2,
    minibatches=1, learning_rate=0.01, anneal=False, entropy=0.05, steps=32768,
)

class Recall(Trained):
    """Remember a cue."""
    kind = "recall"
    presets = {ANY: {"quick": {"gru": TINY, ANY: TINY}}}
    episodes: int = setting(8, Whole(1, 99), "in the test")

class RecallResult(Result):
    def summary(self):
        return {name: float(x) for name, x in self.measured.items()}

    def for_study(self):
        return {"scores": self.measured["mean_return"][None]}
''',
    "recipe.py": """
from dataclasses import dataclass
from memlab.evaluation import agent_policy, evaluate
from memlab.runs.building import make_env, make_trainer
from memlab.runs.recipe import Plan, Recipe, make_inputs

@dataclass(frozen=True)
class RecallRecipe(Recipe):
    episodes: int

    def measure(self, inputs, weights):
        env, policy = self.trainer.env, agent_policy(self.trainer.agent, weights)
        test = evaluate(env, inputs.params, policy, inputs.measuring_key, self.episodes)
        return {"mean_return": test.mean_return, "episodes": self.episodes}

def plan(settings):
    env, params = make_env("Memory-probe")
    recipe = RecallRecipe(make_trainer(env, settings.training), settings.episodes)
    return Plan(recipe, make_inputs(settings, params), settings.training.updates)
""",
    "plots.py": """
from memlab.plots import charts

def figure(result):
    return [charts.training_of(result)], "Drawn by recall"
""",
}

USE = """
import memlab
from memlab import devices
from memlab.cli import main

devices.compiler_options = lambda *_: {}  # so that these brief runs are unoptimised too
given = "recall --memory fading --episodes 50"
assert main(f"run {given} --out run --figure run.svg".split()) == 0
assert main(f"sweep {given} --entropy 0 5 --seeds 2 --csv all.csv --figure all.svg".split()) == 0
assert memlab.load("run").settings == memlab.Recall(memory="fading", episodes=50)
assert memlab.record(memlab.load("run")).memory["trace"].shape[1] == 4
for kind in (memlab.PPO, memlab.RL2, memlab.InContext, memlab.InWeights):
    assert kind(memory="fading").training.memory == "fading"
doors = memlab.InContext(task="doors", memory="fading", steps=2048, sequences=4)
assert memlab.run(doors).score_by_generation.shape == (8,)
"""


@pytest.mark.slow
@pytest.mark.brief
def test_an_experiment_a_memory_and_a_task_reach_the_commands_saving_and_plots(tmp_path):
    package = shutil.copytree(Path(memlab.__file__).parent, tmp_path / "memlab")
    (package / "experiments/recall").mkdir()
    for name, source in EXPERIMENT.items():
        (package / "experiments/recall" / name).write_text(source)
    shutil.copy(Path(__file__).with_name("mine.py"), package / "agents/fading.py")
    registry = (package / "registry.py").read_text(encoding="utf-8")
    for table, line in {
        "EXPERIMENTS = (": '("memlab.experiments.recall", "Recall", "RecallResult"),',
        "TASKS = {": '"doors": "memlab.agents.fading:Doors",',
        "MEMORIES = {": '"fading": "memlab.agents.fading:Fading",',
    }.items():
        registry = registry.replace(table, f"{table}\n{line}")
    (package / "registry.py").write_text(registry, encoding="utf-8")

    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    subprocess.run([sys.executable, "-c", USE], cwd=tmp_path, env=environment, check=True)
    results = json.loads((tmp_path / "run/run.json").read_text())["results"]
    assert results["episodes"] == 50
    assert results["mean_return"] > 0.9
    assert "Drawn by recall" in (tmp_path / "run.svg").read_text(encoding="utf-8")
    assert "entropy 5" in (tmp_path / "all.svg").read_text(encoding="utf-8")
    assert len((tmp_path / "all.csv").read_text(encoding="utf-8").splitlines()) == 1 + 2 * 2


@pytest.mark.slow
def test_the_core_alone_trains_and_accumulates_with_no_settings_or_files():
    script = ROOT / "examples/core_alone.py"
    printed = subprocess.check_output([sys.executable, script], text=True)
    first, *_, last = (float(line.split()[2]) for line in printed.splitlines()[1:])
    assert first < 4 < 18 < last
    imported = {x.split()[1] for x in script.read_text().splitlines() if x.startswith("from ")}
    assert {name.split(".")[1] for name in imported} == {"accumulation", "agents", "envs", "ppo"}
