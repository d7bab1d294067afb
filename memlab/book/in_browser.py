"""Figures that train in the page, or replay what is too slow for that. Their code is the book's,
in `book/live`; this gives it memlab's settings, and JAX's results."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from flax.traverse_util import flatten_dict

from memlab import InContext, envs, studies
from memlab.accumulation.baselines import ideal_scores
from memlab.book.in_page import COLOURS, embed
from memlab.errors import SettingsError
from memlab.figures import Axis, Chart, Line, counting
from memlab.intervals import mean_interval
from memlab.plots import charts
from memlab.plots.in_page import BOOK_SCRIPTS, source
from memlab.plots.style import ordered_colours
from memlab.settings.allowed import OneOf
from memlab.studies import Arm

_SHARES = [n / 100 for n in range(101)]
SLIDERS: dict[str, tuple[str, Sequence[Any]]] = {
    "visibility": ("Visibility", _SHARES),
    "oracle_prob": (
        "Oracle probability",
        [{0.17: 1 / 6, 0.33: 1 / 3, 0.67: 2 / 3}.get(x, x) for x in _SHARES],
    ),
    "constant_visibility": ("Never fading", (False, True)),
    "eval_visibility": ("Elders' visibility", _SHARES),
    "population": ("Population", (1, 2, 3, 4, 5, 8, 16, 32, 64, 128, 256)),
    "elders": ("Elders", (1, 2, 3, 5, 8)),
    "selection": ("Selection", (False, True)),
    "copy_noise": ("Copying noise", _SHARES),
    "change": ("Change", _SHARES),
    "clip": ("Clip ε", (0.001, 0.01, 0.05, 0.1, 0.2, 0.5, 1, 3, 10, 100)),
    "learning_rate": ("Learning rate", (1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1)),
    "entropy": ("Entropy weight", (0, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3)),
    "gae_lambda": ("GAE λ", _SHARES[::5]),
    "memory": ("Memory", ("gru", "none")),
    "memory_size": ("Units", (1, 2, 4, 8, 16)),
    "seed": ("Seed", range(100)),
}
# The page's trainer knows these values only. It reads every other setting.
_CAN_RUN: dict[str, tuple[Any, ...]] = {
    "memory": ("slots", "gru", "none"),
    "env": ("CartPole-v1", "Memory-probe"),
    "task": ("sequence",),
    "trunk": ((),),
    "sort_oracles": (True,),
    "outdated_oracles": (0,),
    **dict.fromkeys(("env_params", "trainer", "succession", "fixed_oracles"), (None,)),
    "population_by_generation": (None,),
}
_MOST_SEEDS = 10  # that a replay can show alone
_KNOWN = 12  # symbols, by the teacher in the test of skills


def in_force(settings: Any) -> dict[str, Any]:
    """All that the page's trainer reads."""
    OneOf(("in-context", "ppo")).check("in a page, the experiment", settings.kind)
    values = settings.as_dict()
    for name in (x for x in _CAN_RUN if x in values and values[x] not in _CAN_RUN[x]):
        allowed = " or ".join(map(repr, _CAN_RUN[name]))
        raise SettingsError(f"in a page, {name} must be {allowed}; got {values[name]!r}")
    if not isinstance(settings, InContext):
        values["env_params"] = vars(envs.make(settings.env)[1])
    return values | {"updates": settings.training.updates, "known": _KNOWN}


def live(
    name: str,
    settings: Any,
    sliders: Sequence[str],
    caption: str,
    measure: str = "generations",
    stored: Iterable[Arm] = (),
    agents: Iterable[str] = (),
    recorded: bool = False,
) -> None:
    """`measure` may also be "skills", "heirs" or "training". Of the `stored` arms, those that the
    sliders can reach are drawn behind. The shipped `agents` spare their seed its training. If it is
    `recorded`, the page's lineage stepper follows its agent."""
    values = in_force(settings)
    for slider in sliders:
        OneOf(tuple(x for x in SLIDERS if x in settings.declared)).check("a slider", slider)
    in_context = isinstance(settings, InContext)
    OneOf(("generations", "skills", "heirs") if in_context else ("training",)).check(
        "measure", measure
    )
    controls = [
        dict(zip(("name", "label", "stops"), (x, *SLIDERS[x]), strict=True))
        for x in (*sliders, "seed")
    ]
    if "population" in sliders and not settings.elders:  # each member is then one more adviser
        controls[sliders.index("population")]["stops"] = range(1, 9)

    def on_sliders(other: Any) -> dict[str, Any]:
        return {x: getattr(other, x) for x in sliders}

    def reachable(other: Any) -> bool:
        ours, theirs = settings.as_dict(), other.as_dict()
        return all(theirs.get(x) == ours[x] for x in ours.keys() - {"sequences", *sliders})

    def ready(agent: Any) -> dict[str, Any]:
        own = on_sliders(agent.settings)
        if settings.changed(**own).training_only() != agent.settings.training_only():
            raise SettingsError(f"agents must be trained as the figure's; got {agent.settings}")
        return {"values": own, "weights": flat(agent.weights)}

    data = {
        "name": name,
        "measure": measure,
        "label": "Your heirs" if measure == "heirs" else "Live, in this page",
        "kind": type(settings).__name__,
        "settings": values | {"recorded": recorded},
        "given": dict(settings.given),
        "measuring_only": (*settings.measuring_only, "life"),
        "controls": controls,
        "stored": [
            {"values": on_sliders(x.settings), **_summary(x)}
            for x in stored
            if reachable(x.settings)
        ],
        "agents": [ready(studies.agent(x)) for x in agents],
        "worker": source(BOOK_SCRIPTS / "worker.js").replace("\nexport ", "\n"),
    }
    embed(BOOK_SCRIPTS / "figure.js", data | _frame(settings, measure, sliders), caption)


