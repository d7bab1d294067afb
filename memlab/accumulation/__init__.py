"""The two generational loops. Read in this order: in_context, elders, succession, in_weights."""

from importlib import import_module
from typing import Any

_HOMES = {
    "in_context": ("InContextLineage", "Life", "Members"),
    "in_weights": ("InWeightsLineage", "Generation", "expected_score"),
    "succession": ("Succession", "Conditions", "with_noise"),
}


def __getattr__(name: str) -> Any:
    """These import JAX, which the exact `baselines` do without."""
    for module in (module for module, names in _HOMES.items() if name in names):
        return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
