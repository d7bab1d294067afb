"""The copies of the notebooks that an "Open in Colab" link leads to."""

import posixpath
import re

import nbformat

from memlab.cli import notebooks

FOLDER = "colab"  # in the repository; Colab fetches notebooks from GitHub, and cannot read Markdown
_BRANCH = "main"
_ON_GITHUB = re.compile(r"https://github\.com/([\w.-]+/[\w.-]+?)(\.git)?/?")
_NOTEBOOK_LINK = re.compile(r"(?<=\]\()[\w./-]+\.ipynb(?=\))")


def link(name: str) -> str | None:
    """The address that opens a notebook of the student's folder, if the repository is on GitHub."""
    on_github = _ON_GITHUB.fullmatch(notebooks.REPOSITORY)
    if not on_github:
        return None
    return f"https://colab.research.google.com/github/{on_github[1]}/blob/{_BRANCH}/{FOLDER}/{name}"


def copies(files: dict[str, bytes]) -> dict[str, str]:
    """The files that `link` leads to, made from the student's folder, by their paths."""
    return {f"{FOLDER}/{x}": _linked(x, files[x].decode()) for x in files if link(x)}


def _linked(name: str, text: str) -> str:
    """Colab opens a notebook without its neighbours, so a link to one needs its whole address."""

    def whole(target: re.Match[str]) -> str:
        return str(link(posixpath.normpath(posixpath.join(posixpath.dirname(name), target[0]))))

    notebook = nbformat.reads(text, 4)
    for index, cell in enumerate(notebook.cells):
        cell.id = f"cell-{index}"  # a random one would change the file each time it is written
        if cell.cell_type == "markdown":
            cell.source = _NOTEBOOK_LINK.sub(whole, cell.source)
    return nbformat.writes(notebook) + "\n"
