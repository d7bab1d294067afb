"""The runs that one lab has seen, so that going back to earlier settings is instant."""

from collections.abc import Iterable, Sequence
from weakref import WeakSet

from memlab import studies
from memlab.runs.results import Result
from memlab.settings import Learning

MOST_KEPT, MOST_FAINT_CURVES, MOST_SEEDS = 200, 5, 21
# Runs that differ in one of these score on different scales, so one would flatten the other's plot.
_SCALE = ("task", "task_params", "env", "library", "symbols", "length", "trials", "blocks")


class History:
    def __init__(self) -> None:
        self.earlier: dict[Learning, Result] = {}  # the faint curves, oldest first
        self._results: dict[Learning, Result] = {}
        self._seeds: dict[Learning, int] = {}
        self._unopened = {settings: name for name, settings in studies.agents().items()}
        self._stored: WeakSet[Result] = WeakSet()

    def find(self, settings: Learning) -> Result | None:
        if name := self._unopened.pop(settings, None):
            self._results[settings] = studies.agent(name)
            self._stored.add(self._results[settings])
        return self._results.get(settings)

    def finished(self, wanted: Iterable[Learning]) -> tuple[Result, ...]:
        return tuple(filter(None, map(self.find, wanted)))

    def is_stored(self, result: Result) -> bool:
        """Whether its weights came with memlab."""
        return result in self._stored

    def forget_stored(self, unwanted: Iterable[Learning]) -> None:
        for settings in unwanted:
            for result in filter(self.is_stored, self._trained_alike(settings)):
                del self._results[result.settings]

    def same_training(self, settings: Learning) -> Result | None:
        """A run whose weights these settings would give too."""
        return next(iter(self._trained_alike(settings)), None)

    def add(self, result: Result, weights_from: Result | None) -> None:
        assert isinstance(result.settings, Learning)
        self._results[result.settings] = result
        if weights_from and self.is_stored(weights_from):
            self._stored.add(result)
        if len(self._results) > MOST_KEPT:
            del self._results[next(iter(self._results))]

    def seeds_of(self, settings: Learning) -> list[Learning]:
        seeds = range(settings.seed, settings.seed + self._seeds.get(settings, 1))
        return [settings.changed(seed=seed % 2**31) for seed in seeds]

    def add_seeds(self, settings: Learning, more: int) -> None:
        self._seeds[settings] = min(self._seeds.get(settings, 1) + more, MOST_SEEDS)

    def leave(self, shown: Sequence[Result], going_to: Learning) -> None:
        """The first of the results that were shown becomes a faint curve."""
        if shown:
            self.earlier[shown[0].settings] = shown[0]
        self.earlier.pop(going_to, None)
        self.earlier = dict(list(self.earlier.items())[-MOST_KEPT:])

    def earlier_like(self, settings: Learning) -> tuple[Result, ...]:
        """The latest of the earlier runs that can share these settings' axes."""
        alike = [
            result
            for then, result in self.earlier.items()
            if all(getattr(then, name, None) == getattr(settings, name, None) for name in _SCALE)
        ]
        return tuple(alike[-MOST_FAINT_CURVES:])

    def _trained_alike(self, settings: Learning) -> list[Result]:
        wanted = settings.training_only()
        for stored in [one for one in list(self._unopened) if one.training_only() == wanted]:
            self.find(stored)
        return [one for key, one in list(self._results.items()) if key.training_only() == wanted]
