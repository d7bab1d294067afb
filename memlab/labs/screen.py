"""One showing of a lab: its widgets, and the still that a saved notebook keeps in their place."""

from collections.abc import Callable
from typing import Any
from weakref import WeakSet

import anywidget
import ipywidgets as w
from IPython.core.getipython import get_ipython
from IPython.display import DisplayHandle, display
from traitlets import Dict, Unicode

from memlab.labs.controls import Control, Form
from memlab.plots.in_page import as_data, source


class Page(anywidget.AnyWidget):
    """Everything below the controls. `lab.js` draws its state, and sends what it asks for."""

    _esm = Unicode().tag(sync=True)
    _css = Unicode().tag(sync=True)
    still = Unicode().tag(sync=True)  # the class of the output that follows it
    state = Dict().tag(sync=True)


class _Box(w.VBox):
    def __repr__(self) -> str:
        """What a notebook shows in its place, where it cannot show widgets."""
        return "This lab's controls need a kernel. Run its cell."


_by_cell: dict[str, tuple[str, "WeakSet[Screen]"]] = {}  # its latest run, and what that showed


class Screen:
    def __init__(
        self,
        heading: str,
        table: dict[str, Control],
        script: str,
        actions: dict[str, Callable[..., None]],
        on_close: Callable[["Screen"], None],
    ) -> None:
        own: dict[str, Any] = {"ping": lambda: None, "keep": self._keep, "close": self.close}
        self._actions = actions | own
        self._on_close, self._still = on_close, DisplayHandle()
        self.form = Form(table, actions["set"])
        self.page = Page(
            _esm=source(script, "lab.js") + "export default labWith(show);",
            _css=source("figures.css", "lab.css"),
            still=f"memlab-still-{self._still.display_id}",
        )
        self.page.on_msg(lambda _, request, buffers: self.answer(**request))
        self.widget = _Box([w.HTML(heading), *self.form.rows, self.page]).add_class("memlab-lab")

    def show(self, state: dict[str, Any], values: dict[str, Any], idle: dict[str, str]) -> None:
        self.form.show(values, idle)
        self.page.state = as_data(state)

    def answer(self, action: str, number: float = 0, **arguments: Any) -> None:
        try:
            self._actions[action](**arguments)
        except BaseException:
            self.page.send({"number": number, "busy": False})  # or it would ask for ever
            raise
        self.page.send({"number": number, "busy": self.page.state["busy"]})

    def display(self, still: dict[str, str]) -> None:
        self._close_those_that_it_replaces()
        display(self.widget)
        html = f'<div class="{self.page.still}">{still["text/html"]}</div>'
        self._still.display(still | {"text/html": html}, raw=True)

    def close(self) -> None:
        """The lab keeps its runs, and can be shown again."""
        if self.widget.comm:
            self._on_close(self)
            _close(self.widget)

    def _keep(self, still: dict[str, str]) -> None:
        self._still.update(still, raw=True)

    def _close_those_that_it_replaces(self) -> None:
        """A page says when a lab leaves it, but not one that puts each output in its own frame."""
        request = _request()
        # Not every front end names its cells. Then a cell is known by its code.
        cell = request.get("metadata", {}).get("cellId") or request["content"]["code"]
        run, screens = _by_cell.get(cell, ("", WeakSet()))
        for screen in list(screens) if run != request["header"]["msg_id"] else ():
            screen.close()
        screens.add(self)
        _by_cell[cell] = request["header"]["msg_id"], screens


def someone_is_there() -> bool:
    """False while a notebook is run by a program, as in a book's build: it allows no typing."""
    return _request().get("content", {}).get("allow_stdin", False)


def _request() -> dict[str, Any]:
    kernel = getattr(get_ipython(), "kernel", None)
    return kernel.get_parent() if kernel else {}


def _close(widget: w.Widget) -> None:
    """A widget stays in the kernel until it is closed, and so do its parts."""
    parts = [getattr(widget, name, None) for name in ("layout", "style")]
    widget.close()
    for part in filter(None, [*getattr(widget, "children", ()), *parts]):
        _close(part)
