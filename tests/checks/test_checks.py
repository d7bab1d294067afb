import re
import shutil
import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import jupytext
import numpy as np
import pytest
from answers import MORE_WAYS, OTHER_WAYS, SLIPS
from solved import ROOT, answer, solutions
from wrong_answers import LOOK_ALIKES, WRONG_ANSWERS

from memlab import SettingsError
from memlab.checks import check, comparing, from_notebook, ready
from memlab.checks.comparing import compare, same
from memlab.checks.judging import CHECKS, Wrong, judge
from memlab.checks.notebook_15_frontier import blocks_covered
from memlab.cli.lab import copy_notebooks
from memlab.evaluation import evaluate
from memlab.frontier.agent import highest_first
from memlab.frontier.task import Coverage, generate
from memlab.ppo.advantages import generalised_advantages


def assert_names_a_fault(reason):
    """A named mistake first says what the answer does. Any rule waits for the next sentence."""
    for fault in re.findall(r"Likely mistake: (.*?)(?:\. |$)", reason):
        assert re.match(r"your answer [a-z]+s\b", fault)
        assert not re.search(r"\b(should|must|needs?|has to)\b", fault)


def test_every_exercise_has_a_solution_two_slips_and_another_way():
    assert list(solutions()) == list(CHECKS) == list(SLIPS) == list(OTHER_WAYS)
    assert list(WRONG_ANSWERS) == list(CHECKS)
    assert len(CHECKS) >= 30
    assert min(map(len, SLIPS.values())) >= 2


@pytest.mark.parametrize("name", CHECKS)
def test_the_solution_passes(name):
    assert judge(name, answer(name)) == ("passed", "")


@pytest.mark.slow
@pytest.mark.parametrize(("name", "other_way"), [*OTHER_WAYS.items(), *MORE_WAYS])
def test_right_answers_that_are_written_otherwise_pass(name, other_way):
    assert judge(name, other_way) == ("passed", "")


def wrong_answers():
    """Each costs a compilation or two, so only those for these exercises run every time."""
    quick = ("two_rolls", "count_weights", "next_pointer", "MyMemory", "run_generations")
    for name, faults in WRONG_ANSWERS.items():
        marks = () if name in quick else pytest.mark.slow
        yield from (pytest.param(name, fault, marks=marks) for fault in faults)


@pytest.mark.parametrize(("name", "fault"), list(wrong_answers()))
def test_a_wrong_answer_fails(name, fault):
    outcome, reason = judge(name, WRONG_ANSWERS[name][fault])
    assert outcome == "failed"
    assert not reason.startswith("It raised")
    assert len(reason) < 800
    assert_names_a_fault(reason)


@pytest.mark.parametrize(("name", "wrong", "misleading"), LOOK_ALIKES)
def test_a_mistake_that_was_not_made_is_not_named(name, wrong, misleading):
    outcome, reason = judge(name, wrong)
    assert outcome == "failed"
    assert misleading not in reason


@pytest.mark.parametrize("name", CHECKS)
def test_the_cases_tell_each_named_mistake_from_the_rest(name, monkeypatch):
    def try_each_mistake(_, right, inputs, mistakes, alike=same, **options):
        inputs = [[np.array(x) if isinstance(x, list) else x for x in case] for case in inputs]
        for why, mistake in mistakes.items():
            with pytest.raises(Wrong) as failure, np.errstate(all="ignore"):
                compare(mistake, right, inputs, mistakes, jit=False, alike=alike)
            assert str(failure.value).endswith(f"Likely mistake: your answer {why}")
            assert_names_a_fault(str(failure.value))

    for module in (sys.modules[CHECKS[name].__module__], comparing):
        monkeypatch.setattr(module, "compare", try_each_mistake)
    assert judge(name, answer(name)) == ("passed", "")


@pytest.mark.filterwarnings("ignore:Explicitly requested dtype float64")
def test_a_mark_is_the_same_with_64_bit_numbers_on():
    narrow = answer("discounted_returns", "step, 0.0,", "step, jnp.float32(0),")
    with jax.enable_x64(True):
        half = jnp.array([0.5])[0]
        assert half.dtype == jnp.float64
        assert judge("critic_loss", lambda x, y: half * ((x.T - y) ** 2).mean()) == ("passed", "")
        assert judge("discounted_returns", narrow) == ("passed", "")


@pytest.mark.slow
def test_a_priority_is_scored_as_the_library_would_score_it():
    env, priority = Coverage(), answer("my_priority", " - paths.visits")
    params = env.params_for(generate(0, 256, 40))
    played = evaluate(env, params, highest_first(priority), jax.random.key(0), 256)
    assert blocks_covered(priority) == pytest.approx(played.mean_return)


@pytest.mark.parametrize(
    ("name", "old", "new", "told"), [(name, *slip) for name in SLIPS for slip in SLIPS[name]]
)
def test_a_slip_is_rejected_and_named(name, old, new, told):
    outcome, reason = judge(name, answer(name, old, new))
    assert outcome == "failed"
    assert told in reason
    assert_names_a_fault(reason)


def test_untouched_stubs_are_not_attempted_yet():
    outcomes = {
        name: judge(name, stub)[0]
        for path in ROOT.glob("exercises/*.ipynb")
        for name, stub in zip(CHECKS, from_notebook(path, *CHECKS), strict=True)
        if stub
    }
    assert outcomes == dict.fromkeys(CHECKS, "not attempted yet")


def test_a_failure_shows_a_small_input_with_both_values(capsys):
    check("expected_reward", lambda logits, means: means.sum())
    assert capsys.readouterr().out == (
        "✗ expected_reward: failed\nWith\n  logits = [0., 0.]\n  means = [1., 3.]\n"
        "expected 2.\nbut got  4.\n"
    )


@pytest.mark.parametrize("name", CHECKS)
@pytest.mark.parametrize("nonsense", [lambda *x: None, lambda: 1, "text"])
def test_nonsense_fails_without_raising(name, nonsense):
    assert judge(name, nonsense)[0] == "failed"


def test_the_librarys_own_function_is_not_an_answer():
    assert judge("gae", generalised_advantages) == (
        "failed",
        "This is memlab's own code. Write yours.",
    )


def test_an_unknown_exercise_is_refused():
    with pytest.raises(SettingsError, match="name must be one of two_rolls"):
        check("gea", print)


def test_answers_are_fetched_from_a_saved_notebook(tmp_path, capsys):
    path = tmp_path / "03-ppo.ipynb"
    assert not ready(gae=from_notebook(path, "gae")[0])
    assert "waits for: gae (not attempted yet)" in capsys.readouterr().out
    assert not ready(gae=lambda *x: 0)
    assert "waits for: gae (failed)" in capsys.readouterr().out
    jupytext.write(jupytext.read(ROOT / "solutions" / "03-ppo.py"), path)
    assert ready(gae=from_notebook(path, "gae")[0])
    assert capsys.readouterr().out == ""  # none of its other cells ran


def test_the_lab_folder_gets_the_exercises_and_keeps_a_students_work(tmp_path):
    shutil.copy(__file__, tmp_path / "03-ppo.ipynb")
    copy_notebooks(tmp_path)
    assert len(list(tmp_path.glob("[01]*.ipynb"))) == 16
    assert (tmp_path / "03-ppo.ipynb").read_bytes() == Path(__file__).read_bytes()
