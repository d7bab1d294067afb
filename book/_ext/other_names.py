"""Let a search for any bold name in a glossary entry lead to that entry, as its heading does."""

from typing import Any

from docutils import nodes

_AS_TYPED = str.maketrans("’–", "'-")


def _index(app: Any, page: str, template: str, context: dict, tree: nodes.document) -> None:
    if page == "glossary":
        # Sphinx has no public way to give a section a second title.
        titles = app.builder.indexer._all_titles[page]
        for entry in tree.next_node(nodes.section).findall(nodes.section, include_self=False):
            for name in entry.findall(nodes.strong):
                titles.append((name.astext().translate(_AS_TYPED), entry["ids"][0]))


def setup(app: Any) -> dict[str, bool]:
    app.connect("html-page-context", _index)
    return {"parallel_read_safe": True}