def flat(weights: Any) -> dict[str, Any]:
    return {path: np.ravel(x) for path, x in flatten_dict(weights["params"], sep="/").items()}


def _summary(arm: Arm) -> dict[str, Any]:
    count, training = len(arm.seeds), arm.by_seed.get("training_return")
    return {
        "seeds": f"{count} seeds, 95% band" if count > 1 else "one seed",
        "scores": mean_interval(arm.scores),
        "training": None if training is None else mean_interval(training),
        "steps": arm.steps,
    }


def _frame(s: Any, measure: str, sliders: Sequence[str]) -> dict[str, Any]:
    """The main chart's axes, and the lines that do not move."""
    if measure == "training":
        low, high = (0, 520) if s.env == "CartPole-v1" else (-0.3, 1.05)
        return {"y": Axis(charts.METRICS["mean_return"], low, high)}
    y = charts.score_axis(s.length)
    if measure == "skills":
        teacher = Line(
            [0.5, s.trials + 0.5], [_KNOWN] * 2, "What the teacher knows", "ink", "dashes"
        )
        others = "Live, beside random advisers"
        return {"x": counting("Trial", s.trials), "y": y, "references": [teacher], "others": others}
    ideal = ideal_scores(s.symbols, s.length, s.generations * s.trials)[s.trials - 1 :: s.trials]
    label = "Ideal learner, one long life" + ", with no change" * ("change" in sliders)
    return {
        "x": counting("Generation", s.generations),
        "y": y,
        "references": [charts.by_count([ideal], label, "ink", "dotted")] * (measure != "heirs"),
        "others": "With a random first elder",
        "colours": ordered_colours(s.generations),
    }


def map_explorer() -> None:
    """The book's opening figure."""
    live(
        "opening",
        InContext(preset="lab", sequences=64),
        ("visibility", "oracle_prob"),
        "Generations climb if the teachers in training were useful, but not perfect. Your browser "
        "trains the blue agent. Grey is the same experiment, stored, at the nearest settings that "
        "we ran in JAX. A seed fixes the luck, and a return is a life's total reward.",
        stored=studies.load("lab-map").arms,
    )


def replay(
    curves: Mapping[str, Any],
    x: Sequence[float],
    axes: tuple[str, str],
    caption: str,
    references: Mapping[str, Any] | None = None,
    colours: Mapping[str, str] | None = None,
) -> None:
    """Finished runs, to play again and to see seed by seed. Each curve is `[seeds, len(x)]`, and
    each reference has any shape that broadcasts to that. `colours` may name a curve's own."""
    shape = np.shape(next(iter(curves.values())))
    looks = zip((references or {}).items(), cycle(("dotted", "dashes")))
    every = [(name, np.broadcast_to(y, shape), "ink", look) for (name, y), look in looks]
    colours = dict(zip(curves, cycle(COLOURS))) | dict(colours or {})
    for name, y in curves.items():
        every.append((name, np.asarray(y), colours[name], "dots" if len(x) <= 20 else "line"))
    lines = [
        Line(x, y.mean(axis=0) if colour == "ink" else mean_interval(y), name, colour, look)
        for name, y, colour, look in every
    ]
    by_seed = np.array([y[:_MOST_SEEDS] for _, y, *_ in every])

    def spanning(label: str, values: Any) -> Axis:  # fixed, so that what moves is the data
        margin, whole = 0.04 * np.ptp(values), np.asarray(values).dtype.kind == "i"
        return Axis(label, np.min(values) - margin, np.max(values) + margin, whole=whole)

    data = {"chart": Chart(lines, spanning(axes[0], x), spanning(axes[1], by_seed))}
    embed(BOOK_SCRIPTS / "replay.js", data | {"bySeed": by_seed}, caption)
