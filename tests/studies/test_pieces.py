import json
from pathlib import Path

import numpy as np
import pytest
from memlab.frame.design import Design

import memlab
from memlab import InContext, RunError, registry, studies
from memlab.cli import main

ARMS = InContext(steps=20_480), InContext(steps=20_480, visibility=0)


@pytest.fixture(autouse=True)
def _small_study(monkeypatch):
    monkeypatch.setitem(registry.designs(), "small", Design("A question?", dict.fromkeys(ARMS, 2)))


def test_parts_add_up_and_finished_pieces_are_not_run_again(tmp_path):
    def pieces():
        return {path: path.stat().st_mtime_ns for path in tmp_path.glob("pieces/*/arrays.npz")}

    assert studies.run("small", tmp_path, part=2, parts=2) is None
    half = pieces()
    study = studies.run("small", tmp_path)
    assert len(half) == 2
    assert len(pieces()) == 4
    assert half.items() < pieces().items()

    alone = memlab.run(InContext(steps=20_480, visibility=0, seed=1)).score_by_generation
    np.testing.assert_array_equal(study[ARMS[1]].scores[1], alone)
    saved = studies.load(tmp_path / "small.json")
    np.testing.assert_allclose(saved[ARMS[1]].scores[1], alone, atol=6e-4)


def test_the_command_recomputes_or_shows(tmp_path, capsys):
    assert main(["study", "small", "--out", str(tmp_path), "--seeds", "1", "--json"]) == 0
    assert [arm["seeds"] for arm in json.loads(capsys.readouterr().out)["arms"]] == [[0], [0]]
    assert main(["study", "map", "--stored"]) == 0
    final = studies.load("map")[InContext()].final
    assert f"{final.mean:.2f} +- {final.half_width:.2f} InContext()" in capsys.readouterr().out


def test_other_json_is_not_a_study(tmp_path):
    (tmp_path / "other.json").write_text("{}")
    with pytest.raises(RunError, match="is not a study"):
        studies.load(tmp_path / "other.json")


@pytest.mark.parametrize("version", [1, 2])
def test_a_study_saved_in_a_released_format_still_opens(version):
    path = Path(__file__).parents[1] / "saved" / f"study-{version}.json"
    [arm], [record] = studies.load(path).arms, json.loads(path.read_text())["arms"]
    assert arm.seeds == (100, 101, 102)
    assert {name: x.tolist() for name, x in arm.by_seed.items()} == record["by_seed"]
