"""Compute a study in pieces. Each piece is an ordinary saved run, named after its settings, so
work resumes where it stopped, several processes can share it, and studies share their runs."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from tqdm import tqdm

from memlab.errors import MemlabError, MemlabWarning, RunError
from memlab.frame import runs
from memlab.frame.records import to_record
from memlab.frame.results import Result
from memlab.frame.settings import Learning
from memlab.frame.storage import digest, explaining
from memlab.studies.arms import Arm
from memlab.studies.study import Study


def gather(
    name: str,
    arms: Sequence[Sequence[Learning]],
    out: Path | None,
    progress: bool,
    share: slice = slice(None),
) -> Study | None:
    """Run what `out` lacks of this `share` of the pieces. It is None until all are there."""
    mine = [piece for arm in arms for piece in arm][share]
    for piece in chain.from_iterable(arms) if out else ():
        _adopt(piece_folder(out, piece), piece)  # type: ignore[arg-type]
    finished = {piece for piece in mine if is_finished(out, piece)}
    missing = [piece for piece in mine if piece not in finished]
    done: dict[Learning, Any] = {}
    before = len(mine) - len(missing)
    with tqdm(desc=name, total=len(mine), initial=before, unit="run", disable=not progress) as bar:
        for piece, result in compute(out, missing, finished):
            done[piece] = result and replace(result, weights={})  # a study keeps none
            bar.update()
    failed = [piece for piece in done if not done[piece]]
    # An arm without its diverged seeds would look better than it is.
    diverged = tuple(replace(arm[0], seed=0) for arm in arms if set(arm) & set(failed))
    if failed:
        arms = [arm for arm in arms if not set(arm) & set(failed)]
        problem = "; ".join(f"training diverged in {x!r}: {done[x].cause}" for x in failed)
        if not arms:
            raise MemlabError(problem)
        warnings.warn(f"{problem}. Each such arm is left out", MemlabWarning, stacklevel=3)
    if not all(piece in done or is_finished(out, piece) for arm in arms for piece in arm):
        return None

    gathered, made_with = [], {}
    for arm in arms:
        results = [done.get(x) or runs.load(piece_folder(out, x)) for x in arm]  # type: ignore[arg-type]
        gathered.append(replace(Arm.from_results(results), settings=replace(arm[0], seed=0)))
        for one in (result.versions | {"device": result.device} for result in results):
            made_with[str(one)] = one
    study = Study(name, tuple(gathered), tuple(made_with.values()), diverged)
    if out is not None:
        try:
            study.write(out / f"{name}.json")
        except RunError as error:
            warnings.warn(f"the study is not saved: {error}", MemlabWarning, stacklevel=3)
    return study


def piece_folder(out: Path, settings: Learning) -> Path:
    """Its name ends with what was traced from the user's own objects, if it has any."""
    record = to_record(settings)
    traces = [record["settings"][name].pop("trace", "--") for name in settings.own()]
    named = {"kind": settings.kind, "settings": record["settings"]}
    parts = [digest(named), *(digest(part)[:8] for part in zip(*traces, strict=True))]
    return out / "pieces" / "-".join([settings.kind, *parts])


def _adopt(folder: Path, piece: Learning) -> None:
    """An upgrade changes every trace. Take an earlier piece, if only one could be this one."""
    if piece.own() and not folder.exists():
        name, tools, _ = folder.name.rsplit("-", 2)
        earlier = list(folder.parent.glob(f"{name}*"))
        if len(earlier) == 1 and not earlier[0].name.startswith(f"{name}-{tools}"):
            with explaining(f"use the folder {earlier[0]}"):
                earlier[0].rename(folder)


def is_finished(out: Path | None, settings: Learning) -> bool:
    if out is None:
        return False
    folder = piece_folder(out, settings)
    return runs.exists(folder) and runs.check_resumable(folder, settings)


def compute(
    out: Path | None, pieces: Sequence[Learning], finished: Iterable[Learning] = ()
) -> Iterator[tuple[Learning, Any]]:
    """Yield each piece with its result, once that is saved; or with why it `Diverged`.

    Pieces that would train the same weights train them once, or take those of a `finished` piece.
    """
    if not pieces:
        return
    from memlab.frame.in_progress import measure_again

    def measure(trained: Any, others: list[Learning]) -> Iterator[Any]:
        for piece in others:
            result = trained and measure_again(trained, piece)
            if result and out:
                runs.finish_or_warn(piece_folder(out, piece), result)
            yield piece, result

    sharing: dict[Learning, list[Learning]] = {}
    for piece in pieces:
        sharing.setdefault(piece.training_only(), []).append(piece)
    for piece in finished:
        if out and (others := sharing.pop(piece.training_only(), None)):
            yield from measure(runs.load(piece_folder(out, piece)), others)
    for first, trained in _train(out, [alike[0] for alike in sharing.values()]):
        yield first, trained
        yield from measure(trained, sharing[first.training_only()][1:])


def _train(out: Path | None, pieces: list[Learning]) -> Iterator[tuple[Learning, Any]]:
    from memlab.frame.in_progress import batch_key
    from memlab.frame.training import batches, train

    alike: dict[object, list[Learning]] = {}
    for piece in pieces:
        alike.setdefault((batch_key(piece), _reached(out, piece)), []).append(piece)
    for batch in chain.from_iterable(map(batches, alike.values())):
        folders = [piece_folder(out, piece) for piece in batch] if out else []
        results = train(batch, folders, progress=False)
        for folder, result in zip(folders, results, strict=False):
            if isinstance(result, Result):
                runs.finish_or_warn(folder, result)
        yield from zip(batch, results, strict=True)


def _reached(out: Path | None, piece: Learning) -> tuple[int, ...]:
    """Only pieces that stopped at the same update and stage can carry on as one batch."""
    checkpoint = (out and runs.load_checkpoint(piece_folder(out, piece))) or {}
    sizes = (len(checkpoint.get(part, ())) for part in ("measured", "state"))
    return int(checkpoint.get("updates_done", 0)), *sizes
