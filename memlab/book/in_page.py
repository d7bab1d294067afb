"""Figures that work in a built page, with no kernel. Python computes; the scripts only draw."""

import json
from collections.abc import Callable, Sequence
from html import escape
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

import jax
import numpy as np
from IPython.display import HTML, display
from numpy.typing import ArrayLike

from memlab import InContext, studies
from memlab.accumulation.baselines import ideal_scores
from memlab.envs import InContextSequence, tour
from memlab.envs.observation import Observation
from memlab.envs.tour import Tour
from memlab.experiments.in_context import InContextResult
from memlab.experiments.in_context.record import record_lineage, step_in_words
from memlab.intervals import Interval, in_words, mean_interval

_SCRIPTS = Path(__file__).parent / "scripts"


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

    def pack(series: Series) -> dict[str, Any]:
        y = series.y
        values = (
            {"x": y.places, "y": y.scores, "elders": y.elders}
            if series.look == "family"
            else {"y": y.mean, "low": y.low, "high": y.high}
            if isinstance(y, Interval)
            else {"y": y}
        )
        return {"name": series.name, "look": series.look} | {
            k: _short(v) for k, v in values.items()
        }

    frames = [frame(*values) for values in product(*(values for values, _ in sliders.values()))]
    named = isinstance(x[0], str)
    data = {
        "sliders": [
            {
                "label": label,
                "values": [f"{x:.3g}" if isinstance(x, float) else str(x) for x in values],
                "start": list(values).index(start),
            }
            for label, (values, start) in sliders.items()
        ],
        "frames": [{"series": list(map(pack, series)), "words": words} for series, words in frames],
        "x": _short(range(len(x)) if named else x),
        "names": list(x) if named else None,
        "axes": axes,
    }
    _embed("explorer", data, caption)


def game(caption: str, games: int = 20) -> None:
    """The memory sequence, to play by hand. The real environment dealt the sequences and advice."""
    env = InContextSequence()

    def deal(key: jax.Array) -> tuple[jax.Array, jax.Array]:
        # Advice does not depend on the player, so a flawless episode reveals all of it.
        def step(now: Any, key: jax.Array) -> tuple[Any, jax.Array]:
            seen, state = now
            return env.step_env(key, state, state.sequence[state.position], params)[:2], seen

        params, keys = env.default_params, jax.random.split(key, 1 + env.trials * env.length)
        start = env.reset_env(keys[0], params)
        return start[1].sequence, jax.lax.scan(step, start, keys[1:])[1]

    sequences, seen = jax.jit(jax.vmap(deal))(jax.random.split(jax.random.key(0), games))
    advice = np.asarray(Observation.from_vector(seen, env.symbols).advice)
    guesses = advice[..., :-1].reshape(games, -1, env.advisers, env.symbols).argmax(axis=-1)
    guesses = np.where(advice[..., -1:] > 0, guesses, -1).reshape(games, env.trials, env.length, -1)
    ideal = _short(ideal_scores(env.symbols, env.length, env.trials))
    _embed(
        "game",
        {"sequences": sequences.tolist(), "advice": guesses.tolist(), "ideal": ideal},
        caption,
    )


def tour_game(caption: str, cities: int = 7, maps: int = 12) -> None:
    """Tours to try by hand, each with its exact references."""
    task = Tour(cities)

    def deal(key: jax.Array) -> tuple[jax.Array, ...]:
        world = task.draw_world(key)
        orders = tour.nearest_neighbour(world), tour.shortest(world)
        return world, *(tour.path_length(world, order) for order in orders)

    dealt = jax.jit(jax.vmap(deal))(jax.random.split(jax.random.key(0), maps))
    rows = zip(*(part.tolist() for part in dealt), strict=True)
    names = "cities", "nearest", "shortest"
    _embed("tour", {"maps": [dict(zip(names, row, strict=True)) for row in rows]}, caption)


def typical_seed(result: InContextResult, among: int = 16) -> int:
    """The seed whose lineage gains most like the mean of the first few.

    Gains are the best member's, who is the one shown. Scores would mostly say how easy a world is.
    """
    records = (record_lineage(result, seed) for seed in range(among))
    scores = np.array([x.right[:, :, -1].sum(axis=-1).max(axis=-1) for x in records])
    gains = scores - scores[:, :1]
    return int(np.square(gains - gains.mean(axis=0)).sum(axis=1).argmin())


def lineage_stepper(result: InContextResult, caption: str, seed: int = 0) -> None:
    """Every step of each generation's best member, on one sequence."""
    record = record_lineage(result, seed)

    def trial(*at: int) -> list[dict[str, Any]]:
        steps: list[Any] = [(*at, position) for position in range(record.playing[at].sum())]
        return [
            {
                "advice": record.advice[step].tolist(),
                "action": int(record.action[step]),
                "words": step_in_words(record, step),
            }
            for step in steps
        ]

    lives = [
        [trial(generation, best, index) for index in range(result.settings.trials)]
        for generation, best in enumerate(record.best_first[:, 0])
    ]
    data = {"sequence": record.sequence.tolist(), "found": record.found_in.tolist(), "lives": lives}
    _embed("lineage", data, caption)


def _short(values: ArrayLike) -> list[float]:
    return np.asarray(values, float).round(3).tolist()


def _embed(script: str, data: dict[str, Any], caption: str) -> None:
    def read(name: str) -> str:
        return (_SCRIPTS / name).read_text(encoding="utf-8")

    name = f"memlab-{uuid4().hex}"
    text = json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", r"\u003c")
    display(
        HTML(
            f'<style>{read("figures.css")}</style><figure class="memlab-in-page">'
            f'<div id="{name}">This figure needs JavaScript. In Jupyter, run its cell.</div>'
            f"<figcaption><p>{escape(caption)}</p></figcaption></figure>"
            f'<script type="module">{read("elements.js")}{read(f"{script}.js")}'
            f'show(document.getElementById("{name}"), {text});</script>'
        )
    )


def map_explorer() -> None:
    """The map study behind two sliders. The book's opening page and chapter 8 both show it."""
    study, default = studies.load("map"), InContext()
    one_life = ideal_scores(default.symbols, default.length, default.trials)[-1]

    def frame(visibility: float, oracle_prob: float) -> tuple[list[Series], str]:
        scores = study[InContext(visibility=visibility, oracle_prob=oracle_prob)].scores
        series = [
            Series("Generations", mean_interval(scores), "dots"),
            Series(
                "The best that one life of four trials can do alone",
                [one_life] * len(scores.T),
                "dashes",
            ),
        ]
        return series, f"Stored result. The last generation scores {in_words(scores[:, -1])}."

    explorer(
        {
            "Visibility": (sorted({x.settings.visibility for x in study.arms}), default.visibility),
            "Oracle probability": (
                sorted({x.settings.oracle_prob for x in study.arms}),
                default.oracle_prob,
            ),
        },
        frame,
        x=range(1, default.generations + 1),
        axes=("Generation", "Score (correct symbols)"),
        caption="Generations climb when their training teachers were visible and useful, but "
        "copying them was not enough. These are stored runs, not live ones: each curve is a mean "
        "over 10 training seeds, with its 95% interval.",
    )
