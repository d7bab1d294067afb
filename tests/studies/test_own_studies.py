from dataclasses import replace

import numpy as np
import pytest

import memlab
from memlab import InContext, studies
from memlab.cli import main
from memlab.studies import Arm, Study


def titles(study):
    return [ax.get_title() for ax in memlab.plot(study).axes]


def test_a_renamed_study_keeps_its_figure_and_its_table(tmp_path, capsys):
    shipped = studies.load("limits")
    renamed = replace(shipped, name="mine")
    assert titles(renamed) == titles(shipped)
    renamed.write(tmp_path / "mine.json")
    assert main(["study", str(tmp_path / "mine.json"), "--stored"]) == 0
    assert capsys.readouterr().out.startswith(shipped.question)


@pytest.mark.parametrize("name", ["map", "$1 a run, $2 a study_^"])
def test_a_users_own_study_is_drawn_whatever_its_name(name):
    arms = [studies.load("map")[InContext(oracle_prob=p)] for p in (0, 0.5)]
    cartpole = Arm.from_results([studies.agent("cartpole")])
    figure = memlab.plot(Study(name, (*arms, cartpole)))
    curves, _, _, returns = figure.axes
    assert [x.get_text() for x in curves.get_legend().texts] == ["oracle prob 0", "oracle prob 0.5"]
    np.testing.assert_allclose(curves.lines[1].get_ydata(), arms[1].scores.mean(axis=0))
    assert returns.lines[1].get_xdata() == cartpole.final.mean
    assert figure._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize("name", ["map", "in-weights"])
def test_training_curves_are_drawn_on_request(name):
    arm = studies.load(name).arms[1]
    [ax] = memlab.plot(Study("mine", (arm,)), "training").axes
    steps, returns = ax.lines[0].get_data()
    assert (np.diff(steps) > 0).all()
    np.testing.assert_allclose(returns, arm.by_seed["training_return"].mean(axis=0).ravel())


def test_a_sweep_opens_by_its_folder(tmp_path):
    studies.load("limits").write(tmp_path / "sweep.json")
    assert studies.load(tmp_path).name == "limits"
    with pytest.raises(memlab.RunError, match=r"memlab\.studies\.load"):
        memlab.load(tmp_path)


def test_many_arms_get_a_row_each():
    [ax] = memlab.plot(Study("part", studies.load("map").arms[:20]), "final").axes
    assert len({label.get_text() for label in ax.get_yticklabels()}) == 20
