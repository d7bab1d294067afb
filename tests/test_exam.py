"""The exam: its marks, its fairness, its answers against other computations, and its command."""

import re
import subprocess
import sys
from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import count, product
from pathlib import Path

import jax
import numpy as np
import pytest
from jinja2 import meta

import exam
from exam import pages, templates
from exam.__main__ import main
from exam.draws import Draws
from exam.printing import as_html
from exam.rounding import in_print
from memlab.accumulation.baselines import ideal_scores, oracle_score
from memlab.accumulation.in_weights import expected_score
from memlab.agents.gru import gru_cell
from memlab.envs.advisers import oracle_table
from memlab.intervals import mean_interval
from memlab.ppo.advantages import generalised_advantages
from memlab.ppo.loss import policy_loss

ROOT = Path(__file__).parents[1]
MANY, SEVERAL = range(200), range(24)
LARGE = 73914068255107392846
PART = r"\*\*\((\w)\) \[(\d+) marks?\]\*\*"


@pytest.fixture(scope="module")
def drawn():
    """`pages.drawn`, with each seed drawn only once."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pages, "drawn", cache(pages.drawn))
        yield pages.drawn


@pytest.fixture(scope="module")
def texts(drawn):
    return [(exam.paper(seed), exam.scheme(seed)) for seed in MANY]


def parts_of(page):
    """The marks and the text of each part, by names such as "2c"."""
    found = {}
    for number, question in enumerate(page.split("\n## ")[1:], 1):
        pieces = re.split(PART, question)[1:]
        for letter, marks, text in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
            found[f"{number}{letter}"] = int(marks), text
    return found


def floats(numbers):
    return np.array(numbers, float)


def test_every_paper_has_the_same_100_marks_as_its_scheme(texts):
    expected = {name: marks for name, (marks, _) in parts_of(texts[0][0]).items()}
    assert sum(expected.values()) == 100
    for paper, scheme in texts:
        assert {name: marks for name, (marks, _) in parts_of(paper).items()} == expected
        steps = {name: re.findall(r"\*\[(\d)\s", x) for name, (_, x) in parts_of(scheme).items()}
        assert {name: sum(map(int, x)) for name, x in steps.items()} == expected
        for page in (paper, scheme):
            assert sum(map(int, re.findall(r"^## .*\((\d+) marks\)$", page, re.MULTILINE))) == 100
            assert len(re.findall("^# ", page, re.MULTILINE)) == 1
            assert not re.search(r"\{[{%]|<!--|Fraction|\b(True|False|nan)\b|\d\.\d{5}", page)


def test_the_mathematics_keeps_to_the_notation(texts):
    def letters(text):
        maths = re.sub(r"\\(text|begin|end)\{.*?\}", "", " ".join(re.findall(r"\$+(.+?)\$+", text)))
        return set(re.findall(r"\\[a-zA-Z]+|[a-zA-Z]", maths))

    operators = {"\\" + x for x in ("dots", "frac", "le", "log", "min", "pm", "sqrt", "sum")}
    listed = letters((ROOT / "book" / "notation.md").read_text(encoding="utf-8"))
    assert letters("".join(paper + scheme for paper, scheme in texts[:24])) - operators <= listed


# Each function gives the numbers and the words that the scheme must print in bold, part by part.


@jax.jit
def bandit_gradients(logits, rewards):
    objective, gradient = jax.value_and_grad(lambda x: jax.nn.softmax(x) @ rewards)(logits)
    return objective, gradient, jax.jacobian(jax.nn.log_softmax)(logits)


def gradient(given):
    policy, rewards, j = floats(given.policy), floats(given.rewards), given.lever - 1
    objective, exact, directions = map(np.asarray, bandit_gradients(np.log(policy), rewards))
    estimates = (rewards - given.baseline) * directions[:, j]
    plain, variance = (
        np.cov(x, aweights=policy, ddof=0) for x in (rewards * directions[:, j], estimates)
    )
    assert float(given.plain_variance) == pytest.approx(plain, abs=0.0051)
    return {
        "b": [objective, exact[j], "raises" if exact[j] > 0 else "lowers"],
        "c": [*estimates, exact[j]],
        "d": [variance, "Yes." if variance < plain else "No."],
    }


def spoilt_rows(fault, first):
    """A memory here is the list of all that it has read since it was cleared."""

    def memories(memory, cleared_at):
        return [memory := (*(() if t == cleared_at else memory), t) for t in range(6)]

    faults = {1: ((), first), 2: (("stored",), None), 3: (("stored",), first - 1)}
    played, replayed = memories(("stored",), first), memories(*faults[fault])
    return [t for t in range(6) if played[t] != replayed[t]]


advantages_of, loss_and_slope = map(
    jax.jit, (generalised_advantages, jax.value_and_grad(policy_loss))
)


def ppo(given):
    rewards, values, last = floats(given.rewards), floats(given.values), np.arange(4) == given.end
    following = np.append(values[1:], given.value_after)
    following[last] = given.final_value * given.truncated
    errors, advantages = (
        np.asarray(advantages_of(rewards, values, following, last, float(given.discount), x))
        for x in (0.0, float(given.gae_lambda))
    )
    ratios, terms = [float(x.new / x.old) for x in given.samples], []
    for ratio, sample in zip(ratios, given.samples, strict=True):
        loss, slope = map(float, loss_and_slope(ratio, advantages[sample.row], float(given.clip)))
        terms += [-loss, "keeps its gradient" if slope else "no gradient"]
    wrong = [t for t, ratio in enumerate(given.replayed) if ratio != 1]
    patterns = {x: spoilt_rows(x, given.first) for x in (1, 2, 3)}
    return {
        "a": ["truncated" if given.truncated else "terminated", *errors],
        "b": list(advantages[::-1]),
        "c": ratios + terms,
        "d": [x for x, rows in patterns.items() if rows == wrong],
        "e": [*(t for rows in patterns.values() if rows != wrong for t in rows), "none"],
    }


def learning(given):
    first, second = ideal_scores(given.symbols, 40, 2)
    left = range(given.symbols - given.ruled_out)
    next_score = np.mean([given.known + (truth == 0) * (1 + first) for truth in left])
    prior, pays = floats([given.belief, 1 - given.belief]), floats([given.good, given.bad])
    joint, safe = prior[:, None] * np.column_stack([pays, 1 - pays]), float(given.safe)
    # Every way to choose the second lever, after a win and after a loss.
    risky_first = max(
        prior @ pays + (joint * np.where(again, pays[:, None], safe)).sum()
        for again in product([False, True], repeat=2)
    )
    safe_first = safe + max(safe, prior @ pays)
    return {
        "b": [next_score],
        "c": [second, "Yes." if given.reported - given.half_width > second else "No."],
        "d": [prior @ pays, *(joint[0] / joint.sum(axis=0))],
        "e": [risky_first, safe_first, "risky" if risky_first > safe_first else "safe"],
    }


table_of = jax.jit(oracle_table, static_argnums=2)


def advisers(given):
    names, said = given.names, np.array([given.names.index(x.says) for x in given.oracles])
    chances = floats(table_of(said, floats([[x.p] for x in given.oracles]), len(names)))
    odds = chances.prod(axis=0) * [x != given.failed for x in names]
    assert floats(given.alone) == pytest.approx(ideal_scores(3, 24, 4), abs=0.051)
    first, *_, last = given.scores
    skills = ["does not copy", "explores"] if first < 2 else ["copies", "does not explore"]
    skills.append("keeps almost nothing" if last < first - 2 else "keeps")
    return {
        "b": [
            *(chances.max(axis=1) / chances.min(axis=1)),
            names[odds.argmax()],
            *odds / odds.sum(),
        ],
        "c": [*skills, 1 if last > first + 2 else 3 if last < first - 2 else 2],
    }


score_of = jax.jit(expected_score)


def generations(given):
    def next_level(noise, known, gain):
        """An elder who is seen through noise is an oracle."""
        return oracle_score(float(given.visibility * (1 - noise)), given.symbols, known) + gain

    following = next_level(given.noise, given.known, float(given.gain))
    clean = next_level(0, 1000, float(given.gain))
    longer = next_level(given.noise, 1000, float(given.gain + given.extra))
    time = given.generations * given.trials
    alone = ideal_scores({1: 3, 0.5: 5}[given.slope], 120, time)[-1]
    table = floats([*given.chances[:3], 0, given.chances[3]])[:, None]
    return {
        "a": [next_level(given.noise, 1, 0)],
        "c": [following, "below" if following > given.known else "above"],
        "d": [clean, longer, "Removing the noise" if clean > longer else "Lengthening each life"],
        "e": [time, time * given.members, "wins" if given.crowd_score > alone else "loses"],
        "f": [score_of(table, np.zeros(5, int))],
    }


def evidence(given):
    for n, factor in given.student.items():
        spread = np.std(range(n), ddof=1) / np.sqrt(n)
        assert float(factor) == round(mean_interval(range(n)).half_width / spread, 2)
    differences = np.subtract(given.new, given.old)
    interval, deviation = mean_interval(differences), differences.std(ddof=1)
    side = "better" if interval.mean > 0 else "worse"
    verdict = ["holds zero"] if interval.low < 0 < interval.high else ["misses zero", side]
    # The paper's factor has only two decimals.
    ends = [pytest.approx(x, abs=0.01) for x in (interval.half_width, interval.low, interval.high)]
    return {
        "a": [interval.mean, deviation],
        "b": [*ends, *verdict],
        "c": [next(n for n in count(1) if 2 * deviation / n**0.5 <= given.target + 1e-9)],
        "d": sorted(1 + given.steps.index(x) for x in given.flawed),
    }


gru_step = jax.jit(gru_cell)


def memories(given):
    moves = floats([[1 - given.shuts, given.shuts], [given.opens, 1 - given.opens]])
    predicted = floats([given.belief, 1 - given.belief]) @ moves
    weighed = predicted * floats([given.if_open, given.if_shut])
    unit, gates = np.ones(1), floats([0, np.log(float(given.keep / (1 - given.keep))), 0])
    for _ in range(given.cue, given.asked):
        unit = np.asarray(gru_step(unit, gates, np.zeros(3)))
    held = given.cue in range(given.asked + 1)[-given.window :]
    together = given.cue // given.rollout == given.asked // given.rollout
    findings = {
        (True, False, False): "Training has stored the symbol",
        (True, True, False): "no evidence that training put it there",
        (False, False, False): "not there in a linear form",
        (True, True, True): "Nothing can be concluded",
    }
    return {
        "a": [predicted[0], weighed[0] / weighed.sum(), ("open", "shut")[weighed.argmax()]],
        "b": [
            "holds the bit" if held else "has lost the bit",
            unit[0],
            "reaches" if together else "does not reach",
        ],
        "c": [findings[tuple(x > 0.7 for x in (given.trained, given.untrained, given.shuffled))]],
    }


SOLVERS = (gradient, ppo, learning, advisers, generations, evidence, memories)


def in_bold(text):
    found = re.findall(r"\*\*(.+?)\*\*", text)
    return [float(x.replace("−", "-")) if re.fullmatch(r"−?[\d.]+", x) else x for x in found]


@pytest.mark.parametrize("solver", SOLVERS)
def test_the_printed_answers_agree_with_another_computation(drawn, texts, solver):
    number = str(1 + list(drawn(0)).index(solver.__name__))
    for seed in SEVERAL:
        parts = parts_of(texts[seed][1]).items()
        printed = {name[1]: in_bold(x) for name, (_, x) in parts if name[0] == number and "**" in x}
        expected = {
            letter: [pytest.approx(float(x), abs=6e-4) if hasattr(x, "real") else x for x in found]
            for letter, found in solver(drawn(seed)[solver.__name__][0]).items()
        }
        assert printed == expected, seed


def test_every_question_has_another_computation(drawn):
    assert set(drawn(0)) == {x.__name__ for x in SOLVERS}


def test_no_conclusion_is_close_and_no_case_is_degenerate(drawn):
    for seed in MANY:
        given, answers = drawn(seed)["gradient"]
        assert sum(given.policy) == 1 and abs(answers.gradient) > 0.1
        assert not 0.7 < answers.variance / given.plain_variance < 1.4

        given, answers = drawn(seed)["ppo"]
        assert all(x.new < 1 for x in given.samples) and 0 < len(answers.spoilt) < 6
        assert all(abs(x.ratio - 1) > given.clip + 0.1 for x in answers.terms)
        assert min(x.advantage for x in answers.terms) < -0.2
        assert max(x.advantage for x in answers.terms) > 0.2
        assert len({answers.errors[given.end], answers.other_ending, answers.from_next_row}) == 3
        assert sorted(x.cut_off for x in answers.terms) == [False, True]

        given, answers = drawn(seed)["learning"]
        assert abs(given.reported - answers.ceiling) > 3 * given.half_width
        assert answers.pay_after_loss < answers.win < given.safe < answers.pay_after_win
        assert abs(answers.risky_first - answers.safe_first) > 0.02

        given, answers = drawn(seed)["advisers"]
        assert np.diff(sorted(answers.beliefs.values()))[-1] > 0.05
        assert answers.training != 1 or given.scores[0] == Fraction(1, 2)

        given, answers = drawn(seed)["generations"]
        assert (1000 * answers.fidelity).denominator == 1
        assert abs(answers.following - given.known) > 0.3
        assert abs(answers.clean_bound - answers.longer_bound) > 0.3
        assert not 0.8 < given.crowd_score / (answers.time * given.slope) < 1.2

        given, answers = drawn(seed)["evidence"]
        assert answers.mean.denominator == 1 and min(given.new) > 0
        # Nor may dividing by n, in place of n - 1, change the verdict.
        assert not 0.8 < abs(answers.mean) / answers.half_width < 1.2

        given, answers = drawn(seed)["memories"]
        assert abs(answers.updated - 0.5) > 0.04 and answers.left > 0.05
        assert abs(answers.wait - given.window) > 1 and answers.wait < given.rollout
        assert all(2 <= x % given.rollout <= given.rollout - 2 for x in (given.cue, given.asked))


def test_a_short_wait_crosses_the_start_of_a_rollout_in_most_papers(drawn):
    assert sum(not drawn(seed)["memories"][1].reaches for seed in MANY) > len(MANY) / 2


def test_the_row_that_is_cut_off_comes_in_either_order_with_either_sign(drawn):
    first_rows = [drawn(seed)["ppo"][1].terms[0] for seed in MANY]
    assert len({(x.cut_off, x.advantage > 0) for x in first_rows}) == 4


def test_the_paper_has_only_short_numbers(texts):
    assert not any(re.search(r"\d\.\d{3}", paper) for paper, _ in texts)


def test_the_conclusions_vary(drawn):
    def conclusions(seed):
        for name, (_, answers) in drawn(seed).items():
            for key, value in vars(answers).items():
                if isinstance(value, bool | str) and key != "best":
                    yield f"{name} {key}", value
        (ending, clips), (heard, vote) = drawn(seed)["ppo"], drawn(seed)["advisers"]
        yield from {"truncated": ending.truncated, "fault": clips.fault}.items()
        yield "first row cut off", clips.terms[0].cut_off
        yield from (("good action cut off", x.advantage > 0) for x in clips.terms if x.cut_off)
        yield from {"training": vote.training, "best": heard.oracles[-1].says == vote.best}.items()
        yield from (("flaw", x) for x in drawn(seed)["evidence"][0].flawed)

    counts = Counter(x for seed in MANY for x in conclusions(seed))
    outcomes = Counter(name for name, _ in counts)
    assert len(outcomes) == 19 and min(outcomes.values()) >= 2
    assert {x: n for x, n in counts.items() if n < 0.17 * len(MANY)} == {}


def test_the_paper_uses_every_drawn_value_and_no_answer(drawn):
    for name, (given, answers) in drawn(0).items():
        source = (pages.HERE / "questions" / f"{name}.md").read_text(encoding="utf-8")
        asked = re.sub(r"<!-- scheme -->.*?(?=<!--|\Z)", "", source, flags=re.DOTALL)
        assert meta.find_undeclared_variables(templates.JINJA.parse(asked)) == set(vars(given))
        assert not set(vars(given)) & set(vars(answers))


def test_only_the_scheme_has_the_seed_and_the_answers():
    paper, scheme = exam.paper(LARGE), exam.scheme(LARGE)
    assert str(LARGE) in scheme and not re.search(r"\d{7}", paper)
    assert not re.search(r"Usual mistake|\[\d\s(method|answer|reason)\]", paper)
    assert not any(in_bold(text) for _, text in parts_of(paper).values())
    assert all(f"Version {exam.label(LARGE)}" in page for page in (paper, scheme))


def test_a_seed_fixes_the_paper(texts):
    assert len({paper for paper, _ in texts}) == len(MANY)
    assert texts[0][0].startswith("# A sample exam\n")
    assert texts[0][1].startswith("# The exam's marking scheme\n")
    # random.Random(0).random() begins 0.8444, 0.7579, 0.4205 in every version of Python.
    draws = Draws(0)
    assert [draws.whole(0, 9999), *draws.some("abcde", 2)] == [8444, "d", "b"]


def test_another_process_writes_the_same_paper_without_jax(tmp_path):
    code = "import sys, exam.__main__ as x; x.main(); assert 'jax' not in sys.modules"
    subprocess.run(
        [sys.executable, "-c", code, str(LARGE), "--out", tmp_path], cwd=ROOT, check=True
    )
    assert next(tmp_path.glob("*-paper.md")).read_text(encoding="utf-8") == exam.paper(LARGE)


@pytest.mark.parametrize(
    ("number", "printed"),
    [("0", "0"), ("100", "100"), ("-0.0625", "−0.0625"), ("2/3", "0.667"), ("-1/30000", "0")],
)
def test_a_number_is_printed_exactly_or_to_three_decimals(number, printed):
    assert in_print(Fraction(number)) == printed


@pytest.mark.parametrize(
    ("question", "scheme", "message"),
    [
        ("{{ result }}", "[2 answer]", "q.md, in the paper's text: 'result' is undefined"),
        ("Ask", "[1 method]", r"q.md: the parts have marks \[2\], but their schemes give \[1\]"),
        ("Ask", "{% if %}", "q.md: Expected an expression"),
    ],
)
def test_a_mistake_in_a_template_is_named(tmp_path, question, scheme, message):
    path = tmp_path / "q.md"
    path.write_text(f"# Title\n<!-- part: 2 marks -->\n{question}\n<!-- scheme -->\n{scheme}\n")
    with pytest.raises(templates.ExamError, match=message):
        templates.question(path, {}, {"result": 3})


def test_the_html_is_whole_and_needs_nothing_else(texts):
    for page in texts[0]:
        html = as_html(page)
        assert "<math" in html and "<table>" in html
        assert not re.search(r"<script|<link|src=|href=|url\(|@import|\$|\\[a-z]|\*\*", html)


def test_with_no_seed_the_command_draws_a_large_one(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    main([])
    first, *paths = capsys.readouterr().out.splitlines()
    version = exam.label(int(re.match(r"Seed (\d{20}),", first)[1]))
    names = [f"{version}-{x}.{y}" for x in ("paper", "scheme") for y in ("html", "md")]
    assert list(map(Path, paths)) == [Path("build/exam", x) for x in names]
    assert all(Path(x).stat().st_size for x in paths)


def test_an_edited_file_is_kept_and_can_be_printed(tmp_path, capsys):
    main(["7", "--out", str(tmp_path)])
    assert "could guess" in capsys.readouterr().out
    edited, lost = (next(tmp_path.glob(x)) for x in ("*-paper.md", "*-scheme.html"))
    edited.write_text("# Mine\n\n−1 and $x$\n", encoding="utf-8")
    lost.unlink()
    main(["7", "--out", str(tmp_path)])
    out = capsys.readouterr().out
    assert f"{edited} was edited" in out and out.count("was edited") == 1 and lost.exists()
    main(["--html", str(edited)])
    assert "<h1>Mine</h1>\n<p>&#8722;1 and" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        *(([x], "the seed must be a whole number") for x in ("-1", "1.5", "x", "", "²", "9" * 31)),
        (["1", "--out", "file/exam"], "cannot write in file"),
        (["1", "--out", "file"], "cannot write in file"),
        (["--html", "absent.md"], "cannot read absent.md"),
        (["--html", "file"], "not UTF-8"),
        (["1", "--html", "file"], "not allowed with"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    Path("file").write_bytes(b"\xff")
    with pytest.raises(SystemExit) as stopped:
        main(arguments)
    out, error = capsys.readouterr()
    assert stopped.value.code == 2 and not out and error.count("\n") == 1 and message in error
    assert [x.name for x in tmp_path.iterdir()] == ["file"]


@pytest.mark.parametrize("seed", [-1, 1.5, "1", None, 10**30])
def test_the_functions_refuse_a_bad_seed(seed):
    with pytest.raises(ValueError, match="the seed must be a whole number, 0 or more"):
        exam.paper(seed)
