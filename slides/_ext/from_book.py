"""Slides take their figures, equations and numbers from the chapters, as these last ran.

A slide names what it wants by a few of its words, so the build fails if the book has dropped it.
"""

import re
from collections.abc import Iterator
from functools import cache
from html import unescape
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import nbformat
from docutils import nodes
from docutils.parsers.rst.directives import flag
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from sphinx.util import logging
from sphinx.util.docutils import SphinxDirective, SphinxRole

RUN = Path(__file__).parents[2] / "build" / "book" / "chapters"
_MARKDOWN = MarkdownIt().enable("table").use(dollarmath_plugin)
_NUMBER = r"(?<![\d.,])([-−]?\d(?:[\d,]*\d)?(?:\.\d+)?(?: ± \d+(?:\.\d+)?)?)(?!\d|\.\d)"
_ENDS_A_SENTENCE = re.compile(r"(?<!\\)[.,](?=\s*(\\end\{split\}\s*)?\$\$\s*\Z)")
_PHONE_PICTURE = re.compile(r"<source [^>]*>")


class Missing(Exception):
    """The message is for the slide's author."""


class Piece(NamedTuple):
    kind: str  # "html", "markdown", or "prose", which gives only its numbers
    content: str

    @property
    def words(self) -> str:
        text = self.content
        if self.kind == "html":
            text = re.sub(r"<(script|style)\b.*?</\1>", " ", text, flags=re.DOTALL)
            text = unescape(re.sub(r"<[^>]+>", " ", text))
        return " ".join(text.split())


@cache
def pieces_of(chapter: str) -> list[Piece]:
    paths = list(RUN.glob(f"{chapter:0>2}-*.ipynb")) if chapter.isdigit() else []
    if not paths:
        raise Missing(f"begin with a chapter's number, and run make book first; got {chapter!r}")
    cells = nbformat.read(paths[0], 4).cells
    shown = (x for x in cells if "remove-cell" not in x.metadata.get("tags", ()))
    return [piece for cell in shown for piece in _pieces_in(cell)]


def _pieces_in(cell: Any) -> Iterator[Piece]:
    if cell.cell_type == "markdown":
        text = re.sub(r"\[([^\[\]]+)\]\([^)]*[.#][^)]*\)", r"\1", cell.source)  # without its links
        yield Piece("prose", text)
        for token in _MARKDOWN.parse(text):
            if token.type in ("fence", "math_block", "table_open") and token.map:
                block = "\n".join(text.splitlines()[slice(*token.map)])
                yield Piece("markdown", _ENDS_A_SENTENCE.sub("", block))
        return
    if not cell.metadata.get("tags"):
        yield Piece("markdown", f"```python\n{cell.source}\n```")
    if printed := "".join(x.text for x in cell.outputs if x.get("name") == "stdout"):
        yield Piece("markdown", f"```text\n{printed.rstrip()}\n```")
    for output in cell.outputs:
        data = output.get("data", {})
        if "text/html" in data:
            yield Piece("html", _PHONE_PICTURE.sub("", data["text/html"]))
        elif "text/markdown" in data:
            folded = r"</?details>|<summary>.*?</summary>|(?<=```python\n)# memlab/.*\n"
            yield Piece("markdown", re.sub(folded, "", data["text/markdown"]))


def piece_with(chapter: str, words: str) -> Piece:
    found = [x for x in pieces_of(chapter) if x.kind != "prose" and words in x.words]
    # Printed words are also in the code that prints them.
    found = [x for x in found if not x.content.startswith("```python")] or found
    if len(found) != 1:
        raise Missing(
            f"{words!r} must be in exactly one caption, table, equation or piece of code of "
            f"chapter {chapter}; it is in {len(found)}"
        )
    return found[0]


def number_in(chapter: str, phrase: str) -> str:
    """What stands where `phrase` has a #. A * stands for any other number."""
    other = _NUMBER.replace(")([", ")(?:[")
    pattern = re.escape(phrase).replace(r"\#", _NUMBER).replace(r"\*", other)
    texts = (x.words for x in pieces_of(chapter) if not x.content.startswith("```python"))
    found = {x for text in texts for x in re.findall(pattern, text)}
    if phrase.count("#") != 1 or len(found) != 1:
        raise Missing(
            f"{phrase!r} must have one #, and fit one number in chapter {chapter}; "
            f"it fits {len(found)}"
        )
    return found.pop()


def _request(text: str) -> tuple[str, str]:
    chapter, _, words = " ".join(text.split()).partition(":")
    return chapter, words.strip()


class FromBook(SphinxDirective):
    """`{book} 8: some of its words`. With `:beside:`, the slide's own text goes on its left."""

    required_arguments = 1
    final_argument_whitespace = True
    option_spec: ClassVar[dict[str, Any]] = {"beside": flag}

    def run(self) -> list[nodes.Node]:
        try:
            piece = piece_with(*_request(self.arguments[0]))
        except Missing as missing:
            raise self.error(str(missing)) from None
        box = nodes.container(classes=["from-book", *self.options])
        if piece.kind == "html":
            box += nodes.raw("", piece.content, format="html")
        else:
            box += self.parse_text_to_nodes(piece.content)
        return [box]


class NumberFromBook(SphinxRole):
    """{number}`8: it scores # in`"""

    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        try:
            return [nodes.Text(number_in(*_request(self.text)))], []
        except Missing as missing:
            logging.getLogger(__name__).error(str(missing), location=self.get_location())
            return [], []


def setup(app: Any) -> None:
    app.add_directive("book", FromBook)
    app.add_role("number", NumberFromBook())
