"""What `memlab lab` puts in a student's folder."""

import builtins
import re
import subprocess
import symtable
import sys
from pathlib import Path

import jupytext
import nbformat
import pytest
from markdown_it import MarkdownIt

from memlab.cli.lab import copy_notebooks
from memlab.cli.notebooks import for_students

ROOT = Path(__file__).parents[2]
CHAPTERS = sorted(path.stem for path in ROOT.glob("book/chapters/*.md"))
COURSE = sorted(
    x.stem for kind in ("primer", "project") for x in ROOT.glob(f"book/course/{kind}-*")
)


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    folder = tmp_path_factory.mktemp("work")
    copy_notebooks(folder)
    return folder


def sources(notebook, kind):
    return [cell.source for cell in notebook.cells if cell.cell_type == kind]


def local_links(path):
    html = MarkdownIt().render("\n\n".join(sources(nbformat.read(path, 4), "markdown")))
    return [x for x in re.findall(r'(?:href|src)="([^"]*)"', html) if not x.startswith("http")]


def page(name):
    return jupytext.read(ROOT / f"book/{'course' if name in COURSE else 'chapters'}/{name}.md")


def is_hidden(cell):
    return "remove-cell" in cell.metadata.get("tags", ())


def test_the_chapters_have_a_folder_and_the_exercises_stay_beside_the_labs(work):
    assert {path.stem for path in work.glob("*.ipynb")} == {"labs", *CHAPTERS}
    assert {path.stem for path in work.glob("chapters/*")} == {
        *CHAPTERS,
        "own-experiment",
        "notation",
        "glossary",
        "bibliography",
    }
    for exercise in ROOT.glob("exercises/*.ipynb"):
        assert (work / exercise.name).read_bytes() == exercise.read_bytes()
    for path in work.glob("chapters/*"):
        nbformat.validate(nbformat.read(path, 4))


def test_every_link_leads_to_a_notebook_in_the_folder(work):
    notebooks = set(work.rglob("*.ipynb"))
    for path in notebooks:
        assert {(path.parent / link).resolve() for link in local_links(path)} <= notebooks, path
    for name in CHAPTERS:
        assert f"../{name}.ipynb" in local_links(work / f"chapters/{name}.ipynb")
    offered = {f"chapters/{path.name}" for path in work.glob("chapters/*")}
    offered |= {f"course/{path.name}" for path in work.glob("course/*")}
    assert len(offered) == len(CHAPTERS) + 4 + 7
    assert set(local_links(work / "labs.ipynb")) == offered


@pytest.mark.parametrize(
    ("in_book", "in_notebook"),
    [
        ("[next](02-b.md)", "[next](02-b.ipynb)"),
        ("[there](02-b.md#a-heading)", "[there](02-b.ipynb)"),
        ("[words](../glossary.md#words)", "[words](glossary.ipynb)"),
        ("[below](#a-heading)", "below"),
        ("[work](../exercises/02-b.ipynb)", "[work](../02-b.ipynb)"),
        ("[its\nsolutions](../solutions/02-b.ipynb)", "its\nsolutions (in the built book)"),
        ("[guide](../teaching.md)", "guide (in the built book)"),
        ("[paper](https://example.org/a.html#b)", "[paper](https://example.org/a.html#b)"),
        ("`steps[0](state)`", "`steps[0](state)`"),
    ],
)
def test_each_kind_of_link_is_moved_or_becomes_text(tmp_path, in_book, in_notebook):
    (tmp_path / "chapters").mkdir()
    reference = "own-experiment", "notation", "glossary", "bibliography"
    for name in ("chapters/01-a", "chapters/02-b", *reference):
        (tmp_path / f"{name}.md").write_text(in_book)
    notebook = for_students(tmp_path, ["02-b.ipynb"])["chapters/01-a.ipynb"]
    assert nbformat.reads(notebook.decode(), 4).cells[-1].source == in_notebook


@pytest.mark.parametrize("name", CHAPTERS)
def test_a_chapter_has_all_its_code_but_the_hidden_checks(work, name):
    _set_up, *code = sources(nbformat.read(work / f"chapters/{name}.ipynb", 4), "code")
    assert code == [
        x.source for x in page(name).cells if x.cell_type == "code" and not is_hidden(x)
    ]
    assert not any("claim(" in source for source in code)


def globals_read(scope):
    own = {x.get_name() for x in scope.get_symbols() if x.is_global() and x.is_referenced()}
    return own.union(*map(globals_read, scope.get_children()))


@pytest.mark.parametrize("name", CHAPTERS + COURSE)
def test_no_visible_cell_reads_what_a_hidden_one_set(name):
    from_visible = set(dir(builtins))
    for cell in (x for x in page(name).cells if x.cell_type == "code"):
        scope = symtable.symtable(cell.source, name, "exec")
        imported = {x.get_name() for x in scope.get_symbols() if x.is_imported()}
        assigned = {x.get_name() for x in scope.get_symbols() if x.is_assigned()}
        if is_hidden(cell):
            from_visible -= assigned
        else:
            from_visible |= imported | assigned
            assert globals_read(scope) <= from_visible, cell.source


def test_a_students_copies_are_kept_and_only_missing_ones_are_made(tmp_path, work):
    (tmp_path / "chapters").mkdir()
    theirs = [tmp_path / x for x in ("labs.ipynb", "01-jax.ipynb", "chapters/03-ppo.ipynb")]
    for path in theirs:
        path.write_text("mine")
    copy_notebooks(tmp_path)
    assert [path.read_text() for path in theirs] == ["mine"] * 3
    assert len(list(tmp_path.rglob("*"))) == len(list(work.rglob("*")))


def test_the_command_line_loads_neither_jupytext_nor_jax_until_it_needs_them():
    code = "import sys, memlab.cli.lab; print({'jupytext', 'jax'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
