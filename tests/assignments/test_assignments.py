"""Right solutions get full marks, and each slip loses marks at the stage that should find it."""

import csv
import io
import sys
from pathlib import Path

import bugs
import jax.numpy as jnp
import jupytext
import pytest

import memlab
from memlab.agents import Agent, NoMemory
from memlab.checks import assignments
from memlab.checks.assignments import ASSIGNMENTS, mark, problem
from memlab.checks.assignments.stages import Work, marks_for
from memlab.checks.grading import names_to_mark
from memlab.checks.judging import CHECKS
from memlab.cli import main
from memlab.ppo import Hyperparameters, Trainer
from memlab.ppo.loss import normalise

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
SOLVED = [(ROOT / f"solutions/assignments/assignment_{n}.py").read_text("utf-8") for n in (1, 2)]
FIRST, SECOND = ASSIGNMENTS


def starter(number):
    return jupytext.read(ROOT / f"book/course/assignment-{number}.md")


def graded(folder, files, capsys, *options):
    for name, content in files.items():
        text = content if isinstance(content, str) else jupytext.writes(content, "ipynb")
        (folder / name).write_text(text, encoding="utf-8")
    assert main(["grade", str(folder), *options]) == 0
    return {row["notebook"]: row for row in csv.DictReader(io.StringIO(capsys.readouterr().out))}


def marks(row, assignment):
    return [row[column] for column in (assignment.name, *assignment.columns)]


def try_stage(work, parts):
    return marks_for(parts, {part.name: work.try_part(part) for part in parts})


def passed(work, assignment):
    parts = (part for stage in assignment.stages.values() for part in stage)
    return [part.name for part in parts if work.try_part(part)[0] == "passed"]


@pytest.mark.slow
def test_the_reference_solutions_get_full_marks_in_the_notebooks_that_students_get(
    tmp_path, capsys
):
    borrow = '[recurrent_ppo] = from_notebook("assignment-1.ipynb", "recurrent_ppo")'
    assert borrow in jupytext.writes(starter(2), "md:myst")
    files = {}
    for number, code in enumerate(SOLVED, start=1):
        files[f"assignment-{number}.ipynb"] = notebook = starter(number)
        own_experiment = (
            "\nfrom memlab.checks.assignments import problem"
            "\nwhile True: recurrent_ppo(jax.random.key(0), *problem('CartPole'))"
        )
        code = code.replace("from assignment_1 import recurrent_ppo", borrow)
        notebook.cells.append(jupytext.reads(code + own_experiment, "py:percent").cells[-1])
    one, two = graded(tmp_path, files, capsys, "--timeout", "600").values()
    assert (one["status"], two["status"]) == ("graded", "graded")
    assert list(one)[:3] == ["notebook", "status", "assignment 1"]
    assert marks(one, FIRST) + marks(one, SECOND) == ["100", "40", "25", "35", "", "", "", ""]
    assert marks(two, FIRST) + marks(two, SECOND) == ["", "", "", "", "100", "40", "20", "40"]


@pytest.mark.slow
def test_a_ppo_in_another_style_gets_full_marks(capsys):
    from other_ppo import recurrent_ppo

    mark(recurrent_ppo=recurrent_ppo)
    printed = capsys.readouterr().out
    assert printed.endswith("\n100 of 100 marks\n"), printed


@pytest.mark.slow
def test_a_lineage_in_another_style_gets_full_marks(capsys):
    from other_lineage import run_lineage, train_learner

    mark(train_learner=train_learner, run_lineage=run_lineage)
    printed = capsys.readouterr().out
    assert printed.endswith("\n100 of 100 marks\n"), printed


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.optimised] * (stage == "learner"))
        for name, ((stage, _), _) in (bugs.FIRST | bugs.SECOND).items()
    ],
)
def test_a_slip_first_loses_marks_at_its_own_stage(name, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path, str(ROOT / "solutions/assignments")])
    (stage, part), (right, wrong) = (bugs.FIRST | bugs.SECOND)[name]
    assignment, code = ASSIGNMENTS[name in bugs.SECOND], SOLVED[name in bugs.SECOND]
    assert code.count(right) == 1
    exec(code.replace(right, wrong), functions := {"__name__": "submission"})
    work, stages = Work(functions), list(assignment.stages)
    for earlier in stages[: stages.index(stage)]:
        assert try_stage(work, assignment.stages[earlier])[1] == ""
    [chosen] = [x for x in assignment.stages[stage] if x.name == part]
    outcome, why = work.try_part(chosen)
    assert outcome == "failed"
    assert "It raised" not in why


def through_trainer(key, env, params, network, settings):
    return Trainer(env, Agent(NoMemory(), 2)).train(key, params, Hyperparameters(), 1)[0].weights


def with_one_piece(key, env, params, network, settings):
    normalise(jnp.arange(3.0))
    return network.init(key)


def through_run(*_):
    return memlab.run(memlab.InContext()).weights["params"]


def through_lineage(key, env, network, weights, sequence, generations):
    from memlab.accumulation.in_context import InContextLineage

    lineage = InContextLineage(env, problem("sequence").network.agent, env.advisers)
    return lineage.generations({"params": weights}, key, generations)[1].scores[:, -1]


