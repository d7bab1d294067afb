"""A user's object is known by the programs that JAX traces from it.

JAX files compiled code under the object, and never notices that something it reads has changed.
"""

from collections.abc import Callable, Hashable
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

import jax

from memlab import devices
from memlab.errors import RunError, SettingsError
from memlab.frame.compiled import compile_recipe
from memlab.frame.contracts import Programs
from memlab.frame.own import Own, Trace
from memlab.frame.results import installed_versions
from memlab.frame.storage import digest

_afresh, _unused_numbers = jax.make_user_context(), count()  # a new value gets past every cache
_cached_as: dict[Hashable, str] = {}


def given(setting: str, own: Own) -> Any:
    if own.thing is None:
        raise RunError(
            f"this run used your own {setting}, and a file holds no code. Give it again: "
            f"memlab.load(folder, {setting}={own!r})"
        )
    return own.thing


def traced(setting: str, own: Own, check: Callable[[Any], Programs], sizes: Hashable = ()) -> Any:
    """The object itself, with no stale code left for it. `check` gives its programs on `sizes`."""
    thing = given(setting, own)
    try:
        cached = _cached_as.get((thing, sizes))
    except TypeError as error:
        raise SettingsError(
            f"{own.name} must be hashable, since JAX files its compiled code under it. Make it a "
            "frozen dataclass, with tuples in place of lists or arrays"
        ) from error

    def programs() -> str:
        return digest([one.lower().as_text() for one in check(thing)])

    if own.trace is None:
        with _afresh(next(_unused_numbers)):
            own.trace = Trace(digest([_tools(), devices.on_gpu_path(), sizes]), programs())
    # Even a new object may call a jitted helper that is stale.
    if (cached or programs()) != own.trace.programs:
        compile_recipe.cache_clear()
        jax.clear_caches()
        _cached_as.clear()
    _cached_as[thing, sizes] = own.trace.programs
    return thing


@cache
def _tools() -> list[Any]:
    """All that shapes a program, apart from the user's own code."""
    sources = sorted(Path(devices.__file__).parent.rglob("*.py"))
    return [
        installed_versions(),
        jax.default_backend(),
        digest([x.read_text("utf-8") for x in sources]),
    ]
