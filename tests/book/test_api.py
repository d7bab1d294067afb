"""Whatever a student's page takes from memlab is in the API reference, under the same name."""

import ast
import re
from inspect import ismodule
from pkgutil import resolve_name

import jupytext
import pytest
from built import BOOK

ROOT = BOOK.parent
SOURCES = [
    *(x for x in (*BOOK.glob("*.md"), *BOOK.glob("c*/*.md")) if b"{code-cell}" in x.read_bytes()),
    *ROOT.glob("solutions/**/*.py"),
    *ROOT.glob("exercises/*.ipynb"),
    ROOT / "memlab" / "notebooks" / "labs.ipynb",
]


def listed():
    page = (BOOK / "api.md").read_text(encoding="utf-8")
    names = set(re.findall(r"^\.\. auto(?!module)\w+:: ([\w.]+)", page, re.MULTILINE))
    with_members = re.findall(r"^\.\. automodule:: (\S+)\n +:members: (.+)", page, re.MULTILINE)
    helpers = re.findall(r"^- `(memlab[\w.]*)`: (.+)", page, re.MULTILINE)
    for module, members in (*with_members, *helpers):
        names |= {f"{module}.{name}" for name in re.findall(r"\w+", members)}
    return names


def used_in(code):
    """The names that it imports, and those that it reaches through an imported module."""
    nodes, imported = list(ast.walk(ast.parse(code))), {}
    for node in nodes:
        if isinstance(node, ast.ImportFrom):
            imported |= {x.asname or x.name: f"{node.module}.{x.name}" for x in node.names}
        elif isinstance(node, ast.Import):
            imported |= {x.asname or x.name: x.name for x in node.names}
    ours = {alias: name for alias, name in imported.items() if name.split(".")[0] == "memlab"}

    def full_name(node):
        if isinstance(node, ast.Attribute):
            owner = full_name(node.value)
            return f"{owner}.{node.attr}" if owner and ismodule(resolve_name(owner)) else None
        return ours.get(node.id) if isinstance(node, ast.Name) else None

    names = {*ours.values(), *filter(None, map(full_name, nodes))}
    return {name for name in names if not ismodule(resolve_name(name))}


@pytest.mark.parametrize("path", sorted(SOURCES), ids=lambda x: f"{x.parent.name}/{x.name}")
def test_a_page_uses_only_listed_names(path):
    cells = (cell.source for cell in jupytext.read(path).cells if cell.cell_type == "code")
    code = re.sub(r"^%.*", "", "\n".join(cells), flags=re.MULTILINE)
    assert used_in(code) - listed() == set()


def test_every_listed_name_exists_and_is_public():
    for name in listed():
        resolve_name(name)
        assert not re.match(r"memlab\.(experiments|runs)\.|.*\._", name)


def test_a_name_is_found_however_it_is_reached():
    code = "import memlab\nfrom memlab import book, PPO\nmemlab.envs.Tour.draw\nbook.say(PPO.kind)"
    assert used_in(code) == {"memlab.PPO", "memlab.book.say", "memlab.envs.Tour"}
