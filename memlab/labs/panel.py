"""A training lab's buttons, to train and to save, and the words that say what it is doing."""

from collections.abc import Callable, Sequence
from html import escape
from itertools import count
from os import PathLike
from os.path import expanduser, lexists
from pathlib import Path
from typing import Any

import ipywidgets as w

from memlab.errors import MemlabError, RunError
from memlab.labs.controls import button, help_line, row
from memlab.labs.drawing import View
from memlab.runs import saving

Action = Callable[[], None]

_ACTIVITIES = {
    "starting": "Starting on {device}…",
    "compiling": "Compiling for {device}. Sliders won't need this again.",
    "training": "Training on {device}: {progress:.0%}",
    "measuring": "Measuring on {device}…",
    "stopped": "Stopped. Press Train to run these settings.",
    "done": "Finished: trained here, on {device}.",
}
_IN_PLACE_OF_STOP = (
    "Here the controls wait while the lab trains. To stop a run, interrupt the kernel: "
    "in Colab, <b>Runtime &gt; Interrupt execution</b>."
)


class Panel:
    def __init__(
        self,
        train: Action,
        stop: Action,
        add_seeds: Action,
        clear: Action,
        in_foreground: bool,
        when_stored: str,
    ) -> None:
        self._activities = _ACTIVITIES | {"stored": when_stored}
        self.train = button("Train", train)
        self.stop = button("Stop", stop)
        self.add_seeds = button("Add two seeds", add_seeds)
        self.clear = button("Clear earlier runs", clear)
        self._saving = save = SaveRow()
        self.folder, self.save, self.saved = save.folder, save.button, save.message
        self.progress = w.FloatProgress(max=1, layout={"width": "120px", "flex": "none"})
        self.status, self.headline, self.code = (w.HTML() for _ in range(3))
        self.above: tuple[w.Widget, ...] = (
            row(self.train, self.stop, self.add_seeds, self.clear),
            w.HBox([self.progress, self.status], layout={"align_items": "center"}),
        )
        if in_foreground:  # a click would not be heard until the run was over
            self.stop.layout.display = "none"
            self.above += (w.HTML(help_line(_IN_PLACE_OF_STOP)),)
        self.below = (self.headline, self.code, save.row)

    def show(self, view: View, device: str, headline: str, error: Exception | None = None) -> None:
        activity = "stored" if view.stored and view.activity == "done" else view.activity
        status = escape(self._activities[activity].format(device=device, progress=view.progress))
        if error:
            status = f"<b>Failed.</b> {escape(f'{type(error).__name__}: {error}')}"
        self.status.value = f'<p role="status">{status}</p>'
        self.progress.value = 1 if view.activity == "done" else view.progress
        self.progress.bar_style = "danger" if error else ""
        self.headline.value = f'<p class="memlab-headline"><b>{escape(headline)}</b>&nbsp;</p>'
        code = escape(_same_run_in_python(view))
        self.code.value = f"<p>The same run in Python:</p><pre><code>{code}</code></pre>"
        self.stop.disabled = not view.busy
        self.train.disabled = activity not in ("stored", "stopped")
        self.clear.disabled = not view.earlier
        self.add_seeds.disabled = view.most_seeds
        self._saving.show(view.results)


def _same_run_in_python(view: View) -> str:
    """A whole cell that gives the results on show."""
    each = [result.settings for result in view.results] or [view.settings]
    if len(each) == 1:
        return f"import memlab\nresult = memlab.run(memlab.{each[0]!r})"
    # The settings' own code leaves out a seed of 0, which is the default.
    name, _, arguments = repr(view.settings.in_use().changed(seed=0)).partition("(")
    settings = f"memlab.{name}(seed=seed{'' if arguments == ')' else ', '}{arguments}"
    seeds = [one.seed for one in each]
    return f"import memlab\nresults = [memlab.run({settings}) for seed in {seeds}]"


def save_seeds(results: Sequence[Any], folder: str | PathLike[str]) -> None:
    """The first seed is the folder's own run, so that `memlab.load(folder)` opens it."""
    if not results:
        raise RunError("there is no finished run to save: press Train, or wait")
    saving.save(results[0], folder)
    for result in results[1:]:
        saving.save(result, Path(folder, _subfolder(result)))


class SaveRow:
    """A folder's name, a button, and a message that lasts as long as it is true."""

    def __init__(self) -> None:
        self.folder = w.Text(
            _unused("runs/my-run"), description="Folder", style={"description_width": "initial"}
        )
        self.button = button("Save run", self._save)
        self.message = w.HTML()
        self.row = row(self.folder, self.button, self.message)
        self._results: tuple[Any, ...] = ()
        self._saved_in: str | None = None

    def show(self, results: tuple[Any, ...]) -> None:
        self.button.disabled = not results
        if results != self._results:
            self._results, self.message.value = results, ""
            if self._saved_in and self.folder.value.strip() == self._saved_in:
                self.folder.value = _unused(self._saved_in)

    def _save(self) -> None:
        results = self._results
        self._say("Saving…")
        outcome = self._save_in(self.folder.value.strip(), results)
        if results == self._results:  # another seed may have finished meanwhile
            self._say(outcome)

    def _save_in(self, name: str, results: Sequence[Any]) -> str:
        if not name:
            return "Not saved: give the folder a name."
        try:
            if _is_taken(name):
                self.folder.value = fresh = _unused(name)
                return f"Not saved: {name} is in use. Press Save run again to use {fresh}."
            save_seeds(results, name)
        except MemlabError as error:
            return f"Not saved: {error}"
        self._saved_in = name
        if len(results) == 1:
            return f"Saved in {name}"
        others = ", ".join(map(_subfolder, results[1:]))
        return f"Saved in {name}: seed {results[0].settings.seed}, and inside it {others}"

    def _say(self, message: str) -> None:
        self.message.value = f'<p role="status">{escape(message)}</p>'


def _subfolder(result: Any) -> str:
    return f"seed-{result.settings.seed}"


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
