"""What the book's chapters draw and print with. It is here so that a downloaded chapter runs."""

import inspect
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from itertools import cycle, pairwise
from typing import Any, NamedTuple

import numpy as np
from IPython.display import HTML, Markdown, display
from numpy.typing import ArrayLike

from memlab.book.in_browser import live, map_explorer, replay
from memlab.book.in_page import Series, explorer, game, lineage_stepper, tour_game, typical_seed
from memlab.book.predictions import predict, sketch
from memlab.intervals import Interval
from memlab.plots import page, style
from memlab.plots.animation import Recording
from memlab.plots.style import band, new_figure
from memlab.studies import Arm, Study

__all__ = [
    "Box",
    "Series",
    "animation",
    "band",
    "claim",
    "diagram",
    "explorer",
    "figure",
    "finals",
    "game",
    "lineage_stepper",
    "live",
    "map_explorer",
    "new_figure",
    "predict",
    "replay",
    "say",
    "sketch",
    "source",
    "study_figure",
    "table",
    "tour_game",
    "typical_seed",
]


def figure(drawn: Any, alt: str, caption: str) -> None:
    """`alt` says what is drawn, and `caption` says what to see in it."""
    captioned(page.picture(drawn, alt), caption)


def study_figure(study: Study, panels: int = 1) -> tuple[Any, list[Any]]:
    """An empty figure and its axes, above a note of how many seeds the study has."""
    drawn, axes = new_figure(panels)
    note = style.seeds_note(*sorted({len(arm.seeds) for arm in study.arms}))
    drawn.supxlabel(note.capitalize(), fontsize=9, color=style.GREY)
    return drawn, axes


def finals(ax: Any, x: Sequence[float], lines: Mapping[str, Sequence[Arm]]) -> None:
    """Final scores against one setting. Each labelled line has an arm for each of `x`."""
    for (label, arms), marker in zip(lines.items(), cycle(style.MARKERS)):
        mean, half_width = np.transpose([arm.final for arm in arms])
        ax.errorbar(x, mean, half_width, label=label, marker=marker, markersize=4, capsize=3)
    style.score_axis(ax, arms[0].settings.top_score, "Final score (correct symbols)")
    style.legend(ax)


def animation(recording: Recording, caption: str) -> None:
    captioned(recording._repr_html_(), caption)


def captioned(html: str, caption: str) -> None:
    display(HTML(f"<figure>{html}<figcaption><p>{escape(caption)}</p></figcaption></figure>"))


def table(
    headings: Sequence[str],
    rows: Iterable[Sequence[Any]],
    decimals: int = 2,
    interval_decimals: int = 1,
) -> None:
    def cell(value: Any) -> str:
        if isinstance(value, Interval):
            spread = (
                ""
                if np.isnan(value.half_width)
                else f" ±\N{NO-BREAK SPACE}{value.half_width:.{interval_decimals}f}"
            )
            return f"{value.mean:.{interval_decimals}f}{spread}"
        is_decimal = np.ndim(value) == 0 and np.asarray(value).dtype.kind == "f"
        return f"{value:.{decimals}f}" if is_decimal else escape(str(value))

    head = "".join(f"<th>{escape(heading)}</th>" for heading in headings)
    body = "".join(f"<tr>{''.join(f'<td>{cell(x)}</td>' for x in row)}</tr>" for row in rows)
    html = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    display(HTML(f'<div class="memlab-table" tabindex="0">{html}</div>'))


def say(text: str) -> None:
    """A sentence of Markdown with computed numbers in it."""
    display(Markdown(text))


def source(*definitions: Any, answers: str = "") -> None:
    """Show the library's own code. If it `answers` an exercise, such as "3.1", it is folded."""
    code = "\n\n".join(textwrap.dedent(inspect.getsource(one)) for one in definitions)
    file = definitions[0].__module__.replace(".", "/")
    shown = f"```python\n# {file}.py\n{code}```"
    if answers:
        warning = f"The library's code (it answers {answers}, so try the exercises first)"
        shown = f"<details><summary>{warning}</summary>\n\n{shown}\n\n</details>"
    display(Markdown(shown))


