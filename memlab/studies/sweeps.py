"""A study of the user's own: every combination of some values, on several seeds."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import product
from math import prod
from os import PathLike
from typing import Any

from memlab.errors import SettingsError, in_brief
from memlab.frame.allowed import OneOf, Several, Whole
from memlab.frame.settings import Learning, require_effect
from memlab.frame.storage import as_path
from memlab.studies import pieces
from memlab.studies.study import Study

MOST_RUNS = 10_000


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
    from memlab.frame.in_progress import plan

    for arm in arms:  # a misfit is told now, and not when its turn comes
        plan(arm)
    by_arm = [[replace(arm, seed=seed) for seed in seeds] for arm in arms]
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
