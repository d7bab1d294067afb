"""What every lab shares. Its work is a generator, which does one short chunk at each `next`.

The page asks for a chunk, draws the answer, and asks again; `wait` does the same with no page.
Nothing happens unless one of them asks, so a lab needs no thread.
"""

import time
from collections.abc import Callable, Iterator
from html import escape
from typing import Any, ClassVar

from IPython.display import display

from memlab.labs.controls import Control
from memlab.labs.screen import Screen, someone_is_there
from memlab.plots.in_page import embedded
from memlab.plots.style import setting_in_words


class Lab:
    title: ClassVar[str]
    introduction: ClassVar[str]
    table: dict[str, Control]  # by the name that `set` takes
    script: ClassVar[str] = "charts.js"  # its `show` draws the figure

    def __init__(self) -> None:
        self._screens: list[Screen] = []
        self._work: Iterator[None] | None = None
        self._stopped = False
        self._error: Exception | None = None

    def set(self, **changes: Any) -> None:
        raise NotImplementedError

    def wait(self, timeout: float | None = None) -> Any:
        """Do the work that is left, and raise any error that it met."""
        began = time.monotonic()
        while self._busy:
            if timeout is not None and time.monotonic() - began > timeout:
                raise TimeoutError(f"the lab is still working after {timeout} s")
            self._advance()
        if self._error:
            raise self._error

    def _values(self) -> dict[str, Any]:
        """What each control shows."""
        raise NotImplementedError

    def _idle(self) -> dict[str, str]:
        """The controls that can have no effect now, each with the reason."""
        return {}

    def _state(self) -> dict[str, Any]:
        """What `lab.js` shows: the data of a `figure`, a `status`, and perhaps more."""
        raise NotImplementedError

    def _actions(self) -> dict[str, Callable[..., None]]:
        """What the page may ask for."""
        return {"advance": self._advance}

    @property
    def _busy(self) -> bool:
        return self._work is not None and not self._stopped

    def _begin(self, work: Iterator[None]) -> None:
        """In place of any other. It must yield before it compiles, so that the page can say so."""
        self._work, self._stopped, self._error = work, False, None
        self._advance()

    def _advance(self) -> None:
        if self._work is None or self._stopped:
            return
        work, self._work = self._work, None  # unless it yields, it is over
        try:
            next(work)
            self._work = work
        except StopIteration:
            pass
        except Exception as error:
            self._error = error
        finally:
            self._show()

    def _show(self) -> None:
        if self._screens:
            state = self._state() | {"busy": self._busy, "caption": self._caption()}
            if self._error:
                state["status"] = f"Failed. {type(self._error).__name__}: {self._error}"
            for screen in self._screens:
                screen.show(state, self._values(), self._idle())

    @property
    def _labels(self) -> dict[str, str]:
        return {name: control.label for name, control in self.table.items()}

    def _settings_in_words(self) -> str:
        values = self._values()
        return "; ".join(setting_in_words(x, values[x], 3, self._labels) for x in self.table) + "."

    def _caption(self) -> str:
        how = "For its controls, run this cell in Jupyter, which the command “memlab lab” starts."
        return f"A still of the lab “{self.title}”. {self._settings_in_words()} {how}"

    def _ipython_display_(self) -> None:
        if not (live := someone_is_there()):
            self.wait()
        state, caption = self._state(), self._caption()
        words = f"<p>{escape(state.get('headline', ''))}</p><p><small>{escape(caption)}</small></p>"
        figure = embedded(self.script, state["figure"]) if state["figure"] else ""
        still = {
            "text/html": f"<figure>{figure}<figcaption>{words}</figcaption></figure>",
            "text/plain": caption,
        }
        if live:
            self._open().display(still)
        else:
            display(still, raw=True)

    def _open(self) -> Screen:
        heading = f"<p><b>{self.title}.</b> {self.introduction}</p>"
        actions = self._actions() | {"set": self.set}
        screen = Screen(heading, self.table, self.script, actions, self._screens.remove)
        self._screens.append(screen)
        self._show()
        return screen
