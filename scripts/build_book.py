"""Build the book: open its pages as notebooks, run them once with nbmake, and render the outputs.
Then build the slides from those outputs.

Name some pages (such as chapters/03) to run only those again.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import colab
import jupytext
import nbformat
import yaml
from build_slides import build_slides

import exam
from memlab.cli import notebooks
from memlab.cli.notebooks import place_of, read_page, student_pages

ROOT = Path(__file__).parents[1]
BOOK = ROOT / "book"
STAGE = ROOT / "build" / "book"  # nbmake passes over anything in a folder called _build
TOOLS = Path(sys.executable).parent


def stage(wanted: list[str]) -> list[Path]:
    """Copy the sources, turn pages with code into notebooks, and return those to run."""
    if not wanted:
        for old in (STAGE, BOOK / "_build"):
            shutil.rmtree(old, ignore_errors=True)
    shutil.copytree(
        BOOK, STAGE, ignore=shutil.ignore_patterns("_build", "*.md"), dirs_exist_ok=True
    )
    shutil.copytree(ROOT / "examples", STAGE / "examples", dirs_exist_ok=True)
    for exercise in ROOT.glob("exercises/*.ipynb"):
        write(
            offer_colab(jupytext.read(exercise), exercise.name), STAGE / "exercises" / exercise.name
        )
    pages = [*BOOK.glob("*.md"), *BOOK.glob("chapters/*.md"), *BOOK.glob("course/*.md")]
    with_code = {page.stem for page in pages if "{code-cell}" in page.read_text(encoding="utf-8")}
    staged = {
        STAGE / "solutions" / f"{x.stem}.ipynb": as_solutions(x)
        for x in ROOT.glob("solutions/*.py")
    }
    # Untouched exercises are run in a folder of their own, so that the book shows them unrun.
    staged |= {
        STAGE.parent / "untouched" / x.name: jupytext.read(x)
        for x in ROOT.glob("exercises/*.ipynb")
    }
    copies = {BOOK / "index.md": "labs.ipynb"} | {x: place_of(x) for x in student_pages(BOOK)}
    for page in pages:
        text = read_page(page, with_code).replace("<!-- where to get memlab -->", where_to_get_it())
        target = STAGE / page.relative_to(BOOK)
        if page.stem in with_code:
            notebook = jupytext.reads(text, "md:myst")
            notebook = offer_colab(notebook, copies[page]) if page in copies else notebook
            staged[target.with_suffix(".ipynb")] = notebook
        else:
            target.write_text(text, encoding="utf-8")
    stage_exam()
    chosen = [
        path
        for path in staged
        if any(x in f"{path.parent.name}/{path.name}" for x in wanted or [""])
    ]
    for path in chosen:
        write(staged[path], path)
    return sorted(chosen)


def stage_exam() -> None:
    """The sample is seed 0's, with a line under each title that only the screen shows."""
    notes = {
        "exam": "Sit it before you open [the marking scheme](exam-scheme.md). Teachers can "
        "[draw other numbers](../teaching.md#assessment).",
        "exam-scheme": "This goes with [the sample exam](exam.md).",
    }
    for name, page in (("exam", exam.paper(0)), ("exam-scheme", exam.scheme(0))):
        title, _, rest = page.partition("\n")
        head = "---\nnosearch: true\n---\n\n" * (name == "exam-scheme")
        text = f'{head}{title}\n\n<span class="noprint">{notes[name]}</span>\n{rest}'
        (STAGE / "course" / f"{name}.md").write_text(text, encoding="utf-8")


def as_solutions(source: Path) -> nbformat.NotebookNode:
    """With a title of its own, no markers, and no place in the search results."""
    notebook = jupytext.read(source)
    notebook.metadata["nosearch"] = True
    opening, exercises = notebook.cells[0], f"../exercises/{source.stem}.ipynb"
    title = opening.source.splitlines()[0].replace("Exercises", "Solutions")
    opening.source = f"{title}\n\nThese are [the exercises]({exercises}), solved and run."
    for cell in notebook.cells:
        cell.source = re.sub(r" *# (BEGIN|END) SOLUTION\n?", "", cell.source)
    return notebook


def write(notebook: nbformat.NotebookNode, path: Path) -> None:
    """A page offers its notebook as a download, so each gets the set-up cell."""
    notebooks.add_set_up(notebook)
    path.parent.mkdir(exist_ok=True)
    jupytext.write(notebook, path)


def offer_colab(notebook: nbformat.NotebookNode, name: str) -> nbformat.NotebookNode:
    """Put a link under its title, which opens `name` of the student's folder."""
    if link := colab.link(name):
        if not (ROOT / colab.FOLDER / name).exists():
            sys.exit(f"{colab.FOLDER}/{name} is missing: run make exercises")
        first = next(cell for cell in notebook.cells if cell.cell_type == "markdown")
        title, _, rest = first.source.partition("\n")
        words = "Open the labs in Colab" if name == "labs.ipynb" else "Open in Colab"
        first.source = f"{title}\n\n[{words}]({link})\n{rest}"
    return notebook


def where_to_get_it() -> str:
    if notebooks.REPOSITORY:
        return f"Clone or download [memlab's repository]({notebooks.REPOSITORY})."
    return "memlab is not on PyPI, so ask whoever gave you this book for a copy of its folder."


def drop_widget_state(path: Path) -> None:
    """No page shows a widget, but their saved state would make it fetch scripts from a CDN."""
    notebook = jupytext.read(path)
    notebook.metadata.pop("widgets", None)
    jupytext.write(notebook, path)


def show_predictions(exercises: Path) -> None:
    """The book shows exercises unrun, but a prediction is drawn as it was in the solutions."""
    notebook = jupytext.read(exercises)
    solved = jupytext.read(STAGE / "solutions" / exercises.name)
    drawn = {x.source: x.outputs for x in solved.cells if "book.predict(" in x.source}
    for cell in (x for x in notebook.cells if x.source in drawn):
        cell.outputs, cell.metadata["tags"] = drawn[cell.source], ["remove-input"]
    jupytext.write(notebook, exercises)


def link_repository() -> None:
    config = yaml.safe_load((STAGE / "_config.yml").read_bytes())
    config["repository"] = {"url": notebooks.REPOSITORY}
    config["html"]["use_repository_button"] = bool(notebooks.REPOSITORY)
    (STAGE / "_config.yml").write_text(yaml.safe_dump(config), encoding="utf-8")


def call(tool: str, *arguments: str | Path) -> None:
    if failure := subprocess.call([TOOLS / tool, *arguments]):
        sys.exit(failure)


if __name__ == "__main__":
    if to_run := stage(sys.argv[1:]):
        options = "--nbmake --overwrite --nbmake-timeout=600 --numprocesses=2 --dist=worksteal"
        call("pytest", *options.split(), "--durations=5", *to_run)
    for path in STAGE.rglob("*.ipynb"):
        drop_widget_state(path)
    for path in STAGE.glob("exercises/*.ipynb"):
        show_predictions(path)
    link_repository()
    call(
        "jupyter-book",
        "build",
        STAGE,
        "--path-output",
        BOOK,
        "--warningiserror",
        "--keep-going",
        "--all",
    )
    sys.exit(build_slides())
