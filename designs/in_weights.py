"""The studies of in-weights accumulation."""

from itertools import product

from designs.design import SEEDS, Design
from memlab.experiments.in_weights import METHODS, InWeights
from memlab.settings.trained import Trained

ENTROPIES = (0.01, 0.03, 0.1, 0.3)
_in_weights: list[Trained] = [
    *(InWeights(method=method, entropy=e) for method, e in product(METHODS, ENTROPIES)),
    *(InWeights(population=1, entropy=e) for e in ENTROPIES),
]

AS_WRITTEN = {
    "The notebook": InWeights(),
    "Playing on": InWeights(play_on=True),
    "A tenth of the rate": InWeights(learning_rate=3e-4),
    "Only the best elder": InWeights(elders=1),
}
WORLD_METHODS, WORLD_ENTROPIES = ("accumulation", "alone", "random-advisers"), ENTROPIES[:3]

DESIGNS = {
    "paper-text": Design(
        "Does it matter where the paper's text differs from its notebook?",
        {
            one.changed(method=method): 5 if one.play_on else 3
            for one, method in product(AS_WRITTEN.values(), ("accumulation", "alone"))
            if method == "accumulation" or not one.elders
        },
    ),
    "worlds-in-weights": Design(
        "On tours and on goals, do generations of training runs beat one long run?",
        {
            InWeights(task=task, method=method, entropy=e): 5
            for task, method, e in product(("tour", "goals"), WORLD_METHODS, WORLD_ENTROPIES)
        },
    ),
    "in-weights": Design(
        "Do generations of training runs beat one long run, noise, resets or an entropy bonus?",
        dict.fromkeys(_in_weights, SEEDS),
    ),
    "reference": Design(
        "What do the authors' own settings give?",
        {InWeights(preset="reference", method=x): 3 for x in ("accumulation", "alone")},
    ),
}
OPENING = InWeights(generations=4)  # they have levelled off by then
AGENTS = {
    "in-weights": InWeights(),
    "in-weights-alone": InWeights(method="alone"),
    "in-weights-brief": OPENING,
    "in-weights-brief-alone": OPENING.changed(method="alone"),
}
