"""The studies of when generations win: selection, copying, lost knowledge and a changing world."""

from dataclasses import replace
from itertools import product
from typing import Any

from memlab.experiments.in_context.settings import InContext
from memlab.experiments.rl2.settings import RL2
from memlab.frame.design import SEEDS, Design

DISCOUNTS, RATES = (0, 0.3, 0.6, 0.9, 0.99), (0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3)
# For each, the best inside the edges of that grid, in the study crowd-tuning.
_GENERATIONS: dict[str, Any] = {"discount": 0.3, "learning_rate": 0.001}
_ONE_LIFE: dict[str, Any] = {"discount": 0.9, "learning_rate": 0.1}

POPULATIONS = (1, 2, 4, 8, 16, 32, 64, 128, 256)
CROWD = InContext(population=32, elders=3, length=96, sequences=32, **_GENERATIONS)
GENIUS = RL2(trials=32, length=96, **_ONE_LIFE)
UNSELECTED = tuple(replace(CROWD, population=n, selection=False) for n in (4, 32, 256))
UNTUNED_CROWD = InContext(population=32, elders=3)


def grid(settings: Any) -> list[Any]:
    return [replace(settings, discount=d, learning_rate=r) for d, r in product(DISCOUNTS, RATES)]


LINEAGE = InContext(length=48, generations=20, sequences=64, **_GENERATIONS)
VISIBILITIES, NOISES = (0.25, 0.5, 0.75, 0.9, 0.95), (0.05, 0.1, 0.25, 0.5, 0.75)
IMPERFECT: list[dict[str, Any]] = [
    *({"eval_visibility": v} for v in VISIBILITIES),
    *({"copy_noise": noise} for noise in NOISES),
]
# Three members bring two things, a choice of elder and a vote among guesses. These part them.
CHOICE_AND_VOTE = {
    "Neither": replace(LINEAGE, population=1),
    "A choice alone": replace(LINEAGE, population=3, elders=1),
    "A vote alone": replace(LINEAGE, population=1, elders=3),
    "Both": LINEAGE,
}
PARTED_AT: list[dict[str, Any]] = [{"eval_visibility": 0.9}, {"copy_noise": 0.1}]
# With no flaw in what is shown, all that can be lost is advice that the learner does not follow.
FLAWLESS = {
    "One elder": CHOICE_AND_VOTE["Neither"],
    "One elder, shown three times": CHOICE_AND_VOTE["A vote alone"],
    "One elder, strong oracles": replace(CHOICE_AND_VOTE["Neither"], oracle_prob=2 / 3),
}

SHRINKS_AFTER, SURVIVORS = 8, (32, 8, 4, 2, 1)


def shrinking(to: int, first: int = 32, copy_noise: float = 0.2) -> InContext:
    sizes = (first,) * SHRINKS_AFTER + (to,)
    return CROWD.changed(
        "population",
        population_by_generation=sizes,
        copy_noise=copy_noise,
        generations=20,
        sequences=16,
    )


CHANGES = (0.01, 0.03, 0.1, 0.2, 0.4, 0.6, 0.8, 1)
_inheriting = replace(LINEAGE, generations=16, sequences=32)
UPBRINGINGS = {
    "Usual oracles": _inheriting,
    "Strong oracles": replace(_inheriting, oracle_prob=0.8),
    "Strong, often outdated": replace(_inheriting, oracle_prob=0.8, outdated_oracles=0.3),
}
LONG_LIVES = tuple(
    replace(GENIUS, length=48, eval_trials=64, sequences=64, change=x) for x in (0.03, 0.1, 0.4, 1)
)

OPENING = replace(CROWD, length=48, generations=6, sequences=16)
LAB_ELDERS = (1, 2, 3, 5, 8)
IN_PAGE: dict[str, tuple[Any, ...]] = {
    "population": (1, 3, 8, 32),
    "elders": (1, 3, 8),
    "copy_noise": (0, 0.1, 0.3),
    "change": (0, 0.03, 0.1),
}


def in_page(*values: Any) -> InContext:
    return replace(OPENING, **dict(zip(IN_PAGE, values, strict=True)))


_crowd = [*(replace(CROWD, population=n) for n in POPULATIONS), *UNSELECTED, UNTUNED_CROWD, GENIUS]
_ratchet = [
    *(replace(LINEAGE, population=n, **flaw) for n, flaw in product((1, 3), IMPERFECT)),
    *(replace(one, **flaw) for one, flaw in product(CHOICE_AND_VOTE.values(), PARTED_AT)),
    *FLAWLESS.values(),
]
_lost = [*map(shrinking, SURVIVORS), shrinking(1, first=1), shrinking(1, copy_noise=0)]
_changing = [
    *(replace(one, change=x) for one, x in product(UPBRINGINGS.values(), CHANGES)),
    *(replace(one, eval_visibility=0) for one in UPBRINGINGS.values()),
    *LONG_LIVES,
]

DESIGNS = {
    "crowd": Design(
        "Can a population with selection outrun the best lone learner?",
        dict.fromkeys(_crowd, SEEDS),
    ),
    "crowd-tuning": Design(
        "Which discount and rate suit a crowd, and which suit one long life?",
        dict.fromkeys([*grid(CROWD), *grid(GENIUS)], 3),
        first_seed=100,
    ),
    "ratchet": Design(
        "Where does a lineage level off when copying is imperfect?", dict.fromkeys(_ratchet, SEEDS)
    ),
    "lost-knowledge": Design(
        "Does a population that shrinks lose what it knew?", dict.fromkeys(_lost, SEEDS)
    ),
    "changing-world": Design(
        "How fast must the world change before inheriting stops paying?",
        dict.fromkeys(_changing, SEEDS),
    ),
    "culture-lab": Design(
        "What does the culture lab show, for a page that has no kernel?",
        {in_page(*values): 1 for values in product(*IN_PAGE.values())},
    ),
}
AGENTS = {f"elders-{n}": replace(OPENING, elders=n) for n in LAB_ELDERS}
