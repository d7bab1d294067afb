"""The set-up cell is in every notebook, and every Colab link leads to a file."""

import re
import shutil
from pathlib import Path

import build_book
import colab
import nbformat
import pytest

from memlab.cli import lab, notebooks

ROOT = Path(__file__).parents[2]
ADDRESS = "https://github.com/some-one/memlab"
OPENS = "https://colab.research.google.com/github/some-one/memlab/blob/main/"
CHAPTERS = sorted(path.stem for path in ROOT.glob("book/chapters/*.md"))
COURSE = [
    f"course/{path.stem}"
    for kind in ("primer", "assignment", "project")
    for path in ROOT.glob(f"book/course/{kind}-*.md")
]
SHEETS = [f"course/problems-{sheet}" for sheet in range(1, 7)]


def links(text):
    cells = nbformat.reads(text, 4).cells
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    return re.findall(r"\]\(([^)]*\.ipynb)\)", prose)


@pytest.fixture
def stage(tmp_path, monkeypatch):
    """Stages the book in a copy of the repository, and returns each notebook's text."""
    for folder in ("exercises", "solutions", "examples"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copytree(ROOT / "book", tmp_path / "book", ignore=shutil.ignore_patterns("_build"))
    for name, path in {"ROOT": "", "BOOK": "book", "STAGE": "build/book"}.items():
        monkeypatch.setattr(build_book, name, tmp_path / path)

    def staged():
        build_book.stage([])
        return {
            path.relative_to(build_book.STAGE).as_posix(): path.read_text(encoding="utf-8")
            for path in build_book.STAGE.rglob("*.ipynb")
        }

    return staged


def test_every_notebook_with_code_starts_with_the_one_set_up_cell(stage):
    notebooks.add_set_up(alone := nbformat.v4.new_notebook())
    staged = stage()
    assert len(staged) == 3 * len(CHAPTERS) + len(COURSE) + len(SHEETS) + 2
    for name, text in [*lab.notebooks().items(), *staged.items()]:
        cells = nbformat.reads(text, 4).cells
        if any(cell.cell_type == "code" for cell in cells):
            assert cells[0] == alone.cells[0], name
            assert sum("set_up_memlab" in cell.source for cell in cells) == 1, name


def test_with_no_address_there_is_no_link_and_the_book_says_what_to_do(stage, monkeypatch):
    monkeypatch.setattr(notebooks, "REPOSITORY", "")
    staged = stage()
    assert not any("colab.research" in text for text in staged.values())
    assert "ask whoever gave you this book" in staged["index.ipynb"]
    assert colab.copies({"labs.ipynb": b""}) == {}


def test_with_an_address_every_link_opens_a_file_in_the_repository(stage, tmp_path, monkeypatch):
    monkeypatch.setattr(notebooks, "REPOSITORY", ADDRESS)
    with pytest.raises(SystemExit, match="is missing: run make exercises"):
        stage()
    copies = colab.copies(lab.notebooks())
    assert copies == colab.copies(lab.notebooks())  # or `make lint` could never pass
    for path, text in copies.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text, encoding="utf-8")
        assert set(links(text)) <= {OPENS + one for one in copies}, path

    staged = stage()
    assert f"({ADDRESS})" in staged["index.ipynb"]
    wanted = {"index": "labs", "own-experiment": "chapters/own-experiment"}
    wanted |= {name: name for name in COURSE}
    for name in CHAPTERS:
        wanted |= {f"chapters/{name}": f"chapters/{name}", f"exercises/{name}": name}
    for page, copy in wanted.items():
        assert links(staged[f"{page}.ipynb"])[0] == f"{OPENS}colab/{copy}.ipynb"
        assert f"colab/{copy}.ipynb" in copies
        assert ADDRESS in nbformat.reads(staged[f"{page}.ipynb"], 4).cells[0].source
    assert not any(OPENS in staged[f"{name}.ipynb"] for name in SHEETS)


@pytest.mark.parametrize(
    ("address", "link"),
    [
        (f"{ADDRESS}/", f"{OPENS}colab/labs.ipynb"),
        (f"{ADDRESS}.git", f"{OPENS}colab/labs.ipynb"),
        ("https://gitlab.com/some-one/memlab", None),
    ],
)
def test_only_github_gets_links(monkeypatch, address, link):
    monkeypatch.setattr(notebooks, "REPOSITORY", address)
    assert colab.link("labs.ipynb") == link
