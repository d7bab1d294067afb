"""A training lab's Save button: it never overwrites, and says exactly where the run went."""

from collections.abc import Sequence
from itertools import count
from os import PathLike
from os.path import abspath, expanduser, lexists
from pathlib import Path
from typing import Any

from memlab.errors import MemlabError, RunError
from memlab.runs import saving


def save_seeds(results: Sequence[Any], folder: str | PathLike[str]) -> None:
    """The first seed is the folder's own run, so that `memlab.load(folder)` opens it."""
    if not results:
        raise RunError("there is no finished run to save: press Train, or wait")
    saving.save(results[0], folder)
    for result in results[1:]:
        saving.save(result, Path(folder, f"seed-{result.settings.seed}"))


class SaveButton:
    def __init__(self) -> None:
        self.folder, self._message = _unused("runs/my-run"), ""
        self._results: Sequence[Any] = ()  # that the message is about
        self._saved_in: str | None = None

    def state(self, results: Sequence[Any]) -> dict[str, Any]:
        """The message lasts as long as it is true."""
        if results != self._results and self._message:
            self.folder, self._message, self._saved_in = _unused(self.folder), "", None
        return {"folder": self.folder, "message": self._message, "enabled": bool(results)}

    def press(self, folder: str, results: Sequence[Any]) -> None:
        name = folder.strip()
        twice = (name, results) == (self._saved_in, self._results) and _is_taken(name)
        if not twice:
            self.folder, self._results, self._saved_in = name, results, None
            self._message = self._save(name, results)

    def _save(self, name: str, results: Sequence[Any]) -> str:
        if not name:
            return "Not saved: give the folder a name."
        try:
            if _is_taken(name):
                self.folder = _unused(name)
                return f"Not saved: {name} is in use. Press Save run again to use {self.folder}."
            save_seeds(results, name)
        except MemlabError as error:
            return f"Not saved: {error}"
        self._saved_in = name
        place = abspath(expanduser(name))  # noqa: PTH100, PTH111
        others = ", ".join(f"seed-{one.settings.seed}" for one in results[1:])
        return f"Saved in {place}" + (f", with {others} inside it" if others else "")


def _is_taken(name: str) -> bool:
    folder = expanduser(name)  # noqa: PTH111  (Path's own raises for an unknown user)
    try:
        saving.require_free(Path(folder))
    except RunError:
        return lexists(folder)  # if not, the name itself is at fault, and saving will say how
    return False


def _unused(name: str) -> str:
    """`name`, or else the next that is free: my-run, my-run-2, my-run-3 and so on."""
    if not _is_taken(name):
        return name
    if (path := Path(name)).name in ("", "..") or name == "~":
        return _unused(str(path / "my-run"))
    stem, _, number = name.rstrip("/").rpartition("-")
    if not (stem and number.isdecimal()):
        stem, number = name.rstrip("/"), "1"
    names = (f"{stem}-{n}" for n in count(int(number) + 1))
    return next(fresh for fresh in names if not _is_taken(fresh))
