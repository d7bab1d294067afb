"""An arm: one experiment's settings, and what it gave on each of several seeds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from memlab.errors import SettingsError, in_brief
from memlab.frame.records import from_record, to_record
from memlab.frame.results import Numbers, Result
from memlab.frame.settings import Learning, Settings
from memlab.intervals import Interval, mean_interval


@dataclass(frozen=True, eq=False)
class Arm:
    """One experiment of a study: its `settings`, its `seeds`, and what each seed scored."""

    settings: Any  # with the seed left at its default
    seeds: tuple[int, ...]
    steps: Numbers  # one member's, at each point of its curve; in weights, a row for each life
    by_seed: dict[str, Numbers]  # scores, training_return and more, with a leading axis of seeds

    @property
    def scores(self) -> Numbers:
        """`[seeds, generations]`; `[seeds, trials]` for RL²; else `[seeds, 1]`, the mean return."""
        return self.by_seed["scores"]

    @property
    def final(self) -> Interval:
        """The last score's mean over the seeds, with its 95% interval."""
        return mean_interval(self.scores[:, -1])

    @classmethod
    def from_results(cls, results: Iterable[Result]) -> "Arm":
        """Gather runs that differ only in their seeds."""
        results = list(results)  # `run_many` gives them only once
        if not results or not all(isinstance(one, Result) for one in results):
            raise SettingsError(
                f"results must be those of one or more runs; got {in_brief(results)}"
            )
        settings = [result.settings for result in results]
        rows = [one.for_study() | one.references for one in results]
        by_seed = {name: np.stack([row[name] for row in rows]) for name in rows[0]}
        if not isinstance(settings[0], Learning):  # exact, with no seed and no training
            return cls(settings[0], (0,) * len(results), np.zeros(0), by_seed)
        curves = [result.curve() for result in results]
        by_seed["training_return"] = np.stack([curve.values for curve in curves])
        seeds = tuple(one.seed for one in settings)
        return cls(replace(settings[0], seed=0), seeds, curves[0].steps, by_seed)

    def to_record(self) -> dict[str, Any]:
        """JSON data, to three decimals. A gap in a training curve is null."""
        return to_record(self.settings) | {
            "seeds": list(self.seeds),
            "steps": self.steps.astype(int).tolist(),
            "by_seed": {name: _in_short(x) for name, x in self.by_seed.items()},
        }

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "Arm":
        settings: Any = from_record(record)
        by_seed = {name: np.array(x, float) for name, x in record["by_seed"].items()}
        return cls(settings, tuple(record["seeds"]), np.array(record["steps"]), by_seed)


def _in_short(values: Numbers) -> list[Any]:
    rounded = values.astype(float).round(3)
    short = rounded.astype(object)
    short[~np.isfinite(rounded)] = None
    whole = np.isfinite(rounded) & (rounded == rounded.round())
    short[whole] = rounded[whole].astype(int).tolist()
    return short.tolist()


def same_experiment(one: Settings, other: Any) -> bool:
    """Whether every value in force is the same, bar the seed."""
    alike = isinstance(other, Settings) and one.kind == other.kind
    return alike and one.as_dict() | {"seed": 0} == other.as_dict() | {"seed": 0}


def arms_of(results: Iterable[Result]) -> list[Arm]:
    """One arm for each experiment among them. A seed that is there twice counts once."""
    groups: list[list[Result]] = []
    for result in results:
        alike = [x for x in groups if same_experiment(x[0].settings, result.settings)]
        if not alike:
            groups.append([result])
        elif all(x.settings.as_dict() != result.settings.as_dict() for x in alike[0]):
            alike[0].append(result)
    return [Arm.from_results(group) for group in groups]


def varied(all_settings: Sequence[Settings]) -> list[str]:
    """The settings that were given other values in some arm of the same kind, in their order."""
    first = {one.kind: one for one in reversed(all_settings)}
    names = [(x, one) for one in all_settings for x in one.as_dict()]
    differing = {x for x, one in names if getattr(one, x) != getattr(first[one.kind], x)}
    return list(dict.fromkeys(x for x, _ in names if x in differing))
