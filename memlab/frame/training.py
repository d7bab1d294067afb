"""Train a batch of runs to its end, with a progress bar and a checkpoint for each run."""

import time
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

from tqdm import tqdm

from memlab import devices
from memlab.errors import MemlabError, MemlabWarning, RunError, SettingsError
from memlab.frame import runs
from memlab.frame.in_progress import Diverged, RunInProgress, plan
from memlab.frame.results import Result
from memlab.frame.settings import Learning

_SECONDS_BETWEEN_CHECKPOINTS = 0.5
_TRAINING_FOR_EACH_SECOND_OF_SAVING = 50


def batches(alike: list[Learning]) -> Iterator[list[Learning]]:
    """Runs that have one `batch_key`, in as few batches as the devices can hold."""
    size = 1 if plan(alike[0]).recipe.plain_python else devices.runs_at_once()
    return (alike[start : start + size] for start in range(0, len(alike), size))


def train(
    batch: list[Learning], folders: Sequence[Path], progress: bool
) -> list[Result | Diverged]:
    """It is for the caller to save the results.

    `folders` is empty, or has one for each run. Those that hold checkpoints carry on from them.
    """
    running = RunInProgress(batch)
    for settings, folder in zip(batch, folders, strict=False):
        if not runs.exists(folder):
            runs.begin(folder, settings)
    if checkpoints := list(filter(None, map(runs.load_checkpoint, folders))):
        try:
            running.restore(checkpoints)
        except (KeyError, ValueError) as error:
            where = ", ".join(map(str, folders))
            raise RunError(f"the checkpoint in {where} is not from this run: {error}") from error
    try:
        _finish(running, folders, progress)
    except SettingsError:
        for folder in () if running.updates_done else folders:
            runs.discard(folder)  # so that smaller settings can use it
        raise
    return running.results()


def not_diverged(result: Result | Diverged) -> Result:
    if isinstance(result, Diverged):
        raise MemlabError(f"training diverged: {result.cause}")
    return result


def _finish(running: RunInProgress, folders: Sequence[Path], progress: bool) -> None:
    steps = running.runs[0].training.steps_per_update
    save_at = time.monotonic() + _SECONDS_BETWEEN_CHECKPOINTS
    with tqdm(
        desc=running.activity,
        total=running.total_updates * steps,
        initial=running.updates_done * steps,
        unit="step",
        unit_scale=True,
        disable=not progress,
    ) as bar:
        while not running.finished:
            before = running.activity
            running.advance()
            bar.set_description_str(running.activity, refresh=running.activity != before)
            bar.update(running.updates_done * steps - bar.n)
            if folders and running.updates_done and (began := time.monotonic()) > save_at:
                _save_checkpoints(running, folders)
                affordable = (time.monotonic() - began) * _TRAINING_FOR_EACH_SECOND_OF_SAVING
                save_at = began + max(affordable, _SECONDS_BETWEEN_CHECKPOINTS)


def _save_checkpoints(running: RunInProgress, folders: Sequence[Path]) -> None:
    try:
        for index, checkpoint in enumerate(running.checkpoints()):
            if index not in running.diverged:
                runs.save_checkpoint(folders[index], checkpoint)
    except RunError as error:
        message = f"training goes on without a checkpoint: {error}"
        warnings.warn(message, MemlabWarning, stacklevel=5)
