"""Taking answers from a saved notebook, and the overview of those that pass."""

import json
import re
from pathlib import Path

import jupytext
import pytest

from memlab import SettingsError
from memlab.checks import _by_notebook, from_notebook, marking, progress, ready
from memlab.checks.judging import CHECKS
from memlab.cli import main
from memlab.cli.lab import copy_notebooks

pytestmark = pytest.mark.brief

ROOT = Path(__file__).parents[2]
RIGHT = "import jax\ndef count_weights(w): return sum(x.size for x in jax.tree.leaves(w))"


@pytest.fixture(autouse=True)
def _in_a_students_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("memlab.checks.user_cache_path", lambda name: tmp_path / ".cache")


def saved(*cells, name="mine.ipynb"):
    cells = [{"cell_type": "code", "source": source} for source in cells]
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(json.dumps({"cells": cells}))
    return name


@pytest.mark.parametrize(
    "cells",
    [
        ["EPS = 2", "def f(x): return x + EPS"],
        ["twice = lambda x: 2 * x + 1\ndef f(x): return twice(x)"],
        ["f = lambda x: x + 2"],
        ["from functools import partial\ndef add(a, b): return a + b\nf = partial(add, 2)"],
        ["def f(x): return x + 2", "import jax\nf = jax.jit(f)"],
        ["A, B = 1, 0\nB += 1\nC: int = A + B\ndef f(x, by=C): return x + by"],
        ["T = {}\nfor n in range(3):\n    T[n] = n + 2\ndef f(x): return T[x]"],
        ["T = [1]\nT.append(2)\ndef f(x): return sum(T)"],
        ["T = []\ndef fill(t): t.append(3)\nfill(T)\ndef f(x): return T[0]"],
        ["N = 0\ndef start():\n    global N\n    N = 3\nstart()\ndef f(x): return N"],
        ["try:\n    from nowhere import N\nexcept ImportError:\n    N = 3\ndef f(x): return N"],
        ["from math import *\ndef f(x): return floor(pi)"],
        ["from __future__ import annotations", "def f(x: f): return 3"],
        ["%%time\n%time N = 3\n!ls\ndef f(x): return N"],
        ["def f(x): return N", "N = M + 1", "M = 2"],
        ["def f(x): return 0\nassert f(1) == 3", "def f(x): return 3"],
        ["assert False\ndef f(x): return 3", "this is not Python("],
        ["def f(x): return 3", "f = f(1)"],
        ["def f(x, y=LATER): return 0", "LATER = 1\ndef f(x): return 3"],
        ["def g(y=LATER): return 0", "LATER = 1\ndef g(): return 3\ndef f(x): return g()"],
        ["def f(x): return len(f\"{'a\N{NO-BREAK SPACE}b'}\")"],
        ["A = 1; B = 2; 1 / 0", "import functools\n@functools.cache\ndef f(x): return A + B"],
        [
            "import dataclasses, jax\n@dataclasses.dataclass\nclass Step:\n    n: int",
            "def f(x): return jax.tree.leaves(Step(3))[0]",
            "jax.tree_util.register_dataclass(Step)",
        ],
        [
            "from pathlib import Path\nimport sys\nsys.path.append('elsewhere')",
            "def f(x): return 3 * ('elsewhere' in SEARCHED)\nSEARCHED = list(sys.path)",
        ],
        [
            "import jax\nfrom memlab import envs\nenv, params = envs.make('CartPole-v1')",
            "key, history, step = jax.random.key(0), [], env.step\nN = 3",
            "def f(x):\n    history.append(step(key, env.reset(key)[1], 0))\n    return N",
            "history.clear()\nfor N in range(9): f(N)",
        ],
    ],
    ids=lambda cells: cells[0][:24],
)
def test_an_answer_comes_with_whatever_it_uses(cells, capsys):
    [f] = from_notebook(saved(*cells), "f")
    assert f(1) == 3
    assert capsys.readouterr().out == ""


def test_no_experiment_runs():
    path = saved(
        "from pathlib import Path\ndef train(loss): Path('trained').touch()",
        "N = 3\ndef f(x): return N + x",
        "train(f)\nx = train(f)\nfor x in range(N): train(x)",
        "if ready(f=f):\n    N = train(f)",
    )
    assert from_notebook(path, "f", "N")[1] == 3
    assert not Path("trained").exists()


