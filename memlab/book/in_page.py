"""Figures that work in a built page, with no kernel. Python computes; the scripts only draw."""

from collections.abc import Callable, Sequence
from html import escape
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
from IPython.display import HTML, display

from memlab import InContext
from memlab.envs import tour
from memlab.envs.tour import Tour
from memlab.experiments.in_context import InContextResult
from memlab.experiments.in_context.boards import deal, steps_of
from memlab.experiments.in_context.plots import family_tree
from memlab.experiments.in_context.record import record_lineage
from memlab.figures import Axis, Bars, Chart, Line, places
from memlab.intervals import Interval
from memlab.plots.in_page import embedded
from memlab.plots.style import value_in_words

COLOURS = "blue", "orange", "green", "red", "pink", "sky"  # in the same order as in a picture


class Series(NamedTuple):
    name: str
    y: Any  # numbers, or an Interval for a line with a band
    look: str = "line"  # or "dots", "dashes" or "bars"; or "family", for a Family in a chart below


def explorer(
    sliders: dict[str, tuple[Sequence[Any], Any]],
    frame: Callable[..., tuple[list[Series], str]],
    x: Sequence[Any],
    axes: tuple[str, str],
    caption: str,
) -> None:
    """A chart with sliders. Each slider has its values and the one to start at. `frame` is called
    here with every combination of values, and returns the series to draw and a sentence.
    `x` holds numbers, or the names of categories."""

    frames = [frame(*values) for values in product(*(values for values, _ in sliders.values()))]
    named = isinstance(x[0], str)
    at = range(len(x)) if named else x
    across = (
        places(len(x), x, axes[0]) if named else Axis(axes[0], whole=all(n % 1 == 0 for n in x))
    )
    # One scale for all frames, so that what moves is the data.
    heights = np.hstack([0, *(_extent(one) for series, _ in frames for one in series)])
    low, high = np.nanmin(heights), np.nanmax(heights)
    up = Axis(axes[1], low and low - 0.03 * (high - low), high + 0.03 * (high - low))

    def mark(one: Series, colour: str) -> Any:
        if one.look == "bars":
            return Bars(at, one.y, one.name, colour)
        return Line(at, one.y, one.name, "ink" if one.look == "dashes" else colour, one.look)

    def charts(series: list[Series]) -> list[Chart]:
        curves = [one for one in series if one.look != "family"]
        trees = [family_tree(x.y, up)._replace(title=x.name) for x in series if x.look == "family"]
        return [Chart(list(map(mark, curves, COLOURS)), across, up), *trees]

    data = {
        "sliders": [
            {
                "label": label,
                "values": list(map(value_in_words, values)),
                "start": list(values).index(start),
            }
            for label, (values, start) in sliders.items()
        ],
        "frames": [(charts(series), words) for series, words in frames],
    }
    embed("explorer.js", data, caption)


def _extent(series: Series) -> Any:
    y = series.y.scores if series.look == "family" else series.y
    return np.ravel([y.low, y.mean, y.high] if isinstance(y, Interval) else y)


def game(caption: str, games: int = 20) -> None:
    """The memory sequence, to play by hand. `PlayLab` is this with a kernel behind it."""
    embed("game.js", deal(InContext().oracle_prob, 0, games), caption)


def tour_game(caption: str, cities: int = 7, maps: int = 12) -> None:
    """Tours to try by hand, each with its exact references. They are the maps, of many, whose
    cities are furthest apart, so that none covers another."""
    worlds = jax.vmap(Tour(cities).draw_world)(jax.random.split(jax.random.key(0), 20 * maps))
    gaps = (jax.vmap(tour.distances)(worlds) + np.eye(cities)).min(axis=(1, 2))

    def one_map(world: jax.Array) -> tuple[jax.Array, ...]:
        orders = tour.nearest_neighbour(world), tour.shortest(world)
        return world, *(tour.path_length(world, order) for order in orders)

    dealt = jax.jit(jax.vmap(one_map))(worlds[np.argsort(-gaps)[:maps]])
    rows = zip(*(part.tolist() for part in dealt), strict=True)
    names = "cities", "nearest", "shortest"
    embed("tour.js", {"maps": [dict(zip(names, row, strict=True)) for row in rows]}, caption)


def typical_seed(result: InContextResult, among: int = 16) -> int:
    """The seed whose lineage gains most like the mean of the first few.

    Gains are the best member's, who is the one shown. Scores would mostly say how easy a world is.
    """
    records = (record_lineage(result, seed) for seed in range(among))
    scores = np.array([x.right[:, :, -1].sum(axis=-1).max(axis=-1) for x in records])
    gains = scores - scores[:, :1]
    return int(np.square(gains - gains.mean(axis=0)).sum(axis=1).argmin())


def lineage_stepper(result: InContextResult, caption: str, seed: int = 0) -> None:
    """Every step of each generation's best member. `LineageLab` is this with a kernel behind it."""
    steps = steps_of(record_lineage(result, seed))
    embed("lineage.js", steps | {"whose": "This agent was trained by JAX."}, caption)


def embed(script: str | Path, data: dict[str, Any], caption: str) -> None:
    words = f"<figcaption><p>{escape(caption)}</p></figcaption>"
    display(HTML(f'<figure class="memlab-in-page">{embedded(script, data)}{words}</figure>'))
