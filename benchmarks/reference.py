"""The speed of each reference preset, and from that the time of a whole run's training."""

from itertools import product

from benchmarks.timing import spread, timed
from memlab import InContext, InWeights
from memlab.runs.in_progress import RunInProgress


def seconds_an_update(run: RunInProgress) -> float:
    before = run.updates_done
    return timed(run.advance)[0] / (run.updates_done - before)


def main() -> None:
    for task, kind in product(("sequence", "tour", "goals"), (InContext, InWeights)):
        settings = kind(task=task, preset="reference")
        run = RunInProgress([settings])
        run.compile()
        run.advance()
        lives = sum(settings.sizes) if kind is InWeights else 1
        steps = lives * settings.training.steps
        whole = [run.total_updates * seconds_an_update(run) for _ in range(3)]
        print(
            f"{settings!r}: {spread([steps / x for x in whole], ',.0f')} steps a second, "
            f"so {steps:.2g} steps take {spread([x / 60 for x in whole], '.0f')} minutes",
            flush=True,
        )
