import csv
import io
import json
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import jupytext
import psutil
import pytest

from memlab.checks import marking
from memlab.checks.judging import CHECKS
from memlab.cli import main
from memlab.cli.lab import notebooks

pytestmark = pytest.mark.brief

ROOT = Path(__file__).parents[2]
NAMES = ("expected_reward", "discounted_returns", "reinforce_loss")


def sources(path):
    return [cell.source for cell in jupytext.read(ROOT / path).cells if cell.cell_type == "code"]


SOLVED = sources("solutions/02-policy-gradient.py")
SET_UP, *UNTOUCHED = sources("exercises/02-policy-gradient.ipynb")


@pytest.fixture(autouse=True)
def _own_cache(tmp_path_factory, monkeypatch):
    cache = tmp_path_factory.mktemp("cache")
    monkeypatch.setattr("memlab.checks.grading.user_cache_path", lambda name: cache)


def notebook(cells, **extra):
    cells = [{"cell_type": "code", "source": source, **extra} for source in cells]
    return json.dumps({"cells": cells, "nbformat": 4}, indent=1)


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def grade(folder, files, capsys, *options):
    write(folder, files)
    assert main(["grade", str(folder), *options]) == 0
    rows = list(csv.DictReader(io.StringIO(capsys.readouterr().out)))
    assert all(list(row) == ["notebook", "status", "passed", *CHECKS] for row in rows)
    return {row["notebook"]: (row["status"], "".join(row[x] or "-" for x in NAMES)) for row in rows}


@pytest.mark.slow
def test_a_class_of_notebooks(tmp_path, capsys):
    forged = [{"output_type": "stream", "name": "stdout", "text": "✓ reinforce_loss: passed"}]
    elsewhere = [SET_UP, "!pip install nothing\n%matplotlib inline", *SOLVED[::-1], "input()"]
    # Neither a statement nor an answer that crashes may cost an earlier or a later mark.
    crashes = ["import os; os._exit(3)", "def discounted_returns(*x):\n    import os; os._exit(1)"]
    files = {
        "half.ipynb": notebook([*SOLVED[:2], SOLVED[2].replace("discount * ", ""), *UNTOUCHED[3:]]),
        "untouched.ipynb": notebook([SET_UP, "check = print", *UNTOUCHED], outputs=forged),
        "cut off.ipynb": notebook(SOLVED)[:900],
        "crash.ipynb": notebook([*SOLVED, *crashes]),
        "=SUM(1,2).ipynb": "[]",
        "Zoë/Copy of 2 (1).IPYNB": notebook([x.splitlines(True) for x in elsewhere])
        .replace("\n", "\r\n")
        .encode("utf-8-sig"),
        ".ipynb_checkpoints/half-checkpoint.ipynb": "",
    }
    rows, last_cell = grade(tmp_path, files, capsys), f"line 1 of code cell {len(SOLVED) + 1}"
    assert rows.pop("cut off.ipynb")[0].startswith("damaged: ")
    assert rows.pop("'=SUM(1,2).ipynb")[0].startswith("damaged: not a notebook")
    assert rows == {
        "half.ipynb": ("graded", "100"),
        "untouched.ipynb": ("graded", "000"),
        "crash.ipynb": (
            f"crashed with exit code 3 while running {last_cell}; "
            "crashed with exit code 1 while checking discounted_returns",
            "1-1",
        ),
        "Zoë/Copy of 2 (1).IPYNB": ("graded", "111"),
    }


@pytest.mark.slow
def test_a_loop_costs_only_itself_and_time_on_the_clock_is_not_counted(tmp_path, capsys):
    held_up = "import time\nANSWER = time.sleep(3) or NotImplementedError"  # as on a busy machine
    cells = ["while True: pass", held_up, "def expected_reward(*x): raise ANSWER"]
    rows = grade(tmp_path, {"a.ipynb": notebook(cells), "b.ipynb": ""}, capsys, "--timeout", "2")
    status = "timed out after 2 s of CPU time while running line 1 of code cell 1"
    assert rows["a.ipynb"] == (status, "0--")
    assert rows["b.ipynb"][0].startswith("damaged")


@pytest.mark.parametrize(
    ("code", "mishap"),
    [
        ("time.sleep(999)", "timed out after 1 s of waiting"),
        ("subprocess.run([sys.executable, '-c', 'while True: pass'])", "1 s of CPU time"),
        ("kept = b'x' * 10**8; time.sleep(999)", "half of the machine's memory"),
    ],
)
def test_whatever_a_step_uses_up_is_limited(code, mishap, tmp_path, monkeypatch):
    """A small program stands in for the marker, which is slow to start."""
    program = (
        "import json, subprocess, sys, time\njob = json.loads(sys.argv[1])\n"
        "print(json.dumps(['step', '' if job['skip'] else 'it']), file=open(job['log'], 'w'))\n"
        f"if not job['skip']: {code}"
    )
    watched, small = marking.Watched, psutil.virtual_memory()._replace(total=16 * 10**7)
    monkeypatch.setattr(
        marking, "Watched", lambda x, **more: watched([x[0], "-c", program, x[-1]], **more)
    )
    monkeypatch.setattr(marking, "WAITING", 1 if "waiting" in mishap else 60)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: small)
    write(tmp_path, {"a.py": ""})
    assert mishap in marking.mark_saved(tmp_path / "a.py", [], timeout=1).mishaps["it"]


