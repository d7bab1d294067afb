"""The figure of one run of in-context accumulation, and its charts."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from memlab.accumulation.baselines import ideal_scores
from memlab.experiments.in_context import (
    Family,
    InContext,
    InContextResult,
    best_training_oracle_score,
)
from memlab.figures import Axis, Chart, Dots, Line, Path, counting
from memlab.intervals import mean_interval
from memlab.plots import charts, style


def figure(result: InContextResult) -> tuple[list[Chart], str]:
    s, references = result.settings, result.references
    y = charts.score_axis(s.top_score)
    last = charts.generations([result.score_by_generation], "Generations", s.generations)
    last += exact_baselines(s, every=s.trials) + charts.references(references, s.generations)
    others = exact_baselines(s) + charts.references(references, s.generations * s.trials, s.trials)
    drawn = [
        charts.training_of(result, title="Training, beside oracles"),
        Chart(
            last,
            counting("Generation", s.generations),
            y,
            "Each generation's last trial, played alone",
        ),
        every_trial([result.score_by_trial], y, *others)._replace(title="Every trial"),
    ]
    worlds = "sequences" if s.on_the_sequence else "worlds"
    return drawn + ([family_tree(result.family, y)] if s.elders else []), (
        f"In-context accumulation: memory {s.training.memory}, visibility {s.visibility:.2g}, "
        f"oracle probability {s.oracle_prob:.2g} (seed {s.seed} only; {s.sequences} {worlds})"
    )


def every_trial(by_seed: ArrayLike, y: Axis, *others: Any) -> Chart:
    """`[seeds, generations, trials]` on one axis of trials. Each segment is a new life."""
    by_seed = np.asarray(by_seed)
    _, count, trials = by_seed.shape
    lives = [
        Line(
            n * trials + np.arange(1, trials + 1), mean_interval(by_seed[:, n]), "", colour, "dots"
        )
        for n, colour in enumerate(style.ordered_colours(count))
    ]
    lives[0] = lives[0]._replace(label="Generations, dark to light")
    x = counting("Trial, counted through the generations", count * trials)
    return Chart([*lives, *others], x, y)


def family_tree(family: Family, y: Axis) -> Chart:
    """A dot for each member, and a line from each elder to everyone who watched it."""
    points = np.stack([family.places, family.scores], axis=-1)
    born = [members[~np.isnan(members[:, 1])] for members in points]
    marks: list[Any] = []
    for generation, colour in enumerate(style.ordered_colours(len(points))):
        marks.append(Dots(born[generation], colour, 2))
        if generation + 1 < len(points):
            elders = points[generation, np.unique(family.elders[generation]).astype(int)]
            lines = [
                (one, pupil, (np.nan, np.nan)) for one in elders for pupil in born[generation + 1]
            ]
            width = float(np.clip(2 / len(lines) ** 0.5, 0.05, 1))
            marks += [Path(np.concatenate(lines), colour, width, 0.7), Dots(elders, "red", 5, True)]
    return Chart(marks, counting("Generation", len(points)), y, "One lineage: elders are ringed")


def exact_baselines(s: InContext, every: int = 1) -> list[Line]:
    """The ideal learner after `every` trials, twice that and so on; and the best oracle."""
    if not s.has_exact_baselines:
        return []
    ideal = ideal_scores(s.symbols, s.length, s.generations * s.trials)[every - 1 :: every]
    oracle = [best_training_oracle_score(s)] * 2
    return [
        charts.by_count([ideal], "Ideal learner, one long life", "ink", "dotted"),
        Line([0.5, len(ideal) + 0.5], oracle, "Best oracle alone", "grey", "dashes"),
    ]


PANELS = {
    "trials": lambda arm: every_trial(
        arm.by_seed["score_by_trial"],
        charts.score_axis(arm.settings.top_score),
        *exact_baselines(arm.settings),
    ),
    "family": lambda arm: family_tree(Family.of(arm), charts.score_axis(arm.settings.top_score)),
}
