"""A training lab's runs: those that it keeps, and those that it draws."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple
from weakref import WeakSet

import numpy as np

from memlab import studies
from memlab.figures import Chart, counting
from memlab.intervals import in_words
from memlab.plots import charts
from memlab.plots.style import setting_in_words
from memlab.runs.results import Numbers, Result, baseline_training, in_a_sentence, out_of
from memlab.settings import Learning
from memlab.studies.study import varied

MOST_KEPT, MOST_SEEDS = 200, 21
# Runs that differ in one of these score on different scales, so one would flatten the other's plot.
_SCALE = ("task", "task_params", "env", "library", "symbols", "length", "trials", "blocks")
_FAINT_COLOURS = ("green", "pink", "red", "purple", "grey")


class Earlier(NamedTuple):
    """What was on show under other settings. It keeps its colour for as long as it is drawn."""

    results: tuple[Any, ...]
    colour: str


class History:
    """The runs that a lab has made or opened, so that going back to one costs nothing."""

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
        if found := self._results.pop(settings, None):
            self._results[settings] = found  # what is on show is the last to be dropped
        return found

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


@dataclass(frozen=True, eq=False)
class View:
    """What is on show, and the charts that several labs make of it."""

    settings: Any
    results: tuple[Any, ...] = ()  # one for each finished seed
    controls: tuple[Any, ...] = ()  # the runs that they are compared with
    earlier: Sequence[Earlier] = ()
    names: dict[str, str] | None = None  # of the settings that have controls
    training: dict[str, Numbers] | None = None  # of the first seed, while it runs
    unfinished: Any = None  # what it has measured so far
    estimate: bool = False  # that is from only some of its worlds

    @property
    def shown(self) -> Sequence[Any]:
        """The finished seeds, or else what there is of the first."""
        return self.results or list(filter(None, [self.unfinished]))

    @property
    def trainings(self) -> list[dict[str, Numbers]]:
        return [one.training for one in self.results] or list(filter(None, [self.training]))

    def label(self, name: str = "This run") -> str:
        seeds = f": {len(self.results)} seeds, 95% band" * (len(self.results) > 1)
        return name + seeds

    def metric(
        self, metric: str, title: str = "", labelled: bool = True, name: str = "This run"
    ) -> Chart:
        s = self.settings
        lines = [
            charts.training_line([one.training for one in runs], runs[0].settings, metric, *look)
            for runs, look in self._earlier()
        ]
        if self.trainings:
            lines.append(charts.training_line(self.trainings, s, metric, self.label(name)))
        return charts.training(lines, s, metric, title)._replace(labelled=labelled)

    def beside_baseline(self) -> Chart:
        """The training of an agent and of its learned baseline."""
        agent, label, *_ = self.settings.contenders.values()
        chart = self.metric("mean_return", "Training", name=agent)
        if not (baselines := [baseline_training(one) for one in self.trainings]):
            return chart
        line = charts.training_line(baselines, self.settings, "mean_return", label, "orange")
        return chart._replace(marks=[*chart.marks, line])

    def generations(self, title: str, *others: Any) -> Chart:
        s = self.settings
        marks = [*others, *charts.references(_references(self.shown), s.generations)]
        for runs, look in self._earlier():
            marks.append(charts.by_count([one.score_by_generation for one in runs], *look))
        if by_seed := [one.score_by_generation for one in self.shown]:
            label = "First estimate" if self.estimate else self.label()
            marks += charts.generations(by_seed, label, s.generations)
        x, y = counting("Generation", s.generations), charts.score_axis(s.top_score)
        return Chart(marks, x, y, title)

    def _earlier(self) -> Iterator[tuple[Any, tuple[str, str, str]]]:
        """Each with a label that says how it differs from this run, its colour and its look."""
        now = _references(self.results)
        for runs, colour in self.earlier:
            if self.results and not _same(_references(runs), now):
                continue  # in other worlds, its scores could stand above the best that these allow
            then, values = runs[0].settings.as_dict(), self.settings.as_dict()
            differ = (x for x in varied([runs[0].settings, self.settings]) if then[x] != values[x])
            words = [setting_in_words(name, then[name], 3, self.names) for name in differ]
            seeds = [f"{len(runs)} seeds"] * (len(runs) > 1)
            yield runs, (f"Earlier: {'; '.join(words + seeds)}", colour, "faint")


def _references(results: Sequence[Any]) -> dict[str, Numbers]:
    """Each seed has its own worlds, so these are means over the seeds, as the scores are."""
    by_seed = [one.references for one in results] or [{}]
    return {name: np.mean([x[name] for x in by_seed], axis=0) for name in by_seed[0]}


def _same(some: dict[str, Any], others: dict[str, Any]) -> bool:
    return some.keys() == others.keys() and all(
        np.shape(x) == np.shape(others[name]) and np.allclose(x, others[name])
        for name, x in some.items()
    )


def final_score(results: Sequence[Any]) -> str:
    s, final = results[0].settings, in_words([one.score_by_generation[-1] for one in results])
    others = [f"{in_a_sentence(x)}: {np.ravel(v)[-1]:.2f}" for x, v in _references(results).items()]
    return ". ".join([f"Score in generation {s.generations}{out_of(s)}: {final}", *others])


def returns_beside_baseline(results: Sequence[Any]) -> str:
    _, (baseline, label), *_ = results[0].settings.contenders.items()
    own, other = [x.mean_return for x in results], [x.baselines[baseline] for x in results]
    return f"Mean return: {in_words(own)}. {label}: {in_words(other)}"
