"""What every lab shares: a figure, and how it appears with a kernel and without one."""

import atexit
import threading
from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import Any
from uuid import uuid4
from weakref import WeakSet
from zlib import crc32

import ipywidgets as w
from IPython.display import DisplayHandle

from memlab.labs.workers import (
    ForegroundWorker,
    Worker,
    current_cell_run,
    someone_is_there,
    works_in_foreground,
)
from memlab.plots import page
from memlab.plots.style import ShownFigure

_UNSAVED = (
    '<div class="memlab-unsaved"><p class="memlab-notice" role="status"><b>Saving the notebook '
    "will keep an earlier figure, not this one.</b> After a page reload, JupyterLab does not let "
    "a lab change what is saved. Run this cell again, and then set the controls.</p></div>"
)


class StillPicture:
    """An output below the lab that follows its figure, and is hidden while the lab is on the page.

    JupyterLab updates an output only in the page that ran its cell, and the kernel is not told
    when an update is dropped. So each picture has a stamp, and `warning` has a style rule that
    reveals it whenever the page holds a picture with another stamp.
    """

    def __init__(self, title: str) -> None:
        self.warning = w.HTML(layout={"margin": "0"})
        self._title = title
        self._name = f"memlab-still-{uuid4().hex}"
        self._outputs = DisplayHandle()  # one handle updates every cell that shows the lab
        self._following = False
        self.update("", "")

    def display(self, follow: bool) -> None:
        self._outputs.display(self._content, raw=True)
        self._following |= follow

    def update(self, image: str, settings: str) -> None:
        """`image` is HTML, and `settings` is text that says what it shows."""
        stamp = f"memlab-stamp-{crc32((image + settings).encode())}"
        note = (
            f"A still picture of the lab “{self._title}”: {settings}. To use its controls, run "
            "this cell in Jupyter:"
        )
        caption = f"<p><i>{escape(note)} <code>memlab lab</code> opens it.</i></p>"
        self._content = {
            "text/html": f'<div class="{self._name} {stamp}">{image}{caption}</div>',
            "text/plain": f"{note} memlab lab opens it.",
        }
        if self._following:
            self._outputs.update(self._content, raw=True)
        # A saved notebook keeps the picture but not these rules, so there the picture shows.
        self.warning.value = f"""<style>
            .{self._name} {{ display: none; }}
            .jp-OutputArea:has(.{self._name}:not(.{stamp})) .for-{self._name} .memlab-unsaved {{
                visibility: visible; max-height: 20em; transition: 0s 1s;
            }}</style><div class="for-{self._name}">{_UNSAVED}</div>"""


_STYLE = Path(__file__).with_name("lab.css").read_text(encoding="utf-8")
_labs: "WeakSet[Lab]" = WeakSet()


class Lab:
    """Subclasses call `_arrange` once, and `_show_figure` whenever there is a new one."""

    title: str

    def __init__(self) -> None:
        self.controls: dict[str, Any] = {}
        self.figure = w.HTML()  # an Image widget cannot have alt text
        self.widget = w.VBox(layout={"max_width": "960px", "padding": "0 6px"})
        self.widget.add_class("memlab-lab")
        self._lock = threading.RLock()
        self._still = StillPicture(self.title)
        self._in_foreground = works_in_foreground()
        self._workers: list[Worker] = []
        self._made_in = current_cell_run()
        self._stop_the_labs_that_this_replaces()

    def wait(self, timeout: float | None = None) -> Any:
        """Block until background work is done, and raise any error that it met."""

    def _new_worker(
        self, on_error: Callable[[Exception], None], on_interrupt: Callable[[], None]
    ) -> Worker:
        """Only work in the foreground is reached by the kernel's interrupt."""
        worker = (
            ForegroundWorker(on_error, on_interrupt) if self._in_foreground else Worker(on_error)
        )
        self._workers.append(worker)
        return worker

    def _replaced(self) -> None:
        """Its cell has been run again, so it must leave no work going on."""

    def _stop_the_labs_that_this_replaces(self) -> None:
        if now := self._made_in:
            for lab in list(_labs):
                if lab._made_in and lab._made_in.cell == now.cell and lab._made_in != now:
                    lab._made_in = None
                    lab._replaced()

    def _arrange(self, introduction: str, *rows: w.Widget) -> None:
        """One of the `rows` is the figure. With no kernel, it is the only one that shows."""
        no_kernel = w.HTML(
            f'<style>{_STYLE}</style><p class="memlab-notice" role="status"><b>The lab '
            f"“{self.title}” has no kernel.</b> This is its last figure. To use its controls, "
            "run its cell again.</p>"
        )
        heading, at = w.HTML(f"<p><b>{self.title}.</b> {introduction}</p>"), rows.index(self.figure)
        self.widget.children = (
            no_kernel.add_class("memlab-no-kernel"),
            _needing_a_kernel(heading, *rows[:at]),
            self._still.warning,
            self.figure,
            _needing_a_kernel(*rows[at + 1 :]),
        )
        _labs.add(self)

    def _as_html(self, figure: ShownFigure, alt: str) -> str:
        self._drawn = figure, alt
        return figure.as_html(alt)

    def _show_figure(self, image: str, settings: str | None = None) -> None:
        """Show a figure's `_as_html`. Its still copy names `settings`, or else the controls."""
        if settings is None:
            settings = ", ".join(f"{x.description} {x.value}" for x in self.controls.values())
        with self._lock:
            self.figure.value = image
            self.figure.remove_class("memlab-outdated")
            self._still.update(image, settings)
            self._settings_shown = settings

    def _ipython_display_(self) -> None:
        if live := someone_is_there():
            DisplayHandle().display(self.widget)
        else:
            self.wait()
            self._still.update(page.picture(*self._drawn), self._settings_shown)
        with self._lock:
            self._still.display(follow=live)
        for worker in self._workers:
            worker.shown()


def _needing_a_kernel(*rows: w.Widget) -> w.VBox:
    return w.VBox(rows).add_class("memlab-needs-kernel")


@atexit.register
def _mark_as_exited() -> None:
    # ipywidgets notices a restart, but not a shutdown.
    for lab in list(_labs):
        lab.widget.add_class("memlab-exited")
