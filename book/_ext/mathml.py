"""Turn equations into MathML while the book is built, so that a page needs no script for them."""

import re
from typing import Any

from docutils import nodes
from latex2mathml.converter import convert


def _as_mathml(node: nodes.Element, display: str) -> str:
    """Repair what would look wrong: a tilde, a tiny prime, and names with no space round them."""
    mathml = convert(node.astext(), display=display).replace("<mi>&#x0007E;</mi>", "<mo>∼</mo>")
    mathml = re.sub("<msup>(<mi>[^<]+</mi><mi>&#x02032;</mi>)</msup>", r"<mrow>\1</mrow>", mathml)
    spaced = r'<mo lspace="0.15em" rspace="0.15em">\1</mo>'
    return re.sub("<mi>(log|exp|&#x000B1;)</mi>", spaced, mathml)


def _inline(translator: Any, node: nodes.Element) -> None:
    translator.body.append(_as_mathml(node, "inline"))
    raise nodes.SkipNode


def _block(translator: Any, node: nodes.Element) -> None:
    translator.body.append(f'<div class="equation">{_as_mathml(node, "block")}</div>')
    raise nodes.SkipNode


def setup(app: Any) -> dict[str, bool]:
    app.add_html_math_renderer("mathml", (_inline, None), (_block, None))
    return {"parallel_read_safe": True}
