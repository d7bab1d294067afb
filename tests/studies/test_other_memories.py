"""What the stored studies of Part IV show, and what the docs say that they show."""

import re
from pathlib import Path

import numpy as np
import pytest

from designs.episodic import GRID as EPISODIC_GRID
from designs.frontier import GRID as FRONTIER_GRID
from designs.world_model import (
    CARTPOLE,
    GRID,
    GYMNASIUM_CARTPOLE,
    PPO_CARTPOLE_GRID,
    PPO_MAZE_GRID,
)
from memlab import Episodic, Frontier, WorldModel, studies
from memlab.episodic import model_based_index
from memlab.intervals import mean_interval


def stored(settings):
    return studies.load(settings.kind)[settings].by_seed


def test_the_dictionary_wins_on_cued_trials_and_both_choose_by_the_model():
    x = stored(Episodic())
    assert mean_interval(x["reward/agent"] - x["reward/lstm"]).low[1] > 0.2
    assert mean_interval(model_based_index(x["stay/agent"])).low.min() > 1.5


@pytest.mark.parametrize("size", ["return", "larger"])
@pytest.mark.parametrize("name", ["breadth_first", "depth_first", "random", "least_visited"])
def test_attention_beats_each_heuristic(size, name):
    x = stored(Frontier())
    assert mean_interval(x[f"{size}/agent"] - x[f"{size}/{name}"]).low > 5


def test_the_world_model_solves_the_maze_and_learns_a_gymnasium_task():
    assert stored(WorldModel())["return/agent"].min() > 0.95
    x = stored(GYMNASIUM_CARTPOLE)
    assert mean_interval(x["return/agent"]).low > 5 * x["return/random"].max()


@pytest.mark.parametrize(
    ("grid", "chosen", "key", "share"),
    [
        (EPISODIC_GRID, Episodic(), "return/agent", 0.99),
        (EPISODIC_GRID, Episodic(), "return/lstm", 0.999),
        (FRONTIER_GRID, Frontier(), "return/agent", 1),
        (FRONTIER_GRID, Frontier(), "return/no_attention", 1),
        (GRID, CARTPOLE, "return/agent", 0.97),
        (PPO_MAZE_GRID, WorldModel().baseline, "scores", 1),
        (PPO_CARTPOLE_GRID, CARTPOLE.baseline, "scores", 1),
    ],
)
def test_a_baseline_is_as_near_to_the_best_of_its_grid_as_its_agent(grid, chosen, key, share):
    tuning = studies.load("other-tuning")
    best = max(tuning[one].by_seed[key].mean() for one in grid)
    assert tuning[chosen].by_seed[key].mean() >= share * best


def test_every_interval_in_the_docs_is_a_stored_one():
    columns = []
    for name in ("episodic", "frontier", "world-model"):
        for arm in studies.load(name).arms:
            x = dict(arm.by_seed)
            if name == "episodic":
                x["gate"] = x["gate"].mean(axis=-1)
                x |= {key: model_based_index(x[key]) for key in ("stay/agent", "stay/lstm")}
            for key in x:
                if key.split("/")[0] in ("return", "larger", "reward", "lesion", "gate", "stay"):
                    columns += list(x[key].reshape(5, -1).T)
    intervals = np.array([mean_interval(column) for column in columns])
    known = {f"{m:.{n}f} ± {h:.{n}f}" for m, h in intervals for n in range(4)}
    page = (Path(__file__).parents[2] / "docs/other-memories.md").read_text(encoding="utf-8")
    printed = set(re.findall(r"[\d.]+ ± \d+(?:\.\d+)?", page))
    assert len(printed) > 30
    assert printed <= known
