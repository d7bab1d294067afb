"""From settings to results. JAX is imported only once there is something to train."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from os import PathLike
from typing import Any

from memlab import registry
from memlab.errors import SettingsError, in_brief
from memlab.frame import runs
from memlab.frame.results import Result
from memlab.frame.settings import Learning, Settings, require_effect
from memlab.frame.storage import as_path


def run(
    settings: Settings,
    *,
    out: str | PathLike[str] | None = None,
    resume: bool = False,
    progress: bool = False,
) -> Any:
    """Run one experiment.

    With `out`, a new or empty folder, checkpoints and then the result are saved there. With
    `resume` too, a stopped run carries on (on a CPU, to exactly the result that it would have had),
    a finished one is loaded, and one that has not begun begins. If saving fails once the run has
    begun, there is a warning, and the result is returned all the same. `progress` draws a bar.
    """
    folder = None if out is None else as_path("out", out)
    if resume and folder is None:
        raise SettingsError("resume needs out, the folder of the run to carry on")
    carrying_on = resume and folder is not None and runs.exists(folder)
    if folder is not None and not carrying_on:
        runs.require_free(folder, ". To carry it on, add resume")
    settings = _ready(settings, new=not carrying_on)
    if folder is not None and carrying_on and runs.check_resumable(folder, settings):
        return replace(runs.load(folder), settings=settings)

    if isinstance(settings, Learning):
        from memlab.frame.training import not_diverged, train

        result = not_diverged(*train([settings], [folder] if folder else [], progress))
    else:
        if folder is not None and not carrying_on:
            runs.begin(folder, settings)
        result = registry.find(settings).part("recipe").compute(settings)
    if folder is not None:
        runs.finish_or_warn(folder, result)
    return result


def run_many(all_settings: Iterable[Settings], *, progress: bool = False) -> Iterator[Result]:
    """Yield the result of each run, in order.

    Neighbours that differ only in seeds or slider values train as one batch on a GPU, divided
    between the devices if there are several. One CPU is quicker taking them in turn.
    """
    from memlab.frame.in_progress import batch_key
    from memlab.frame.training import batches, not_diverged, train

    def key(settings: Settings) -> Any:
        return batch_key(settings) if isinstance(settings, Learning) else None

    if not isinstance(all_settings, Iterable):
        raise SettingsError(f"all_settings must be a list; got {in_brief(all_settings)}")
    all_settings = [_ready(one, new=False) for one in all_settings]
    for kind in {one.kind for one in all_settings}:
        require_effect([one for one in all_settings if one.kind == kind])
    for trains, alike in groupby(all_settings, key):
        if not trains:
            yield from map(run, alike)
            continue
        for batch in batches(list(alike)):
            yield from map(not_diverged, train(batch, [], progress))


def _ready(settings: Any, new: bool) -> Any:
    if not isinstance(settings, tuple(registry.kinds().values())):
        names = ", ".join(f"{kind.__name__}(...)" for kind in registry.kinds().values())
        raise SettingsError(f"settings must be one of {names}; got {in_brief(settings)}")
    checked: Any = settings
    if new:
        require_effect([checked])
    return checked.refreshed()