def claim(actual: ArrayLike, printed: str) -> None:
    """Fail unless `actual` rounds to the numbers in `printed`, such as "0.5 1.25"."""
    words = printed.split()
    decimals = (len(word.partition(".")[2]) for word in words)
    found = [f"{x:.{n}f}" for x, n in zip(np.ravel(actual), decimals, strict=True)]
    if list(map(float, found)) != list(map(float, words)):
        raise AssertionError(f"the text says {printed}, but the code gives {' '.join(found)}")


_COLUMN, _ROW, _WIDTH, _HEIGHT = 120, 68, 100, 40  # three columns fit a phone at full size
_FILLS = {"data": "none", "kept": "#56b4e955", "learned": "#e69f0055", "fixed": "#8883"}


class Box(NamedTuple):
    column: float
    row: float
    text: str  # one or two short lines
    kind: str = "data"  # or "kept" from step to step, "learned", or "fixed"
    columns: float = 1  # that it covers, from its own to the right

    @property
    def centre(self) -> np.ndarray:
        return np.array([(self.column + self.columns / 2) * _COLUMN, (self.row + 0.5) * _ROW])

    @property
    def size(self) -> np.ndarray:
        return np.array([_WIDTH + (self.columns - 1) * _COLUMN, _HEIGHT])


def diagram(boxes: Mapping[str, Box], paths: Iterable[str], alt: str, caption: str) -> None:
    """A path names boxes in order, as in "x cell h". One that starts with "~" is dashed."""
    parts = [_box(box) for box in boxes.values()]
    for path in paths:
        stops = [boxes[name] for name in path.removeprefix("~").split()]
        parts += [_arrow(*pair, path[0] == "~") for pair in pairwise(stops)]
    width, height = np.max([box.centre + box.size / 2 for box in boxes.values()], axis=0) + 12
    captioned(
        f'<svg role="img" aria-label="{escape(alt)}" viewBox="0 0 {width} {height}" '
        f'style="width: 100%; max-width: {1.2 * width}px" font-size="13" fill="currentColor">'
        f"{''.join(parts)}</svg>",
        caption,
    )


def _box(box: Box) -> str:
    (x, y), (width, height), lines = box.centre, box.size, box.text.splitlines()
    words = (
        f'<text x="{x}" y="{y + 12 + 15 * n - 7.5 * len(lines)}" text-anchor="middle">'
        f"{escape(line)}</text>"
        for n, line in enumerate(lines)
    )
    return (
        f'<rect x="{x - width / 2}" y="{y - height / 2}" width="{width}" height="{height}" '
        f'rx="{18 if box.kind in ("learned", "fixed") else 3}" fill="{_FILLS[box.kind]}" '
        f'stroke="currentColor" stroke-opacity="0.6"/>{"".join(words)}'
    )


def _arrow(start: Box, end: Box, dashed: bool) -> str:
    """To or from a wide box that covers the other, it goes straight up or down."""
    tail, tip = start.centre, end.centre
    narrow, wide = sorted((start, end), key=lambda box: box.columns)
    if wide.column <= narrow.column <= wide.column + wide.columns - narrow.columns:
        tail[0] = tip[0] = narrow.centre[0]
    way = tip - tail
    tail = tail + way / np.abs(2 * way / (start.size + 4)).max()
    tip = tip - way / np.abs(2 * way / (end.size + 4)).max()
    along = way / np.hypot(*way)
    across = along[::-1] * (4, -4)

    def points(*places: np.ndarray) -> str:
        return " ".join(f"{x:.1f},{y:.1f}" for x, y in places)

    base = tip - 8 * along
    return (
        f'<polyline points="{points(tail, base)}" stroke="currentColor" stroke-width="1.4" '
        f'stroke-dasharray="{"3 3" if dashed else "none"}"/>'
        f'<polygon points="{points(tip, base + across, base - across)}"/>'
    )
