"""The book's pages as notebooks, for the book's build and for `memlab lab`."""

import posixpath
import re
from collections.abc import Iterable
from pathlib import Path

import jupytext
import nbformat

# The one place for the repository's address, such as "https://github.com/someone/memlab".
# After a change, run `make exercises` and commit what it writes.
REPOSITORY = ""

_SET_UP = Path(__file__).parents[1] / "notebooks" / "set_up.py"
_SET_UP_ID = "set-up"
_FOLDED = {"cellView": "form", "jupyter": {"source_hidden": True}}  # in Colab, and in Jupyter
_CHAPTERS = "chapters"  # in the student's folder; a chapter has the same name as its exercises
_COURSE = "course"  # in the book and in the student's folder
_FOR_STUDENTS = ("primer-*.md", "assignment-*.md", "project-*.md")  # the rest needs no computer
_REFERENCE = ("notation.md", "glossary.md", "bibliography.md")
_LOCAL_LINK = re.compile(r"\[([^\[\]]+)\]\((?=[^)]*[.#])([\w./-]*)(?:#[\w-]*)?\)")
_HOW_TO_READ = (
    "*Choose **Run > Run All Cells** to draw the figures. Click a folded cell to see its code.* "
    "[Labs and contents](../labs.ipynb) · [Notation](notation.ipynb) · "
    "[Glossary](glossary.ipynb)"
)


def read_page(page: Path, notebooks: Iterable[str]) -> str:
    """A page's text. `notebooks` names the pages that become notebooks, so that links follow."""
    names = "|".join(map(re.escape, notebooks))
    return re.sub(rf"\b({names})\.md(?=[)#])", r"\1.ipynb", page.read_text(encoding="utf-8"))


def place_of(page: Path) -> str:
    """Its notebook's path in the student's folder."""
    return f"{_COURSE if page.parent.name == _COURSE else _CHAPTERS}/{page.stem}.ipynb"


def student_pages(book: Path) -> list[Path]:
    pages = sorted(book.glob("chapters/*.md"))
    pages += [book / name for name in ("own-experiment.md", *_REFERENCE)]
    return pages + sorted(page for kind in _FOR_STUDENTS for page in book.glob(f"{_COURSE}/{kind}"))


def for_students(book: Path, exercises: Iterable[str]) -> dict[str, bytes]:
    """The pages that a student gets as notebooks, by their paths in the student's folder."""
    pages = student_pages(book)
    in_book = {page: page.relative_to(book).with_suffix(".ipynb").as_posix() for page in pages}
    # From a notebook's path in the built book to its path in the student's folder.
    places = {path: place_of(page) for page, path in in_book.items()}
    places |= {f"exercises/{name}": name for name in exercises}
    notebooks = {}
    for page, path in in_book.items():
        notebook = _as_notebook(read_page(page, (one.stem for one in pages)))
        keep_what_is_shown(notebook)
        for cell in notebook.cells:
            if cell.cell_type == "markdown":
                cell.source = _relink(cell.source, path, places)
        if page.name not in _REFERENCE:
            if page.parent.name != _COURSE:
                notebook.cells.insert(0, nbformat.v4.new_markdown_cell(_HOW_TO_READ))
            add_set_up(notebook)
        notebooks[places[path]] = nbformat.writes(notebook).encode()
    return notebooks


def _as_notebook(text: str) -> nbformat.NotebookNode:
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    cells = jupytext.reads(text, "md:myst").cells
    return nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})


def keep_what_is_shown(notebook: nbformat.NotebookNode) -> None:
    """Drop the cells that check the prose, and so hold its answers. Fold what the page hides."""
    notebook.cells = [
        cell
        for cell in notebook.cells
        if "remove-cell" not in cell.metadata.get("tags", ()) or cell.get("id") == _SET_UP_ID
    ]
    for cell in notebook.cells:
        if {"hide-input", "remove-input"} & set(cell.metadata.get("tags", ())):
            cell.metadata.update(_FOLDED)


def _relink(text: str, page: str, places: dict[str, str]) -> str:
    """Links lead to the top of a notebook, since Jupyter names its headings in another way."""
    folder, new_folder = posixpath.dirname(page), posixpath.dirname(places[page])

    def moved(link: re.Match[str]) -> str:
        words, target = link.groups()
        if place := places.get(posixpath.normpath(posixpath.join(folder, target))):
            return f"[{words}]({posixpath.relpath(place, new_folder)})"
        return f"{words} (in the built book)" if target else words

    return _LOCAL_LINK.sub(moved, text)


def add_set_up(notebook: nbformat.NotebookNode) -> None:
    """Start it with the set-up cell, in place of any that it has."""
    code = _SET_UP.read_text(encoding="utf-8").strip()
    cell = nbformat.v4.new_code_cell(
        code.replace('memlab_repository = ""', f'memlab_repository = "{REPOSITORY}"'),
        id=_SET_UP_ID,
        metadata=_FOLDED | {"tags": ["remove-cell"]},  # the book's pages leave it out
    )
    notebook.cells = [cell, *(x for x in notebook.cells if x.get("id") != cell.id)]
