"""A figure for a web page: laid out once for a wide screen, and again for a phone."""

import base64
import io
from copy import deepcopy
from html import escape
from textwrap import fill
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import LogFormatter
from PIL import Image

_WIDE, _NARROW = 7.0, 3.4  # inches, which a page shows at 100 pixels each
_SMALL_TEXT, _LARGE_TEXT, _LETTERS_AN_INCH = 8.5, 10.5, 12


def picture(figure: Figure, alt: str) -> str:
    """HTML in which the browser chooses. The figure itself is left as it was."""
    wide = _image(_laid_out(figure, _WIDE), "src")
    narrow = _image(_laid_out(figure, _NARROW), "srcset")
    return (
        f'<picture><source media="(max-width: 600px)" {narrow}>'
        f'<img alt="{escape(alt)}" style="max-width: 100%; height: auto" {wide}></picture>'
    )


def smallest_text(figure: Figure, inches: float) -> str:
    """An attribute with its size, as a share of the width, since a browser cannot measure it."""
    texts = (x for x in figure.findobj(Text) if x.get_visible() and x.get_text())
    points = min((float(x.get_fontsize()) for x in texts), default=_LARGE_TEXT)
    return f'data-smallest-text="{points / 72 / inches:.4f}"'


def _image(figure: Figure, attribute: str) -> str:
    # The tight box grows to hold anything that would have been cut off.
    figure.savefig(png := io.BytesIO(), format="png", dpi=150, bbox_inches="tight", pad_inches=0.04)
    width, height = (pixels / 150 for pixels in Image.open(png).size)
    return (
        f'width="{100 * width:.0f}" height="{100 * height:.0f}" {smallest_text(figure, width)} '
        f'{attribute}="data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"'
    )


def _laid_out(original: Figure, widest: float) -> Figure:
    figure = deepcopy(original)
    panels = [ax for ax in figure.axes if ax.get_subplotspec()]
    old_rows, old_columns = panels[0].get_gridspec().get_geometry() if panels else (0, 0)
    if not 0 < len(panels) <= old_rows * old_columns:  # placed by hand, or with twin axes
        return figure
    columns = min(old_columns, int(widest // _NARROW))
    rows = -(-len(panels) // columns)
    old_width, old_height = figure.get_size_inches() / (old_columns, old_rows)
    width = min(old_width, widest / columns) if columns == 1 else widest / columns
    height = max(old_height * min(width / old_width, 1) ** 0.5, min(old_height, 2.6))
    figure.set_size_inches(columns * width, rows * height)
    figure.set_layout_engine("constrained", hspace=0.05)
    if columns < old_columns:
        grid = figure.add_gridspec(rows, columns)
        for index, ax in enumerate(panels):
            ax.set_subplotspec(grid[index])
            ax.tick_params(labelleft=True)

    for ax in figure.axes:
        ax.tick_params(labelsize=_SMALL_TEXT)
        for axis in (ax.xaxis, ax.yaxis):
            if isinstance(axis.get_major_formatter(), LogFormatter):  # an exponent is too small
                axis.set_major_formatter("{x:,.10g}")
    for text in figure.findobj(Text):
        text.set_fontsize(min(max(float(text.get_fontsize()), _SMALL_TEXT), _LARGE_TEXT))
    for text in figure.texts:
        letters = 10 if text.get_fontsize() == _LARGE_TEXT else _LETTERS_AN_INCH
        text.set_text(fill(text.get_text(), int(letters * columns * width)))
    for ax in panels:
        _wrap_labels(ax, int(_LETTERS_AN_INCH * (width - 0.6)))
    legend_lines = [_legend_below(ax, width) for ax in panels if _is_crowded(ax, width)]
    extra = 0.19 * (sum(legend_lines) if columns == 1 else rows * max(legend_lines, default=0))
    figure.set_figheight(rows * height + extra + 0.19 * _one_legend_below(figure, columns * width))
    return figure


def _wrap_labels(ax: Axes, letters: int) -> None:
    for side in ("left", "center"):
        if title := ax.get_title(side):
            ax.set_title(fill(title, letters), loc=side, fontsize=10)
    ax.xaxis.label.set_text(fill(ax.get_xlabel(), letters + 6))


def _is_crowded(ax: Axes, inches: float) -> bool:
    """Whether a legend inside would hide the data."""
    return (legend := ax.get_legend()) is not None and (inches < 4.5 or len(legend.texts) > 4)


def _legend_below(ax: Axes, inches: float) -> int:
    """Returns the lines of text that it takes."""
    handles, labels, columns = _entries([ax.get_legend()], inches)
    drawn, names = ax.get_legend_handles_labels()
    if len(names) == len(labels):  # a legend's own handles have lost their error bars
        handles = drawn
    labels_box = ax.xaxis.get_tightbbox()
    below_axis = (ax.bbox.y0 - labels_box.y0) / ax.figure.dpi * 72 if labels_box else 0
    place = {"bbox_to_anchor": (0.45, 0), "borderaxespad": below_axis / _SMALL_TEXT + 0.3}
    ax.legend(handles, labels, loc="upper center", **place, **_look(columns))
    return _lines(labels, columns)


def _one_legend_below(figure: Figure, inches: float) -> int:
    if not figure.legends:
        return 0
    handles, labels, columns = _entries(figure.legends, inches)
    figure.legends.clear()
    figure.legend(handles, labels, loc="outside lower center", **_look(columns))
    return _lines(labels, columns)


def _entries(legends: list[Any], inches: float) -> tuple[list[Any], list[str], int]:
    """Their handles and labels, and how many columns of them fit."""
    labels = [fill(text.get_text(), 38) for legend in legends for text in legend.texts]
    columns = max(int(14 * inches // (max(map(len, labels), default=0) + 6)), 1)
    return [handle for legend in legends for handle in legend.legend_handles], labels, columns


def _look(columns: int) -> dict[str, Any]:
    return {"ncols": columns, "fontsize": _SMALL_TEXT, "frameon": False, "columnspacing": 1}


def _lines(labels: list[str], columns: int) -> int:
    return -(-sum(label.count("\n") + 1 for label in labels) // columns)
