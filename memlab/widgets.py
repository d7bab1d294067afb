"""Live labs for a notebook. Each is one line, such as `InContextLab()`, at the end of a cell."""

from typing import Any

from memlab import registry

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
