"""Wrap each slide's content for `slides.css`, and tell the lecturer the keys on the first slide."""

import re
from typing import Any

from docutils import nodes
from sphinx.util import logging
from sphinx_revealjs._ext.notes import RevealjsNotes, revealjs_notes

from memlab.plots.in_page import BOOK_SCRIPTS, embedded, source

_KEYS = (
    '<p class="keys">Arrow keys or a swipe move · S opens your notes · F fills the screen · '
    "Esc shows all<br>"
    'Print <a href="?print-pdf&amp;predictions">the predictions</a>, '
    '<a href="?print-pdf">the slides</a> or '
    '<a href="?print-pdf&amp;showNotes=separate-page">slides and notes</a> · '
    '<a href="../course/lectures.html">All lectures</a></p>'
    '<p class="credit">memlab · CC BY 4.0</p>'
)


def _put_to_the_vote(slide: nodes.section) -> None:
    """Its numbered list becomes the book's device for predictions. Its notes say what is right."""
    choices = slide.next_node(nodes.enumerated_list)
    notes = slide.next_node(revealjs_notes)
    answer = re.search(r"answer is option (\d)", notes.astext() if notes else "")
    if not (choices and answer and 1 <= int(answer[1]) <= len(choices)):
        needs = 'a prediction needs a numbered list, and notes that say "The answer is option 2"'
        logging.getLogger(__name__).error(needs, location=slide)
        return
    device = embedded(BOOK_SCRIPTS / "choice.js", {"answer": int(answer[1])}, "\0")
    device = f"<style>{source(BOOK_SCRIPTS / 'predict.css')}</style>{device}"
    before, after = (nodes.raw("", part, format="html") for part in device.split("\0"))
    place = choices.parent.index(choices)
    choices.parent[place : place + 1] = [before, choices, after]


def _wrap(app: Any, tree: nodes.document) -> None:
    app.env.metadata[app.env.docname]["orphan"] = True  # a deck is in no table of contents
    for slide in list(tree.findall(nodes.section)):
        kind = "predict" if slide[0].astext().startswith("Predict") else "plain"
        if kind == "predict":
            _put_to_the_vote(slide)
        title, *rest = slide.children
        after = [x for x in rest if isinstance(x, nodes.section | revealjs_notes)]
        content = [x for x in rest if x not in after]
        beside = [x for x in content if "beside" in x["classes"]]
        if slide.parent is tree:
            kind, content = "opening", [*content, nodes.raw("", _KEYS, format="html")]
        body = nodes.container("", *(x for x in content if x not in beside), classes=["column"])
        row = nodes.container("", body, *beside, classes=["content", kind])
        slide[:] = [title, row, *after]


def setup(app: Any) -> None:
    app.add_directive("notes", RevealjsNotes)
    app.connect("doctree-read", _wrap)
