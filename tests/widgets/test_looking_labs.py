import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient
from pages import Page

import memlab
from memlab import SettingsError, studies
from memlab.cli.lab import copy_notebooks
from memlab.widgets import InContextLab, LineageLab, PlayLab


def figure(page):
    return page.states()[-1]["figure"]


def test_games_have_the_advisers_that_the_slider_asks_for_and_an_agent_that_uses_them(compilations):
    page = Page(PlayLab(oracle_prob=1, seed=0))
    assert page["compiling"] and "Dealing" in page["status"]
    for game in (games := figure(page)["games"]):
        assert game["advice"][0] == [[symbol] * 3 for symbol in game["sequence"]]
        assert np.all(np.equal(game["advice"][-1], -1))
        assert game["agent"][0] > 15  # it follows these perfect advisers
    assert figure(page.ask("deal"))["games"] != games == figure(Page(PlayLab(1, seed=0)))["games"]
    with compilations() as compiled:
        games = figure(page.move(oracle_prob=0))["games"]
    assert compiled == []
    assert all(game["accuracy"] == pytest.approx([1 / 3] * 3, abs=1e-5) for game in games)


def test_a_symbol_found_in_one_generation_is_told_to_the_next():
    record = memlab.record(studies.agent("slots"), lineage=True)
    found = np.flatnonzero(record.found_in == 1)
    told = record.advice[2, :, 0, :, -1] == record.sequence  # by the best elder, in trial 1
    heard = record.playing[2, :, 0] & np.isin(np.arange(24), found)
    assert heard.any()
    assert told[heard].mean() > 0.7


def test_the_lineage_lab_shows_the_chosen_member_on_the_chosen_sequence():
    page = Page(LineageLab())
    before = figure(page)
    assert "Running the generations" in page.move(sequence=2, member=3)["status"]
    record, steps = memlab.record(studies.agent("slots"), 1, lineage=True), figure(page)
    assert before["worlds"] != steps["worlds"] == record.worlds.tolist()
    for generation, life in enumerate(steps["lives"]):
        for trial, shown in enumerate(life):
            at = generation, record.best_first[generation, 2], trial
            assert shown["action"] == record.action[at][record.playing[at]].tolist()
    with pytest.raises(SettingsError, match="member must be a whole number from 1 to 3"):
        page.lab.set(member=4)


def test_a_gru_can_be_looked_into_and_other_results_are_refused():
    steps = figure(Page(LineageLab(studies.agent("gru"))))
    assert np.shape(steps["lives"][0][0]["memory"])[1:] == (1, 64)
    with pytest.raises(SettingsError, match="result must be that of an InContext run"):
        LineageLab(studies.agent("cartpole"))
    with pytest.raises(SettingsError, match="must be a finished run"):
        LineageLab(InContextLab(seed=5).result)


def test_each_labs_cell_runs_alone_after_a_restart(tmp_path):
    copy_notebooks(tmp_path)
    _, *cells = (
        x for x in nbformat.read(tmp_path / "labs.ipynb", 4).cells if x.cell_type == "code"
    )
    assert len(cells) == 12
    for cell in cells:
        exec(cell.source, {})


@pytest.mark.slow
def test_with_no_one_there_the_notebook_holds_figures_and_no_widgets(tmp_path):
    copy_notebooks(tmp_path)
    notebook = NotebookClient(nbformat.read(tmp_path / "labs.ipynb", 4), timeout=300).execute()
    outputs = [
        out["data"] for cell in notebook.cells for out in cell.get("outputs", []) if "data" in out
    ]
    assert len(outputs) == 12
    for output in outputs:
        assert output.keys() == {"text/html", "text/plain"}
        assert '<script type="module">' in output["text/html"]
        assert "run this cell in Jupyter" in output["text/html"]
    assert "widgets" not in notebook.metadata


def test_a_students_copy_is_never_overwritten(tmp_path):
    (tmp_path / "labs.ipynb").write_text("mine")
    copy_notebooks(tmp_path)
    assert (tmp_path / "labs.ipynb").read_text() == "mine"
