"""Fold each section whose title begins "Going further": it is no part of its chapter's hour."""

from typing import Any

from docutils import nodes

_OPEN = "<details><summary>This section is optional. Open it</summary>"


def _fold(app: Any, tree: nodes.document) -> None:
    for section in tree.findall(nodes.section):
        if section[0].astext().startswith("Going further"):
            section["classes"].append("further")
            section.insert(1, nodes.raw("", _OPEN, format="html"))
            section.append(nodes.raw("", "</details>", format="html"))


def setup(app: Any) -> dict[str, bool]:
    app.connect("doctree-read", _fold)
    return {"parallel_read_safe": True}