@pytest.mark.parametrize(
    ("assignment", "functions"),
    [
        (FIRST, {"recurrent_ppo": through_trainer}),
        (FIRST, {"recurrent_ppo": with_one_piece}),
        (SECOND, {"train_learner": through_run, "run_lineage": through_lineage}),
        (
            SECOND,
            {"train_learner": lambda *_: assignments.given_weights(), "run_lineage": through_run},
        ),
    ],
)
def test_memlabs_own_code_earns_nothing(assignment, functions):
    work, tracer = Work(functions), sys.gettrace()
    for parts in assignment.stages.values():
        earned, why = try_stage(work, parts)
        assert earned == 0
        assert "memlab's own code" in why
    assert sys.gettrace() is tracer


def test_the_given_weights_earn_nothing_if_they_were_fetched_earlier():
    fetched = assignments.given_weights()
    earned, why = try_stage(Work({"train_learner": lambda *_: fetched}), SECOND.stages["learner"])
    assert earned == 0
    assert "given_weights()" in why


def test_a_helper_with_an_exercises_name_is_no_answer_to_it(tmp_path):
    def has_answers(*lines):
        (tmp_path / "a.py").write_text("\n".join(lines))
        return "gae" in names_to_mark(tmp_path / "a.py")

    gae, ppo = "def gae(): pass", "def recurrent_ppo(): return gae()"
    assert not has_answers(gae, ppo)
    assert has_answers(gae)
    assert has_answers(gae, "def recurrent_ppo(): pass")


@pytest.mark.slow
def test_a_policy_that_learns_the_wrong_way_is_far_from_a_pass():
    right, wrong = "policy_loss = -jnp", "policy_loss = jnp"
    exec(SOLVED[0].replace(right, wrong), functions := {"__name__": "submission"})
    work, parts = Work(functions), [x for stage in FIRST.stages.values() for x in stage]
    failed = [x for x in parts if x.name in ("policy", "clip", "minimum", "balancing", "T-maze")]
    assert [work.try_part(x)[0] for x in failed[:3]] == ["failed"] * 3  # the others take long
    assert 100 - sum(x.marks for x in failed) < 30


@pytest.mark.slow
@pytest.mark.optimised
def test_code_that_learns_nothing_earns_nothing():
    def untrained(key, env, params, network, settings):
        return network.init(key)

    def made_up(key, env, network, weights, sequence, generations):
        climb = jnp.array([3.3, 7, 10.5, 14, 17, 20, 22, 23])
        return jnp.tile(climb[:generations, None], env.advisers)

    assert passed(Work({"recurrent_ppo": untrained}), FIRST) == []
    learner = {"train_learner": lambda key, env, network, _: network.init(key)}
    assert passed(Work(learner | {"run_lineage": made_up}), SECOND) == []


def divides_by_zero(*_):
    return 1 / 0


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (lambda *_: None, "returned None"),
        (lambda key, env, params, network, _: (network.init(key), {}), "the weights alone"),
        (lambda key, env, params, network, _: network.init(key) | {"write": jnp.nan}, "NaN"),
        (divides_by_zero, "ZeroDivisionError: division by zero (in divides_by_zero: return 1 / 0)"),
    ],
)
def test_a_failure_that_spoils_every_part_is_explained_once(answer, words, capsys):
    mark(recurrent_ppo=answer, stage="probes")
    printed = " ".join(capsys.readouterr().out.split())
    assert printed.count(words) == 1
    assert printed.endswith("No saved file here defines this as recurrent_ppo.")
    assert "0 of 40 in a trial, which is no mark" in printed


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "name one assignment's functions"),
        ({"recurrent_ppo": print, "run_lineage": print}, "got recurrent_ppo, run_lineage"),
        (
            {"recurrent_ppo": print, "stage": "maze"},
            "stage must be one of probes, CartPole, memory",
        ),
    ],
)
def test_a_wrong_request_is_refused(given, message):
    with pytest.raises(memlab.SettingsError, match=message):
        mark(**given)


@pytest.mark.parametrize("number", [1, 2])
def test_the_page_lists_every_part_with_its_marks(number):
    page = jupytext.writes(starter(number), "md:myst")
    rows = [x.split("|")[1:-1] for x in page.splitlines() if x.startswith("|") and "**" in x]
    listed = [(stage.strip(), part.split("**")[1], int(marks)) for stage, part, marks in rows]
    stages = ASSIGNMENTS[number - 1].stages
    assert listed == [
        (stage * (n == 0), part.name, part.marks)
        for stage, parts in stages.items()
        for n, part in enumerate(parts)
    ]
    assert sum(marks for *_, marks in listed) == 100
    assert not CHECKS.keys() & set(ASSIGNMENTS[number - 1].functions)


@pytest.mark.slow
@pytest.mark.brief
def test_a_stage_that_crashes_costs_only_its_own_marks(tmp_path, capsys):
    crashes_on_cartpole = (
        "import os\ndef recurrent_ppo(key, env, params, network, settings):\n"
        "    if env.name == 'CartPole-v1': os._exit(3)\n"
        "    if settings.epochs < 50: raise NotImplementedError\n"
        "    import jax.numpy as jnp\n    from memlab.checks.assignments.ppo import showing\n"
        "    return network.init(key) | {'logits': 0.6 * jnp.array(showing('lk').T)}"
    )
    rows = graded(tmp_path, {"a.py": crashes_on_cartpole, "b.ipynb": starter(2)}, capsys)
    assert marks(rows["a.py"], FIRST) == ["8", "8", "0", "0"]
    assert rows["a.py"]["status"] == (
        "crashed with exit code 3 while checking assignment 1 CartPole; "
        "assignment 1 probes is not finished; assignment 1 CartPole is not finished; "
        "assignment 1 memory is not finished"
    )
    assert marks(rows["b.ipynb"], SECOND) == ["0"] * 4
