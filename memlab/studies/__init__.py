"""Experiments over many seeds: those whose results ship with memlab, and sweeps of your own.

>>> from memlab import InContext, studies
>>> studies.load("map")[InContext(oracle_prob=0.5)].final
"""

from collections.abc import Iterable
from functools import cache
from itertools import product
from math import prod
from os import PathLike
from os.path import isfile
from pathlib import Path
from typing import Any

from memlab import registry
from memlab.errors import SettingsError, in_brief
from memlab.runs import saving
from memlab.runs.files import as_path
from memlab.settings import Learning, require_effect
from memlab.settings.allowed import OneOf, Several, Whole
from memlab.studies import pieces
from memlab.studies.study import Arm, Study

__all__ = ["Arm", "Study", "agent", "load", "run"]

MOST_RUNS = 10_000
_SHIPPED = Path(__file__).parent / "data"


def names() -> tuple[str, ...]:
    """Of the shipped studies."""
    return tuple(sorted(path.stem for path in _SHIPPED.glob("*.json")))


def load(name: str | PathLike[str]) -> Study:
    """A shipped study, by name; or your own, by its JSON file or its sweep's folder."""
    if (path := as_path("study", name)).suffix.lower() == ".json":
        return Study.read(path)
    if name not in names() and isfile(path / "sweep.json"):  # noqa: PTH113 (never raises)
        return Study.read(path / "sweep.json")
    return Study.read(_SHIPPED / f"{OneOf(names()).check('study', name)}.json")


@cache
def agents() -> dict[str, Any]:
    """The settings of each shipped run, by its name."""
    folders = sorted(path.parent for path in _SHIPPED.glob("agents/*/run.json"))
    return {folder.name: saving.read_record(folder)[1] for folder in folders}


def agent(name: str) -> Any:
    """A shipped run, with its trained weights, as `memlab.load` would give it."""
    return saving.load(_SHIPPED / "agents" / OneOf(tuple(agents())).check("agent", name))


def run(
    name: str | PathLike[str],
    out: str | PathLike[str],
    *,
    seeds: int | None = None,
    part: int = 1,
    parts: int = 1,
    progress: bool = False,
) -> Study | None:
    """Compute again any study that `load` opens, from the arms and seeds that its file lists.

    It runs the pieces that the folder `out` lacks, and writes `out/NAME.json`. `seeds` replaces
    each arm's number of seeds. To share the work, give each of several processes its own `part` of
    the same number of `parts`. Until every piece is there, the result is None.
    """
    out, study = as_path("out", out), load(name)
    parts = Whole(1, 1024).check("parts", parts)
    part = Whole(1, parts).check("part", part)
    count = None if seeds is None else Whole(1, 100).check("seeds", seeds)
    arms = [
        [arm.settings.changed(seed=seed) for seed in _counted(arm.seeds, count)]
        for arm in study.arms
    ]
    share = slice(part - 1, None, parts)
    return pieces.gather(Path(study.name).name, arms, out, progress, share, study.question)


def _counted(seeds: tuple[int, ...], count: int | None) -> Iterable[int]:
    return seeds if count is None else range(seeds[0], seeds[0] + count)


def sweep(
    settings: Learning,
    *,
    seeds: int | Iterable[int] = 5,
    out: str | PathLike[str] | None = None,
    progress: bool = True,
    **values: Any,
) -> Study:
    """Run every combination of `values`, each a setting's name and a list, on each of `seeds`.

    `seeds` is a list, or how many to count up from `settings.seed`. With `out`, each run is kept in
    that folder, so the same call carries on where it stopped, and the study is `out/sweep.json`.
    """
    if not isinstance(settings, Learning):
        raise SettingsError(
            "settings must be those of one experiment that trains, such as InContext(); "
            f"got {in_brief(settings)}"
        )
    folder = None if out is None else as_path("out", out)
    names = OneOf(tuple(x for x in settings.as_dict() if x != "seed"))
    axes = {names.check("a swept setting", name): _listed(name, x) for name, x in values.items()}
    if isinstance(seeds, Iterable) and not _is_single(seeds):
        seeds = Several(Whole(0, 2**31 - 1), 1, 100).check("seeds", list(seeds))
    else:
        seeds = range(settings.seed, settings.seed + Whole(1, 100).check("seeds", seeds))
    seeds = list(dict.fromkeys(seeds))
    if (count := len(seeds) * prod(map(len, axes.values()))) > MOST_RUNS:
        raise SettingsError(f"a sweep must have at most {MOST_RUNS} runs; got {count}")

    combinations = (dict(zip(axes, one, strict=True)) for one in product(*axes.values()))
    wanted = [settings.changed(**changes) for changes in combinations]
    require_effect(wanted, swept=[name for name in axes if len(axes[name]) > 1])
    arms = dict.fromkeys(arm.refreshed() for arm in wanted)
    for arm in arms:  # a misfit is told now, and not when its turn comes
        registry.plan(arm)
    by_arm = [[arm.changed(seed=seed) for seed in seeds] for arm in arms]
    study = pieces.gather("sweep", by_arm, folder, progress)
    assert study is not None
    return study


def _is_single(value: Any) -> bool:
    scalar = getattr(value, "ndim", 1) == 0
    return scalar or isinstance(value, str | dict) or not isinstance(value, Iterable)


def _listed(name: str, values: Any) -> list[Any]:
    listed = [values] if _is_single(values) else list(values)
    if not listed:
        raise SettingsError(f"{name} must have at least one value to sweep")
    return listed
