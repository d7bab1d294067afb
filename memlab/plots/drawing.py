"""Draw the charts of `memlab.figures` with matplotlib."""

from collections.abc import Sequence
from typing import Any
from urllib.request import urlopen

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.ticker import EngFormatter, MaxNLocator
from PIL import Image

from memlab.figures import Axis, Bars, Cells, Chart, Dots, Line, Path, Picture, Text
from memlab.intervals import Interval
from memlab.plots import style
from memlab.plots.style import ShownFigure

_POINTS_A_PIXEL = 0.75
_LOOKS: dict[str, dict[str, Any]] = {
    "line": {},
    "dots": {"marker": "o", "markersize": 3.5},
    "faint": {"alpha": 0.5, "linewidth": 1.2},
    "dashes": {"linestyle": "--", "linewidth": 1.2},
    "dotted": {"linestyle": ":", "linewidth": 1.2},
    "dash-dots": {"linestyle": "-.", "linewidth": 1.2},
}


def figure(charts: Sequence[Chart], title: str) -> ShownFigure:
    columns = 2 if len(charts) == 4 else min(len(charts), 3)
    drawn, axes = style.new_figure(columns, -(-len(charts) // columns), (4.4, 3.5))
    for ax, chart in zip(axes, charts, strict=False):
        draw(ax, chart)
    drawn.suptitle(title, parse_math=False, wrap=True)
    return drawn


def draw(ax: Axes, chart: Chart) -> None:
    for mark in chart.marks:
        _mark(ax, mark, chart)
    _axis(ax.xaxis, chart.x)
    _axis(ax.yaxis, chart.y)
    ax.set(xlim=chart.x[1:3], ylim=chart.y[1:3], aspect="equal" if chart.square else "auto")
    ax.set_title(chart.title)
    if not (chart.x.label or chart.y.label):
        ax.spines[:].set_visible(False)
    if chart.labelled and ax.get_legend_handles_labels()[0]:
        style.legend(ax)


def _axis(drawn: Any, axis: Axis) -> None:
    drawn.set_label_text(axis.label)
    if axis.names or not axis.label:
        drawn.set_ticks(range(len(axis.names or ())), axis.names or ())
        drawn.set_tick_params(length=0, gridOn=False)
    elif axis.whole:
        drawn.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    elif (axis.high or 0) > 1000:
        drawn.set_major_locator(MaxNLocator(5))
        drawn.set_major_formatter(EngFormatter(sep=""))


def _mark(ax: Axes, mark: Any, chart: Chart) -> None:
    colour = _colour(getattr(mark, "colour", None))
    look = {"color": colour, "label": style.as_plain(getattr(mark, "label", ""))}
    match mark:
        case Line(x, y):
            mean, half_width = _interval(y)
            ax.plot(x, mean, **look, **_LOOKS[mark.look if len(x) > 1 else "dots"])
            if half_width is not None:
                ax.fill_between(x, y.low, y.high, color=colour, alpha=0.18, linewidth=0)
        case Bars(places, heights):
            group = [one for one in chart.marks if isinstance(one, Bars)]
            width = 0.8 / len(group)
            places = np.add(places, width * ([x is mark for x in group].index(True) + 0.5) - 0.4)
            mean, spread = _interval(heights)
            if chart.y.names:
                drawn = ax.barh(places, mean, width, xerr=spread, capsize=2, **look)
                ax.bar_label(drawn, fmt="%.1f", padding=3, fontsize=9)
            else:
                ax.bar(places, mean, 0.92 * width, yerr=spread, capsize=2, **look)
        case Dots(points, _, radius, rings):
            look |= {"facecolors": "none"} if rings else {}
            size = (2 * radius * _POINTS_A_PIXEL) ** 2
            ax.scatter(*np.transpose(points), size, zorder=3, **look)
        case Path(points, _, 0, opacity):
            ax.fill(*np.transpose(points), color=colour, alpha=opacity, linewidth=0)
        case Path(points, _, width, opacity):
            ax.plot(*np.transpose(points), color=colour, alpha=opacity, lw=width * _POINTS_A_PIXEL)
        case Text(x, y, words):
            ax.text(x, y, words, ha="center", va="center")
        case Cells(fills, letters):
            pixels = np.zeros((len(fills), max(map(len, fills)), 4))
            for row, own in zip(pixels, fills, strict=True):
                row[: len(own)] = [to_rgba(_colour(fill)) for fill in own] or 0
            ax.imshow(pixels, interpolation="nearest")
            for y, own in enumerate(letters):
                for x, letter in enumerate(own):
                    ax.text(x, y, letter, ha="center", va="center")
        case Picture(url):
            extent = (*chart.x[1:3], *chart.y[1:3])
            ax.imshow(Image.open(urlopen(url)), extent=extent)


def _interval(values: Any) -> tuple[Any, Any]:
    """The mean, and the half width if there is one."""
    if not isinstance(values, Interval):
        return values, None
    return values.mean, None if np.isnan(values.half_width).all() else values.half_width


def _colour(colour: Any) -> Any:
    if colour is None or isinstance(colour, str):
        return style.NAMED.get(colour, colour) if colour else "none"
    return list(map(_colour, colour)) if np.ndim(colour) else colormaps["RdBu"](0.5 + colour / 2)
