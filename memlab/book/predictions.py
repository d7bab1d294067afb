"""Ask the reader for a guess. What follows on the page waits until they have made it."""

from collections.abc import Mapping, Sequence
from html import escape
from itertools import cycle
from typing import Any

import numpy as np
from IPython.display import HTML, display

from memlab.figures import Axis, Chart, Line
from memlab.intervals import mean_interval
from memlab.plots.in_page import BOOK_SCRIPTS, embedded, source
from memlab.settings.allowed import Whole


def predict(question: str, choices: Sequence[str], answer: int | None = None) -> None:
    """`answer` counts from 1. Without one, the reader's own run is the result."""
    if answer is not None:
        Whole(1, len(choices)).check("answer", answer)
    items = "".join(f"<li>{escape(choice)}</li>" for choice in choices)
    _ask("choice.js", {"answer": answer}, question, f"<ol>{items}</ol>")


def sketch(
    question: str,
    x: Sequence[float],
    result: Any,
    axes: tuple[str, str],
    limits: tuple[float, float],
    given: Mapping[str, Any] | None = None,
) -> None:
    """`result` is `[seeds, len(x)]`, or one curve. The y axis runs between `limits`, which should
    not hint at it. The `given` curves are shown from the start."""
    curves = np.atleast_2d(result)
    if len(curves) > 1:
        found = Line(x, mean_interval(curves), f"The result: {len(curves)} seeds, 95% band")
    else:
        found = Line(x, curves[0], "The result")
    looks = zip((given or {}).items(), cycle(("dotted", "dashes")))
    lines = [Line(x, y, name, "ink", look) for (name, y), look in looks]
    across = Axis(axes[0], whole=all(n % 1 == 0 for n in x))
    _ask("sketch.js", {"chart": Chart([*lines, found], across, Axis(axes[1], *limits))}, question)


def _ask(script: str, data: dict[str, Any], question: str, more: str = "") -> None:
    words = f"<p><b>Predict.</b> {escape(question)}</p>{more}"
    style = f"<style>{source(BOOK_SCRIPTS / 'predict.css')}</style>"
    display(HTML(style + embedded(BOOK_SCRIPTS / script, data, words)))