def test_helpers_come_from_notebooks_and_modules_beside_that_one():
    saved("ONE = 1", name="old/first.ipynb")
    Path("old/a_students_module.py").write_text("TWO = 2")
    path = saved(
        "from memlab.checks import from_notebook\nfrom a_students_module import TWO",
        "[ONE] = from_notebook('first.ipynb', 'ONE')\ndef f(): return ONE + TWO",
        name="old/second.ipynb",
    )
    assert from_notebook(path, "f")[0]() == 3


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["1", "N = 1 / 0", "def f(): return N"], "code cell 2 raised ZeroDivisionError"),
        (["def f(): return EPS"], "code cell 1 uses EPS, which no saved cell there defines"),
        (["def f(): return 1", "def f() return 2"], "code cell 2 raised SyntaxError"),
        (["import nowhere\ndef f(): return nowhere.n"], "No module named 'nowhere'"),
        (["def g(): return 1"], "mine.ipynb has no f. Is it saved?"),
        (
            ["from memlab.checks import from_notebook\n[f] = from_notebook('mine.ipynb', 'f')"],
            "mine.ipynb cannot take an answer from itself",
        ),
    ],
)
def test_what_cannot_work_names_its_cause(cells, cause, capsys):
    from_notebook(saved(*cells), "f")
    assert cause in capsys.readouterr().out


def test_a_waiting_cell_says_why_an_answer_fails(capsys):
    assert not ready(count_weights=lambda weights: 1 / 0)
    assert "ZeroDivisionError" in capsys.readouterr().out


@pytest.mark.slow
def test_the_overview_shows_what_has_passed_so_far(capsys):
    copy_notebooks(Path("work"))
    assert main(["progress"]) == 0
    assert not Path(".cache").exists()  # no marker was started
    untouched = capsys.readouterr().out
    assert untouched.count("○ ") == len(CHECKS) + 1  # and once in the key
    assert "Assignment 2: not attempted yet" in untouched
    assert untouched.endswith("Only saved work counts.\n")

    # A mark goes by what a file defines, whatever exercises its name suggests.
    solved = jupytext.read(ROOT / "solutions/16-world-model.py")
    jupytext.write(solved, "work/13-world-model.ipynb")
    saved(RIGHT, "def smooth(values, keep): return values", name="work/01-jax.ipynb")
    Path("work/cut off.ipynb").write_text("{")
    progress("work")
    lines = capsys.readouterr().out.splitlines()
    assert lines[0].split() == ["○", "1.1", "✓", "1.2", "○", "1.3", "✗", "1.4"]
    assert lines[12].split() == ["○", "13.1", "○", "13.2", "○", "13.3", "○", "13.4"]
    assert lines[15].split() == ["✓", "16.1", "✓", "16.2", "✓", "16.3", "✓", "16.4"]
    assert lines[-3].startswith(f"5 of {len(CHECKS)} passed")
    assert "cut off.ipynb: damaged" in lines[-2]
    assert lines[-1] == "1.4, smooth, fails in 01-jax.ipynb."


@pytest.mark.slow
def test_the_overview_has_assignments_and_survives_loops_and_prints(capsys, monkeypatch):
    monkeypatch.setattr(marking, "OTHER_SECONDS", 3)
    loops = "def smooth(values, keep):\n    print('chatter')\n    while True: pass"
    saved(loops, "def recurrent_ppo(*x): return 1 / 0", name="course/mine.ipynb")
    progress()
    printed = capsys.readouterr().out
    assert "✗ 1.4" in printed
    assert "chatter" not in printed
    assert "Assignment 1: 0 of 100 in course/mine.ipynb" in printed
    assert "timed out after 3 s of CPU time while checking smooth" in printed
    monkeypatch.delattr(marking, "mark_saved")  # nothing has changed, so nothing is marked again
    progress()
    assert capsys.readouterr().out == printed


def test_the_overview_numbers_the_exercises_as_the_notebooks_do():
    text = "".join(x.read_text(encoding="utf-8") for x in sorted(ROOT.glob("solutions/*.py")))
    printed = re.findall(r'^# ## (\d+\.\d) .*?^check\("(\w+)"', text, re.MULTILINE | re.DOTALL)
    assert [one for notebook in _by_notebook() for one in notebook] == printed


def test_the_overview_refuses_a_folder_with_no_notebooks():
    with pytest.raises(SettingsError, match="folder must be the one with your notebooks"):
        progress()
