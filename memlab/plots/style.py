"""What every figure shares: its canvas, its colours, and how a band over seeds is drawn."""

import io
from itertools import groupby
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator
from numpy.typing import ArrayLike

from memlab.intervals import mean_interval

# Okabe and Ito's colours, which stay apart for colour-blind readers.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PINK, SKY, GREY, INK = "#CC79A7", "#56B4E9", "#767676", "#222222"
COLOURS = (BLUE, ORANGE, GREEN, RED, PINK, SKY, INK)
MARKERS = "osD^vP"
SCORE = "Score (correct symbols)"
# What a chart's data may call a colour. The last three are pale, to stand behind letters.
NAMED = dict(
    blue=BLUE, orange=ORANGE, green=GREEN, red=RED, pink=PINK, sky=SKY, grey=GREY, ink=INK,
    purple="#9470d8", pale_blue="#cfe8f7", pale_orange="#f8dcb4", pale_green="#bfe6d6",
)  # fmt: skip


class ShownFigure(Figure):
    """A figure that a notebook shows by itself, with no pyplot to keep it alive."""

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        super().savefig(buffer, format="png")
        return buffer.getvalue()

    def savefig(self, fname: Any, **options: Any) -> None:
        """PDF and PostScript get real fonts, which journals ask for, and not Type 3."""
        # A file of many pages writes its fonts as it closes, by the settings in force then.
        fonts = {} if hasattr(fname, "savefig") else {"pdf.fonttype": 42, "ps.fonttype": 42}
        with matplotlib.rc_context(fonts):
            super().savefig(fname, **options)


def new_figure(
    columns: int = 1, rows: int = 1, panel: tuple[float, float] = (4.8, 3.7), **sharing: Any
) -> tuple[ShownFigure, list[Axes]]:
    figure = ShownFigure((panel[0] * columns, panel[1] * rows), dpi=110, layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)
    for ax in axes:
        ax.spines[["top", "right"]].set_visible(False)
        ax.grid(alpha=0.25, linewidth=0.6)
        ax.set_axisbelow(True)
        ax.set_prop_cycle(color=COLOURS)
    return figure, axes


def ordered_colours(count: int) -> list[str]:
    """Dark to light: generations always use this scale, and so do other ordered things."""
    return list(map(to_hex, matplotlib.colormaps["viridis"](np.linspace(0.2, 0.85, count))))


def band(ax: Axes, x: ArrayLike, by_seed: ArrayLike, **style: Any) -> Line2D:
    """Draw the mean of `[seeds, points]`, and its 95% interval if there are several seeds."""
    interval = mean_interval(by_seed)
    [line] = ax.plot(x, interval.mean, **style)
    if np.shape(by_seed)[0] > 1:
        ax.fill_between(x, interval.low, interval.high, color=line.get_color(), alpha=0.18, lw=0)
    return line


def setting_in_words(
    name: str, value: Any, digits: int = 3, short_names: dict[str, str] | None = None
) -> str:
    if name in ("env_params", "task_params") and isinstance(value, tuple):
        return ", ".join(setting_in_words(*pair, digits, short_names) for pair in value)  # type: ignore[call-arg]
    if name == "population_by_generation" and value:
        return "population " + " then ".join(str(size) for size, _ in groupby(value))
    return (
        f"{(short_names or {}).get(name, name.replace('_', ' '))} {value_in_words(value, digits)}"
    )


def value_in_words(value: Any, digits: int = 3) -> str:
    """A setting's value for a reader, and not as Python writes it."""
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, tuple | None):
        return " and ".join(value_in_words(x, digits) for x in value or ()) or "none"
    return f"{value:.{digits}g}" if isinstance(value, float) else str(value)


def as_plain(text: str) -> str:
    """A user's words, which matplotlib would take for mathematics, or leave out of a legend."""
    return text.replace("$", r"\$").replace("_", " ", text.startswith("_"))


def seeds_note(*counts: int) -> str:
    if counts == (1,):
        return "one seed"
    return f"means of {' or '.join(map(str, counts))} seeds, with 95% intervals"


def counting_axis(ax: Axes, label: str, count: int) -> None:
    ax.set(xlabel=label, xlim=(0.5, count + 0.5))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def steps_axis(ax: Axes, total: float) -> None:
    ax.set(xlabel="Environment steps", xlim=(0, total))
    ax.xaxis.set_major_locator(MaxNLocator(5))
    ax.xaxis.set_major_formatter(EngFormatter(sep=""))


def score_axis(ax: Axes, top: int | None, label: str = SCORE) -> None:
    """`top` is a sequence's length, or None for a task whose best score is not known."""
    if top is None:
        ax.set_ylabel("Score")
    else:
        ax.set(ylabel=label, ylim=(0, top * 1.04))


def legend(ax: Axes, **options: Any) -> None:
    ax.legend(**{"fontsize": 8.5, "framealpha": 0.85, "edgecolor": "none"} | options)
