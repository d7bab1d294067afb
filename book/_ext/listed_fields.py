"""In the API reference, list each setting with its range, and each record's fields."""

import inspect
import re
from collections.abc import Iterator
from typing import Any

from memlab.settings import Settings
from memlab.settings.allowed import PRESET
from memlab.settings.trained import Trained

_FIELD = re.compile(r"^    (\w+): [^#\n]+(?:# (.*))?$", re.MULTILINE)


def _add_fields(app: Any, what: str, name: str, thing: Any, options: Any, lines: list[str]) -> None:
    if what == "class":
        lines += ["", *(_settings(thing) if issubclass(thing, Settings) else _commented(thing))]


def _commented(thing: type) -> Iterator[str]:
    """The comments beside the fields are their one description."""
    found = _FIELD.findall(inspect.getsource(thing))
    for name, comment in found if any(comment for _, comment in found) else ():
        if name in inspect.get_annotations(thing):
            yield f"- ``{name}``: {comment}".removesuffix(": ")


def _settings(thing: type[Settings]) -> Iterator[str]:
    shared = Trained.declared if issubclass(thing, Trained) and thing is not Trained else {}
    for name, one in thing.declared.items():
        if one is not shared.get(name):
            default = "" if one.default in (None, PRESET) else f" Default: ``{one.default!r}``."
            yield f"- ``{name}``: {one.meaning}; {one.allowed}.{default}"


def setup(app: Any) -> dict[str, bool]:
    app.connect("autodoc-process-docstring", _add_fields)
    return {"parallel_read_safe": True}