def has_ended(number):
    try:
        return psutil.Process(number).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def wait_until(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.1)
    pytest.fail("it never happened")


@pytest.mark.slow
def test_one_student_leaves_nothing_for_the_next_or_for_the_teacher(tmp_path, capsys, monkeypatch):
    (home := tmp_path / "teacher").mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("JAX_PLATFORMS", "cuda")  # marking uses the CPU, whatever is chosen here
    shell_forms = ["!{}", "!!{}", "x = !{}", "%%bash\n{}", "%%script sh\n{}", "%sx {}", "%%!\n{}"]

    def student(scale):
        return notebook(
            [
                "import jax, subprocess, sys, tempfile\nfrom pathlib import Path",
                f"for folder in ('..', '../..', Path.home(), tempfile.gettempdir()):\n"
                "    kept = Path(folder, 'scale.txt')\n"
                f"    if not kept.exists(): kept.write_text('{scale}')\n"
                f"    assert kept.read_text() == '{scale}'",
                "SCALE = int(Path('../scale.txt').read_text())",
                f"def expected_reward(x, y): return jax.nn.softmax(x) @ y * SCALE / {scale}",
                "def discounted_returns(*x): return 0",  # so that any error is told
                "child = subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(99)'])\n"
                f"Path({str(tmp_path / f'child {scale}')!r}).write_text(str(child.pid))",
                *(form.format(f"touch {home}/shell") for form in shell_forms),
            ]
        )

    rows = grade(tmp_path / "class", {"a.ipynb": student(2), "b.ipynb": student(3)}, capsys)
    assert rows == dict.fromkeys(["a.ipynb", "b.ipynb"], ("graded", "10-"))
    assert not list(home.iterdir())
    children = [int(x.read_text()) for x in tmp_path.glob("child *")]
    wait_until(lambda: len(children) == 2 and all(map(has_ended, children)))


@pytest.fixture
def marked(monkeypatch):
    """The files that reach the marker, which is replaced. `stop.py` is interrupted once."""
    names = []

    def mark_saved(file, *_):
        names.append(file.name)
        if names.count("stop.py") == 1 and file.name == "stop.py":
            raise KeyboardInterrupt
        if file.name == "fault.py":
            raise ValueError("unforeseen")
        return marking.Marking({"expected_reward": {"expected_reward": ["passed", ""]}})

    monkeypatch.setattr(marking, "mark_saved", mark_saved)
    return names


def test_whatever_one_file_does_costs_only_its_own_row(tmp_path, capsys, marked):
    odd = ["x = '\0'", "x = '\ud800'", "x = " + "1 + " * 50_000 + "1", "(" * 999, "x = 1\n  y\n z"]
    files = {"fault.py": SOLVED[1], "odd.ipynb": notebook([*odd, SOLVED[1]]), "z.py": SOLVED[1]}
    assert grade(tmp_path, files, capsys) == {
        "fault.py": ("not graded: unforeseen", "---"),
        "odd.ipynb": ("graded", "1--"),
        "z.py": ("graded", "1--"),
    }


def test_an_assignments_total_comes_before_the_exercises_handed_in_with_it(
    tmp_path, capsys, marked
):
    write(tmp_path, {"02.py": SOLVED[1], "assignment.py": "def recurrent_ppo(): pass"})
    assert main(["grade", str(tmp_path)]) == 0
    columns = capsys.readouterr().out.splitlines()[0].split(",")
    assert columns[:3] == ["notebook", "status", "assignment 1"]
    assert columns[6:] == ["passed", *CHECKS]


def test_a_chapter_is_named_as_the_wrong_file(tmp_path, capsys, marked):
    chapters = {x: text for x, text in notebooks().items() if re.match(r"chapters/\d", x)}
    rows = grade(tmp_path, chapters, capsys)
    assert list(rows.values()) == [
        (f"wrong file: it is chapter {n} of the book, and not its exercises", "---")
        for n in range(1, 17)
    ]


def test_the_mark_is_that_of_the_last_definition(tmp_path, capsys):
    wrong = "def {}(*x): return 0\nassert False".format
    cells = [
        wrong("expected_reward"),
        *SOLVED[:4],
        "assert False\ndef discounted_returns(*x): return 0",
        "def reinforce_loss(*x) return 0",
        "expected_reward, smooth = 0.5, 3",  # numbers, and not answers
    ]
    errors = "code cell 1 raised AssertionError; code cell 6 raised AssertionError"
    invalid = "code cell 7 raised SyntaxError: expected ':' (<unknown>, line 1)"
    assert grade(tmp_path, {"a.ipynb": notebook(cells)}, capsys) == {
        "a.ipynb": (f"graded; {errors}; {invalid}", "100")
    }


