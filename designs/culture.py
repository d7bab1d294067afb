"""The studies of when generations win: selection, copying, lost knowledge and a changing world."""

from itertools import product
from typing import Any

from designs.design import SEEDS, Design
from memlab import RL2, InContext

DISCOUNTS, RATES = (0, 0.3, 0.6, 0.9, 0.99), (0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3)
# For each, the best inside the edges of that grid, in the study crowd-tuning.
_GENERATIONS: dict[str, Any] = {"discount": 0.3, "learning_rate": 0.001}
_ONE_LIFE: dict[str, Any] = {"discount": 0.9, "learning_rate": 0.1}

POPULATIONS = (1, 2, 4, 8, 16, 32, 64, 128, 256)
CROWD = InContext(population=32, elders=3, length=96, sequences=32, **_GENERATIONS)
GENIUS = RL2(trials=32, length=96, **_ONE_LIFE)
UNSELECTED = tuple(CROWD.changed(population=n, selection=False) for n in (4, 32, 256))
UNTUNED_CROWD = InContext(population=32, elders=3)


def grid(settings: Any) -> list[Any]:
    return [settings.changed(discount=d, learning_rate=r) for d, r in product(DISCOUNTS, RATES)]


LINEAGE = InContext(length=48, generations=20, sequences=64, **_GENERATIONS)
VISIBILITIES, NOISES = (0.25, 0.5, 0.75, 0.9, 0.95), (0.05, 0.1, 0.25, 0.5, 0.75)
IMPERFECT: list[dict[str, Any]] = [
    *({"eval_visibility": v} for v in VISIBILITIES),
    *({"copy_noise": noise} for noise in NOISES),
]
# Three members bring two things, a choice of elder and a vote among guesses. These part them.
CHOICE_AND_VOTE = {
    "Neither": LINEAGE.changed(population=1),
    "A choice alone": LINEAGE.changed(population=3, elders=1),
    "A vote alone": LINEAGE.changed(population=1, elders=3),
    "Both": LINEAGE,
}
PARTED_AT: list[dict[str, Any]] = [{"eval_visibility": 0.9}, {"copy_noise": 0.1}]
# With no flaw in what is shown, all that can be lost is advice that the learner does not follow.
FLAWLESS = {
    "One elder": CHOICE_AND_VOTE["Neither"],
    "One elder, shown three times": CHOICE_AND_VOTE["A vote alone"],
    "One elder, strong oracles": CHOICE_AND_VOTE["Neither"].changed(oracle_prob=2 / 3),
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
_inheriting = LINEAGE.changed(generations=16, sequences=32)
UPBRINGINGS = {
    "Usual oracles": _inheriting,
    "Strong oracles": _inheriting.changed(oracle_prob=0.8),
    "Strong, often outdated": _inheriting.changed(oracle_prob=0.8, outdated_oracles=0.3),
}
LONG_LIVES = tuple(
    GENIUS.changed(length=48, eval_trials=64, sequences=64, change=x) for x in (0.03, 0.1, 0.4, 1)
)

OPENING = CROWD.changed(length=48, generations=6, sequences=16)
LAB_ELDERS = (1, 2, 3, 5, 8)
IN_PAGE: dict[str, tuple[Any, ...]] = {
    "population": (1, 3, 8, 32),
    "elders": (1, 3, 8),
    "copy_noise": (0, 0.1, 0.3),
    "change": (0, 0.03, 0.1),
}


def in_page(*values: Any) -> InContext:
    return OPENING.changed(**dict(zip(IN_PAGE, values, strict=True)))


_crowd = [*(CROWD.changed(population=n) for n in POPULATIONS), *UNSELECTED, UNTUNED_CROWD, GENIUS]
_ratchet = [
    *(LINEAGE.changed(population=n, **flaw) for n, flaw in product((1, 3), IMPERFECT)),
    *(one.changed(**flaw) for one, flaw in product(CHOICE_AND_VOTE.values(), PARTED_AT)),
    *FLAWLESS.values(),
]
_lost = [*map(shrinking, SURVIVORS), shrinking(1, first=1), shrinking(1, copy_noise=0)]
_changing = [
    *(one.changed(change=x) for one, x in product(UPBRINGINGS.values(), CHANGES)),
    *(one.changed(eval_visibility=0) for one in UPBRINGINGS.values()),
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
AGENTS = {f"elders-{n}": OPENING.changed(elders=n) for n in LAB_ELDERS}
