"""How a lab works beside its kernel: in a thread, or in turn where a page would not show that."""

import atexit
import os
import sys
import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple
from weakref import WeakSet

from IPython.core.getipython import get_ipython

from memlab.errors import SettingsError


class CellRun(NamedTuple):
    cell: str  # the same whenever this cell is run
    request: str  # new each time


def someone_is_there() -> bool:
    """False while a notebook is run by a program, as in a book's build: it allows no typing."""
    return _request().get("content", {}).get("allow_stdin", False)


def works_in_foreground() -> bool:
    """Whether labs must do without threads. Colab does not show what a thread does to a widget."""
    usual = "foreground" if "google.colab" in sys.modules else "background"
    mode = os.environ.get("MEMLAB_LABS") or usual
    if mode not in ("foreground", "background"):
        raise SettingsError(f"MEMLAB_LABS must be foreground or background; got {mode!r}")
    return mode == "foreground"


def current_cell_run() -> CellRun | None:
    """None outside a cell, as in a script or a button's handler."""
    request = _request()
    # Not every front end names its cells. Then a cell is known by its code.
    cell = request.get("metadata", {}).get("cellId") or request.get("content", {}).get("code")
    return CellRun(cell, request["header"]["msg_id"]) if cell else None


def _request() -> dict[str, Any]:
    kernel = getattr(get_ipython(), "kernel", None)
    return kernel.get_parent() if kernel else {}


Task = Callable[[threading.Event], None]  # it should return soon after the event is set

_workers: "WeakSet[Worker]" = WeakSet()


class Worker:
    """One thread, alive only while there is work. A new task cancels the one before."""

    def __init__(self, on_error: Callable[[Exception], None]) -> None:
        self._on_error = on_error
        self._lock = threading.Lock()
        self._waiting: Task | None = None
        self._cancelled = threading.Event()
        self._thread: threading.Thread | None = None
        _workers.add(self)

    def submit(self, task: Task) -> None:
        with self._lock:
            self._cancelled.set()
            self._waiting = task
            if self._thread is None:
                self._thread = threading.Thread(target=self._work, name="memlab-lab", daemon=True)
                self._thread.start()

    def submit_when_shown(self, task: Task) -> None:
        """For a lab's first task. A thread does not hold up the showing, so it starts now."""
        self.submit(task)

    def shown(self) -> None:
        """The lab is on the page."""

    def cancel(self) -> None:
        with self._lock:
            self._cancelled.set()
            self._waiting = None

    def wait(self, timeout: float | None = None) -> None:
        if thread := self._thread:
            thread.join(timeout)
            if thread.is_alive():
                raise TimeoutError(f"the lab is still working after {timeout} s")

    def _work(self) -> None:
        while True:
            with self._lock:
                task, self._waiting = self._waiting, None
                if task is None:
                    self._thread = None
                    return
                cancelled = self._cancelled = threading.Event()
            self._attempt(task, cancelled)

    def _attempt(self, task: Task, cancelled: threading.Event) -> None:
        try:
            task(cancelled)
        except Exception as error:
            if not cancelled.is_set():
                self._on_error(error)


@atexit.register
def _finish_all() -> None:
    # Python aborts if it exits while a thread is inside JAX.
    for worker in list(_workers):
        worker.cancel()
        worker.wait()


_REST = 3  # times as long as the last drawing took, so drawing gets a quarter of the time at most

_involved: list["ForegroundWorker"] = []  # the one that is working, then those it has given tasks


class ForegroundWorker(Worker):
    """Does a task before `submit` returns, while the page is still listening for its answer.

    A task may submit others, as training submits drawings. Those are skipped if they come too
    often, but the last one is always done.
    """

    def __init__(
        self, on_error: Callable[[Exception], None], on_interrupt: Callable[[], None]
    ) -> None:
        super().__init__(on_error)
        self._on_interrupt = on_interrupt
        self._rests_until = 0.0

    def submit(self, task: Task) -> None:
        self.submit_when_shown(task)
        if not _involved:
            self.wait()
            return
        if self not in _involved:
            _involved.append(self)
        if time.monotonic() >= self._rests_until:
            self._do_what_waits()

    def submit_when_shown(self, task: Task) -> None:
        self.cancel()
        self._waiting = task

    def shown(self) -> None:
        self.wait()

    def wait(self, timeout: float | None = None) -> None:
        """Do the work. Nothing else is running that could keep to a `timeout`."""
        _involved.append(self)
        try:
            self._do_all()
        except KeyboardInterrupt:
            self._on_interrupt()
            self._do_all()  # which draws the stopped run
            raise
        finally:
            _involved.clear()

    def _do_all(self) -> None:
        for worker in _involved:
            worker._do_what_waits()

    def _do_what_waits(self) -> None:
        start = time.monotonic()
        task, self._waiting = self._waiting, None
        if task is None:
            return
        self._cancelled = threading.Event()
        self._attempt(task, self._cancelled)
        end = time.monotonic()
        self._rests_until = end + _REST * (end - start)
