"""The runs that a training lab has made or opened, so that going back to one costs nothing."""

from collections.abc import Iterable
from typing import Any, NamedTuple
from weakref import WeakSet

from memlab import studies
from memlab.runs.results import Result
from memlab.settings import Learning

MOST_KEPT, MOST_SEEDS = 200, 21
# Runs that differ in one of these score on different scales, so one would flatten the other's plot.
_SCALE = ("task", "task_params", "env", "library", "symbols", "length", "trials", "blocks")
_FAINT_COLOURS = ("green", "pink", "red", "sky", "grey")


class Earlier(NamedTuple):
    """What was on show under other settings. It keeps its colour for as long as it is drawn."""

    results: tuple[Any, ...]
    colour: str


class History:
    def __init__(self) -> None:
        self.earlier: dict[Learning, Earlier] = {}  # oldest first
        self._results: dict[Learning, Result] = {}
        self._by_training: dict[Learning, Result] = {}  # a run for each set of weights
        self._seeds: dict[Learning, int] = {}
        self._unopened = {x.training_only(): name for name, x in studies.agents().items()}
        self._stored: WeakSet[Result] = WeakSet()

    def finished(self, wanted: Iterable[Learning]) -> tuple[Result, ...]:
        return tuple(filter(None, map(self.find, wanted)))

    def find(self, settings: Learning) -> Result | None:
        if settings not in self._results:
            self.same_training(settings)
        return self._results.get(settings)

    def same_training(self, settings: Learning) -> Result | None:
        """A run whose weights these settings would give too."""
        if name := self._unopened.pop(training := settings.training_only(), None):
            self.add(studies.agent(name), stored=True)
        return self._by_training.get(training)

    def add(self, result: Result, stored: bool) -> None:
        self._results[result.settings] = self._by_training[result.settings.training_only()] = result
        if stored:
            self._stored.add(result)
        for kept in (self._results, self._by_training):
            if len(kept) > MOST_KEPT:
                del kept[next(iter(kept))]

    def is_stored(self, result: Result | None) -> bool:
        """Whether its weights came with memlab."""
        return result in self._stored

    def forget_stored(self, unwanted: Iterable[Learning]) -> None:
        trainings = {settings.training_only() for settings in unwanted}
        for kept in (self._results, self._by_training):
            for key in [
                x for x in kept if self.is_stored(kept[x]) and x.training_only() in trainings
            ]:
                del kept[key]

    def seeds_of(self, settings: Learning) -> list[Learning]:
        seeds = range(settings.seed + 1, settings.seed + self._seeds.get(settings, 1))
        return [settings, *(settings.changed(seed=seed % 2**31) for seed in seeds)]

    def add_seeds(self, settings: Learning, more: int) -> None:
        self._seeds[settings] = min(self._seeds.get(settings, 1) + more, MOST_SEEDS)

    def leave(self, shown: tuple[Result, ...], going_to: Learning) -> None:
        """The results that were shown become a faint curve, perhaps in place of the oldest."""
        self.earlier.pop(going_to, None)
        if not shown:
            return
        alike = self.earlier_like(shown[0].settings)
        if len(alike) == len(_FAINT_COLOURS):
            del self.earlier[alike.pop(0).results[0].settings]
        colour = next(x for x in _FAINT_COLOURS if all(x != one.colour for one in alike))
        self.earlier[shown[0].settings] = Earlier(shown, colour)

    def earlier_like(self, settings: Learning) -> list[Earlier]:
        """Those that can share these settings' axes."""
        return [
            earlier
            for then, earlier in self.earlier.items()
            if all(getattr(then, name, None) == getattr(settings, name, None) for name in _SCALE)
        ]
