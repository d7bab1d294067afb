"""What a training lab has to draw, and the charts that several labs make of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from memlab.figures import Chart, counting
from memlab.intervals import in_words
from memlab.labs.history import Earlier
from memlab.plots import charts
from memlab.plots.style import setting_in_words
from memlab.runs.results import Numbers, baseline_training, in_a_sentence, out_of
from memlab.studies.study import varied

_SHORT_NAMES = {
    "oracle_prob": "oracle prob.",
    "eval_visibility": "elders seen",
    "memory_length": "length",
    "gae_lambda": "λ",
    "kl_balance": "KL balance",
    "kl_weight": "KL weight",
}


@dataclass(frozen=True, eq=False)
class View:
    settings: Any
    results: tuple[Any, ...] = ()  # one for each finished seed
    controls: tuple[Any, ...] = ()  # the runs that they are compared with
    earlier: Sequence[Earlier] = ()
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
            words = [setting_in_words(name, then[name], 3, _SHORT_NAMES) for name in differ]
            seeds = [f"{len(runs)} seeds"] * (len(runs) > 1)
            yield runs, (f"Earlier: {', '.join(words + seeds)}", colour, "faint")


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
