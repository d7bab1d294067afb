"""What nbmake's run of the notebooks left behind. `make test-book` builds the book first."""

import re
import subprocess
import sys

import nbformat
import pytest
from built import BOOK, CHAPTERS, HTML

from memlab.checks.judging import CHECKS

ROOT = BOOK.parent
RUN = ROOT / "build"
DOWNLOADS = HTML / "_sources"


def tags(cell):
    return set(cell.metadata.get("tags", ()))


def shown(path):
    """Its cells that the page shows, folded or not."""
    return [cell for cell in nbformat.read(path, 4).cells if "remove-cell" not in tags(cell)]


def printed(path):
    cells = shown(path)
    assert all(cell.execution_count for cell in cells if cell.cell_type == "code")
    return "".join(out.get("text", "") for cell in cells for out in cell.get("outputs", ()))


def outcomes(folder):
    text = "".join(printed(RUN / folder / f"{name}.ipynb") for name in CHAPTERS)
    return re.findall(r"^[✓✗○] (\w+): (.*)$", text, re.MULTILINE)


def test_every_solution_passes_its_check():
    assert outcomes("book/solutions") == [(name, "passed") for name in CHECKS]


def test_untouched_exercises_run_to_their_end_and_pass_nothing():
    assert outcomes("untouched") == [(name, "not attempted yet") for name in CHECKS]


@pytest.mark.parametrize(
    ("name", "enough"),
    [
        ("04-memory", 0.9),
        ("07-learning-from-others", 6),
        ("10-is-it-true", 20),
        ("11-when-generations-win", 23.4),  # the ideal learner's score in as many trials
        ("12-two-harder-worlds", 0.9),
        ("13-memories", 0.9),
        ("14-episodic", 0.7),
        ("15-frontier", 65),
        ("16-world-model", 0.9),
    ],
)
def test_the_students_own_pieces_train_a_real_agent(name, enough):
    text = printed(RUN / "book" / "solutions" / f"{name}.ipynb")
    assert float(re.search(r"Your final \w+: ([\d.]+)", text)[1]) > enough


@pytest.mark.parametrize("name", CHAPTERS)
def test_a_chapter_downloads_as_the_notebook_that_ran(name):
    assert len(CHAPTERS) == 16
    link = f"_sources/chapters/{name}.ipynb"
    assert link in (HTML / "chapters" / f"{name}.html").read_text(encoding="utf-8")
    assert printed(HTML / link) == printed(RUN / "book/chapters" / f"{name}.ipynb")


def test_every_download_starts_with_the_set_up_cell_and_no_page_shows_it():
    downloads = list(DOWNLOADS.rglob("*.ipynb"))
    assert len(downloads) > 3 * len(CHAPTERS)
    set_up = nbformat.read(ROOT / "exercises/01-jax.ipynb", 4).cells[0].source
    for path in downloads:
        assert nbformat.read(path, 4).cells[0].source == set_up
        page = HTML / path.relative_to(DOWNLOADS).with_suffix(".html")
        assert "set_up_memlab" not in page.read_text(encoding="utf-8")


def test_a_download_has_what_its_page_shows_and_none_of_the_checks():
    for path in DOWNLOADS.rglob("*.ipynb"):
        _set_up, *cells = nbformat.read(path, 4).cells
        on_page = shown(RUN / "book" / path.relative_to(DOWNLOADS))
        assert [x.source for x in cells] == [x.source for x in on_page], path
        for cell in cells:
            assert "book.claim(" not in cell.source, path
            if tags(cell) & {"hide-input", "remove-input"}:
                assert cell.metadata.jupyter.source_hidden and cell.metadata.cellView == "form"


def test_only_pages_with_code_to_run_can_be_downloaded():
    offered = {x.name.partition(".")[0] for x in DOWNLOADS.glob("course/*")}
    kinds = ("primer", "assignment", "project")
    assert offered == {x.stem for kind in kinds for x in BOOK.glob(f"course/{kind}-*.md")}
    assert all(".ipynb" in x.suffixes for x in DOWNLOADS.rglob("*.*"))
    assert not list(HTML.glob("_downloads/**/*.ipynb"))  # nothing would strip these


def test_no_download_needs_a_name_from_a_cell_that_it_lacks():
    ruff = [sys.executable, "-m", "ruff", "check", "--isolated", "--no-cache", "--select=F821"]
    found = subprocess.run([*ruff, *DOWNLOADS.rglob("*.ipynb")], capture_output=True, text=True)
    assert found.returncode == 0, found.stdout


def test_no_solution_is_left_in_an_exercise():
    for name in CHAPTERS:
        exercise = "\n".join(
            x.source for x in nbformat.read(ROOT / f"exercises/{name}.ipynb", 4).cells
        )
        solution = (ROOT / f"solutions/{name}.py").read_text(encoding="utf-8")
        hidden = re.findall(r"# BEGIN SOLUTION\n(.*?)\n *# END SOLUTION", solution, re.DOTALL)
        assert len(hidden) == exercise.count("raise NotImplementedError  #") > 0
        assert not any(code in exercise for code in hidden)
        assert "Why this is right" not in exercise
