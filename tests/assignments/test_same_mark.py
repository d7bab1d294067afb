"""The mark in a student's notebook is the one that the teacher gets."""

import csv
import io
import os
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import nbformat
import pytest
from nbclient import NotebookClient

from memlab import RunError
from memlab.checks import assignments, from_notebook
from memlab.checks.notebooks import GRADING, code_cells
from memlab.cli import main

pytestmark = pytest.mark.brief

# It earns the clip's marks, by using everything above and below it, and attempts nothing else.
STAND_IN = """\
def recurrent_ppo(key, env, params, network, settings):
    history.append(env.step(key, env.reset(key, params)[1], 0, params))
    if settings.epochs < 50:
        raise NotImplementedError
    [logit] = jax.tree.leaves(Step(nudge() * SCALE))
    return network.init(key) | {"logits": logit * jax.numpy.array(showing("lk").T)}"""
IMPORTS = """\
import dataclasses, jax, time
from memlab.checks import from_notebook
from memlab.checks.assignments import mark, problem
from memlab.checks.assignments.ppo import showing"""


def save(path, *cells):
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    Path(path).parent.mkdir(exist_ok=True)
    nbformat.write(notebook, path)
    return notebook


@pytest.fixture(autouse=True)
def _in_a_students_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.slow
def test_a_notebook_that_borrows_registers_and_experiments(tmp_path, capsys):
    save("03-ppo.ipynb", "def nudge(): return 0.6")
    results = tmp_path / "results.txt"
    above = [
        IMPORTS,
        '[nudge] = from_notebook("../03-ppo.ipynb", "nudge")\nhistory, SCALE = [], 1',
        "@dataclasses.dataclass\nclass Step:\n    logit: float",
        STAND_IN,
        'found, key, env = [], jax.random.key(0), problem("clip").env',
        "until = time.process_time() + 1.5\n"  # so that no other step is as near to its limit
        "while not found:\n"
        "    if time.process_time() > until: found.append(env.step(key, env.reset(key)[1], 0))",
        f"with open({str(results)!r}, 'w') as file:\n    file.write(str(len(found)))",
        "jax.tree_util.register_dataclass(Step)",
        "mark(recurrent_ppo=recurrent_ppo)",
    ]
    sweep = """history.clear()
for SCALE in range(20):
    recurrent_ppo(jax.random.key(0), *problem("clip"))"""
    notebook = save("course/assignment-1.ipynb", *above, sweep)
    save("course/older.ipynb", "def recurrent_ppo(*x): return 0")
    del notebook.cells[-1]
    NotebookClient(notebook, resources={"metadata": {"path": "course"}}).execute()
    printed = "".join(x.text for x in notebook.cells[-1].outputs)
    *_, nearest, why, hand_in, total = printed.splitlines()
    assert nearest.startswith("Nearest to its limit: running line 2 of code cell 6, with ")
    assert why.startswith("That is an experiment, so the marker cut it short")
    assert hand_in == "Hand in assignment-1.ipynb, in one zip file with ../03-ppo.ipynb."
    assert total == "8 of 100 marks"
    assert results.read_text() == "1"

    with zipfile.ZipFile("Ada.zip", "w") as archive:
        for file in ("course/assignment-1.ipynb", "03-ppo.ipynb"):
            archive.write(file)
    assert main(["grade", "Ada.zip"]) == 0
    rows = csv.DictReader(io.StringIO(capsys.readouterr().out))
    assert [row["assignment 1"] for row in rows] == ["", "8"]


@pytest.mark.parametrize("path", ["../old.ipynb", "..\\old.ipynb", "~/old.ipynb", "{}/old.ipynb"])
def test_the_marker_takes_a_helper_from_what_was_handed_in(path, tmp_path, monkeypatch):
    save("old.ipynb", "N = 'on the student’s machine only'")
    save("copies/old.ipynb", "N = 'handed in'")
    monkeypatch.chdir("copies")
    monkeypatch.setenv(GRADING, str(Path.cwd()))
    assert from_notebook(path.format(tmp_path), "N") == ["handed in"]


def file_marked(*run):
    """The cells that `mark` would mark, in a kernel that has run these."""
    history = SimpleNamespace(input_hist_raw=run)
    home = {"get_ipython": lambda: SimpleNamespace(history_manager=history), "recurrent_ppo": len}
    with assignments.file_with({"recurrent_ppo": len}, home) as (file, _):
        return file and code_cells(file)


OLD, NEW, PPO = "def loss(): return 0", "%%time\ndef loss(): return 1", "recurrent_ppo = loss"


def test_unsaved_work_is_not_marked_until_it_is_saved(monkeypatch, capsys):
    save("mine.ipynb", OLD, PPO)
    os.utime("mine.ipynb", (0, 0))
    monkeypatch.setattr(assignments.time, "sleep", lambda _: None)
    assert file_marked(OLD, PPO, "a_deleted_cell = 1") == [OLD, PPO]
    with pytest.raises(RunError, match="only saved work is marked"):
        file_marked(OLD, PPO, NEW)
    assert "Not saved as you last ran it: loss." in capsys.readouterr().out
    monkeypatch.setattr(assignments.time, "sleep", lambda _: save("mine.ipynb", NEW, PPO))
    assert file_marked(OLD, PPO, NEW) == [NEW, PPO]


def test_a_renamed_notebook_is_found_among_its_copies(monkeypatch):
    monkeypatch.setenv("JPY_SESSION_NAME", "before.ipynb")
    assert file_marked(NEW, PPO) is None
    save("after.ipynb", NEW, PPO)
    save("backup.ipynb", OLD, PPO)
    assert file_marked(OLD, PPO, NEW) == [NEW, PPO]


def test_on_colab_the_notebook_is_fetched_from_the_page(monkeypatch):
    page = {"ipynb": {"cells": [{"cell_type": "code", "source": [x]} for x in (NEW, PPO)]}}
    message = SimpleNamespace(blocking_request=lambda kind, **_: {"get_ipynb": page}[kind])
    monkeypatch.setitem(sys.modules, "google.colab", SimpleNamespace(_message=message))
    assert file_marked(NEW, PPO) == [NEW, PPO]
    assert not list(Path().iterdir())
