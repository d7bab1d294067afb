"""Wrap each slide's content for `slides.css`, and tell the lecturer the keys on the first slide."""

from typing import Any

from docutils import nodes
from sphinx_revealjs._ext.notes import RevealjsNotes, revealjs_notes

_KEYS = (
    '<p class="keys">Arrow keys or a swipe move · S opens your notes · F fills the screen · '
    "Esc shows all<br>"
    'Print <a href="?print-pdf">the slides</a> or '
    '<a href="?print-pdf&amp;showNotes=separate-page">slides and notes</a> · '
    '<a href="../course/lectures.html">All lectures</a></p>'
    '<p class="credit">memlab · CC BY 4.0</p>'
)


def _wrap(app: Any, tree: nodes.document) -> None:
    app.env.metadata[app.env.docname]["orphan"] = True  # a deck is in no table of contents
    for slide in list(tree.findall(nodes.section)):
        title, *rest = slide.children
        after = [x for x in rest if isinstance(x, nodes.section | revealjs_notes)]
        content = [x for x in rest if x not in after]
        beside = [x for x in content if "beside" in x["classes"]]
        kind = "predict" if title.astext().startswith("Predict") else "plain"
        if slide.parent is tree:
            kind, content = "opening", [*content, nodes.raw("", _KEYS, format="html")]
        body = nodes.container("", *(x for x in content if x not in beside), classes=["column"])
        row = nodes.container("", body, *beside, classes=["content", kind])
        slide[:] = [title, row, *after]


def setup(app: Any) -> None:
    app.add_directive("notes", RevealjsNotes)
    app.connect("doctree-read", _wrap)
