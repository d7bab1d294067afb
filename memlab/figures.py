"""A figure as data: charts, each with two axes and a list of marks.

`plots/scripts/chart.js` draws a chart in a page, and `plots/drawing.py` draws it with matplotlib.
A colour is a name from `plots/style.py`, or "#rrggbb".
"""

from collections.abc import Sequence
from typing import Any, NamedTuple


class Axis(NamedTuple):
    """With no label it has no scale, as in a scene. An end that is left out follows the data."""

    label: str = ""
    low: float | None = None
    high: float | None = None
    names: Sequence[str] | None = None  # of the places 0, 1, 2 and so on
    whole: bool = False  # it counts something


class Chart(NamedTuple):
    marks: Sequence[Any]
    x: Axis
    y: Axis
    title: str = ""
    square: bool = False  # a unit is as long on both axes
    labelled: bool = True  # False where a neighbour names the same curves
    minor: bool = False  # a page draws it small, below the others


class Line(NamedTuple):
    x: Any
    y: Any  # numbers, or an `Interval` for a line with a band
    label: str = ""
    colour: str = "blue"
    look: str = "line"  # or "dots", "faint", "dashes", "dotted" or "dash-dots"


class Bars(NamedTuple):
    """Several share each place. They lie on their sides if the y axis has names."""

    places: Any
    heights: Any  # numbers, or an `Interval`
    label: str = ""
    colour: str | Sequence[str] = "blue"


class Dots(NamedTuple):
    points: Any  # [count, 2]
    colour: str | Sequence[str] = "ink"
    radius: float = 4  # in pixels
    rings: bool = False
    label: str = ""


class Path(NamedTuple):
    points: Any  # [count, 2]; a row of NaN lifts the pen
    colour: str = "ink"
    width: float = 2  # in pixels; at 0 it is filled
    opacity: float = 1


class Text(NamedTuple):
    x: float
    y: float
    words: str


class Cells(NamedTuple):
    """A grid, whose row r and column c is at x = c, y = r. Rows may differ in length."""

    fills: Any  # each a colour, None, or a number from -1 (red) to 1 (blue)
    letters: Sequence[str] = ()


class Picture(NamedTuple):
    """What someone's own matplotlib code drew. It fills its chart."""

    url: str


def counting(label: str, count: int) -> Axis:
    return Axis(label, 0.5, count + 0.5, whole=True)


def places(count: int, names: Sequence[str] | None = None, label: str = "") -> Axis:
    return Axis(label, -0.5, count - 0.5, names, whole=True)


def rows(count: int, names: Sequence[str] | None = None, label: str = "") -> Axis:
    """The first is at the top."""
    return Axis(label, count - 0.5, -0.5, names)


def box(x: float, y: float, width: float, height: float) -> list[tuple[float, float]]:
    return [(x, y), (x + width, y), (x + width, y + height), (x, y + height), (x, y)]
