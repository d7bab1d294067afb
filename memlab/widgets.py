"""Live labs for a notebook. Each is one line, such as `InContextLab()`, at the end of a cell."""

import os
from typing import Any

from memlab import registry

# A lab's kernels take less time than handing them to another thread does.
os.environ.setdefault("PJRT_NPROC", "1")

_LABS = {
    name: value
    for experiment in registry.experiments().values()
    if "lab" in experiment.modules()
    for name, value in vars(experiment.part("lab")).items()
    if name.endswith("Lab") and value.__module__.startswith(experiment.package)
}
__all__ = sorted(_LABS)
globals().update(_LABS)


def __getattr__(name: str) -> Any:
    raise AttributeError(f"a lab must be one of {', '.join(_LABS)}; got {name!r}")