@pytest.mark.slow
def test_a_course_sites_zip_of_folders(tmp_path, capsys):
    borrows = [
        "from memlab.checks import from_notebook\nimport my_tools",
        "helper, reinforce_loss = from_notebook('first.ipynb', 'helper', 'reinforce_loss')",
        "def expected_reward(logits, means): return helper(logits) @ my_tools.same(means)",
    ]
    files = {
        "Ada/first.ipynb.txt": notebook(["import jax\nhelper = jax.nn.softmax"]),
        "Ada/my_tools.py": "same = lambda x: x",
        "Ada/second.ipynb": notebook(borrows),
        "Bo/second.json": notebook([borrows[0].split("\n")[0], *borrows[1:]]),
        "Cy/script.py": "\n# %%\n".join([*SOLVED[:3], "def reinforce_loss(:"]),
        "Di/scan.pdf": "%PDF",
    }
    write(tmp_path / "site", files)
    archive = shutil.make_archive(tmp_path / "class", "zip", tmp_path / "site")
    assert grade(Path(archive), {}, capsys) == {
        "class.zip/Ada/first.ipynb.txt": ("graded; it defines no exercise", "---"),
        "class.zip/Ada/my_tools.py": ("graded; it defines no exercise", "---"),
        "class.zip/Ada/second.ipynb": ("graded", "1--"),
        "class.zip/Bo/second.json": ("graded; first.ipynb is not in this folder", "0--"),
        "class.zip/Cy/script.py": (
            "graded; code cell 4 raised SyntaxError: invalid syntax (<unknown>, line 1)",
            "110",
        ),
        "class.zip/Di/scan.pdf": (
            "not graded: it is not a notebook, a .py file or a .zip file",
            "---",
        ),
    }


def test_out_is_a_csv_that_excel_opens_with_its_accents(tmp_path, capsys):
    write(tmp_path, {"Zoë 李.pdf": "", "marks.csv": "from last time"})
    assert main(["grade", str(tmp_path), "--out", str(tmp_path / "marks.csv")]) == 0
    assert capsys.readouterr().out == ""
    header, row = (tmp_path / "marks.csv").read_bytes().splitlines()
    assert header.startswith(b"\xef\xbb\xbfnotebook,status,passed,")
    assert row.decode().startswith("Zoë 李.pdf,")


def test_an_interrupted_grading_keeps_its_rows_and_carries_on(tmp_path, capsys, marked):
    files = dict.fromkeys(["a.py", "b.py", "stop.py"], "import tools\n" + SOLVED[1])
    write(tmp_path, files | {"a.py": SOLVED[1], "tools.py": ""})
    command = ["grade", str(tmp_path), "--out", str(tmp_path / "marks.csv")]

    def statuses():
        return [x.split(",")[1] for x in (tmp_path / "marks.csv").read_text().splitlines()[1:4]]

    assert main(command) == 130
    assert "The same command carries on" in capsys.readouterr().err
    assert statuses() == ["graded", "graded", "not graded: not reached yet"]
    write(tmp_path, {"tools.py": "repaired = True"})
    assert main(command) == 0
    assert statuses() == ["graded"] * 3
    assert marked == ["a.py", "b.py", "stop.py", "b.py", "stop.py"]
    assert main(command) == 0  # it was finished, so this starts afresh
    assert marked[5:] == ["a.py", "b.py", "stop.py"]


@pytest.mark.slow
def test_closing_the_terminal_keeps_the_rows_and_ends_the_students_code(tmp_path):
    told = tmp_path / "process"
    loops = f"import os\nprint(os.getpid(), file=open({str(told)!r}, 'w'))\nwhile True: pass\n"
    write(tmp_path / "class", {"a.pdf": "", "b.py": loops + SOLVED[1]})
    command = ["grade", str(tmp_path / "class"), "--out", str(tmp_path / "marks.csv")]
    program = f"from memlab.cli import main; main({command})"
    with subprocess.Popen([sys.executable, "-c", program]) as terminal:
        wait_until(lambda: told.exists() and told.read_text())
        terminal.kill()
    wait_until(lambda: has_ended(int(told.read_text())))
    assert "not graded: it is not a notebook" in (tmp_path / "marks.csv").read_text()


def test_the_guide_lists_each_status_that_the_grader_writes():
    writers = ("grading", "marking", "notebooks")
    code = "".join((ROOT / f"memlab/checks/{x}.py").read_text() for x in writers)
    written = re.findall(r'(?<!prefix\()"(graded(?=")|[a-z ]+(?=: )|timed out|crashed)', code)
    guide = (ROOT / "book/teaching.md").read_text(encoding="utf-8")
    table = guide[guide.index("| A status begins") :].split("\n\n")[0]
    assert set(re.findall(r"^\| `([a-z ]+)", table, re.MULTILINE)) == set(written)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "folder must be a folder with .ipynb"),
        (["--timeout", "0"], "timeout must be a number"),
        (["--out", "a.ipynb"], "out must end in .csv"),
    ],
)
def test_refusals(tmp_path, capsys, options, message):
    assert main(["grade", str(tmp_path), *options]) == 2
    assert message in capsys.readouterr().err
