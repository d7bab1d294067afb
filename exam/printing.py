"""Turn a Markdown page into one HTML file that prints well, with no script and no network."""

import html
import re
from pathlib import Path
from typing import Any

from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin


def _mathml(latex: str, options: dict[str, Any]) -> str:
    """Function names and ± get the space round them that Chromium does not add."""
    mathml = convert(latex, display="block" if options["display_mode"] else "inline")
    # A prime is already high and small, and as a superscript it nearly vanishes on paper.
    mathml = re.sub("<msup>(<mi>[^<]+</mi><mi>&#x02032;</mi>)</msup>", r"<mrow>\1</mrow>", mathml)
    return re.sub(
        "<mi>(log|exp|&#x000B1;)</mi>", r'<mo lspace="0.15em" rspace="0.15em">\1</mo>', mathml
    )


def as_html(markdown: str) -> str:
    parser = MarkdownIt("commonmark").enable("table").use(dollarmath_plugin, renderer=_mathml)
    title = html.escape(markdown.partition("\n")[0].lstrip("# "))
    style = Path(__file__).with_name("print.css").read_text(encoding="utf-8")
    # On every page, so that loose sheets of two versions can be told apart.
    if version := re.search(r"Version \w+", markdown):
        style += f'@page {{ @bottom-left {{ content: "{version[0]}"; font-size: 9pt; }} }}\n'
    opening, *questions = re.split("(?=<h2>)", parser.render(markdown))
    sections = "".join(f"<section>\n{x}</section>\n" for x in questions)
    return (
        '<!doctype html>\n<html lang="en-GB">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{title}</title>\n<style>\n{style}</style>\n</head>\n"
        f"<body>\n{opening}{sections}</body>\n</html>\n"
    )
