"""The labs in a real kernel that takes itself for Colab's, with this file as the page."""

import sys
import time

import pytest
from jupyter_client.manager import start_new_kernel

from memlab import SettingsError
from memlab.labs import workers
from memlab.labs.workers import ForegroundWorker

AS_ON_COLAB = """
import sys, threading
from memlab.widgets import *

sys.modules["google.colab"] = sys
senders, session = set(), get_ipython().kernel.session

def send(stream, kind, *rest, send=session.send, **named):
    name = kind if isinstance(kind, str) else kind["msg_type"]
    if name.startswith("comm") or "display" in name:
        senders.add(threading.current_thread().name)
    return send(stream, kind, *rest, **named)

session.send = send
"""


class Page:
    """Like Colab's, it hears only what is sent while the kernel is answering it."""

    def __init__(self, manager, client):
        self.manager, self.client = manager, client

    def run(self, code):
        return list(self._answer(self.client.execute(code, allow_stdin=True)))

    def value(self, expression):
        heard = self.run(f"print(repr({expression}))")
        return eval("".join(x["content"]["text"] for x in heard if x["msg_type"] == "stream"))

    def move(self, control, value):
        return self._tell(control, {"method": "update", "state": {"value": value}})

    def click(self, button):
        return list(self._tell(button, {"method": "custom", "content": {"event": "click"}}))

    def shown(self, widget, heard):
        """The values that the widget was given, in order."""
        name = self.value(f"{widget}.model_id")
        states = [
            x["content"]["data"]["state"] for x in heard if x["content"].get("comm_id") == name
        ]
        return [state["value"] for state in states if "value" in state]

    def _tell(self, widget, data):
        content = {"comm_id": self.value(f"{widget}.model_id"), "data": data}
        self.client.shell_channel.send(request := self.client.session.msg("comm_msg", content))
        return self._answer(request["header"]["msg_id"])

    def _answer(self, request):
        while True:
            message = self.client.get_iopub_msg(timeout=240)
            assert message["msg_type"] != "error", message["content"]
            if message["parent_header"].get("msg_id") == request:
                if message["content"].get("execution_state") == "idle":
                    return
                yield message


@pytest.fixture(scope="module")
def started():
    manager, client = start_new_kernel()
    try:
        (page := Page(manager, client)).run(AS_ON_COLAB)
        yield page
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


@pytest.fixture
def page(started):
    yield started
    assert started.value("senders") == {"MainThread"}
    assert "memlab-lab" not in started.value("[x.name for x in threading.enumerate()]")


@pytest.mark.slow
def test_a_slider_trains_and_redraws_before_the_kernel_is_idle(page):
    page.run("lab = PPOLab()\nlab")
    heard = list(page.move("lab.controls['clip']", 0.3))
    statuses, figures = (page.shown(x, heard) for x in ("lab.panel.status", "lab.figure"))
    assert any("Training on" in status for status in statuses)
    assert "Finished: trained here" in statuses[-1]
    assert "clip=0.3" in figures[-1] and "return" in figures[-1].partition("alt=")[2]
    assert page.value("lab.result.settings.clip") == 0.3
    assert page.value("lab.panel.stop.layout.display") == "none"


@pytest.mark.slow
def test_a_lab_with_no_stored_result_is_shown_first_and_then_trains(page):
    page.run("lab = PPOLab(clip=0.1)")
    assert page.value("lab.result") is None
    heard = page.run("lab")
    kinds = [x["msg_type"] for x in heard]
    assert kinds.index("display_data") < kinds.index("comm_msg")
    assert "Finished: trained here" in page.shown("lab.panel.status", heard)[-1]


@pytest.mark.slow
def test_an_interrupt_stops_a_run_and_train_starts_it_again(page):
    page.run("lab = PPOLab(steps=2**24)")
    heard, interrupted = [], False
    for message in page.move("lab.controls['clip']", 0.3):
        heard.append(message)
        if "Training on" in str(message["content"]) and not interrupted:
            page.manager.interrupt_kernel()
            interrupted = True
    assert "Stopped. Press Train" in page.shown("lab.panel.status", heard)[-1]
    page.run("lab = PPOLab(clip=0.1)\nlab.stop()")
    assert "Finished" in page.shown("lab.panel.status", page.click("lab.panel.train"))[-1]


@pytest.mark.slow
def test_the_labs_that_do_not_train_redraw_too(page):
    page.run("lab = LineageLab()\nlab")
    assert page.shown("lab.figure", page.click("lab.back"))
    page.run("lab = PlayLab(seed=0)\nlab")
    while not page.value("lab.over"):
        heard = page.click("lab.symbols[0]")
    yours, with_the_agents = page.shown("lab.figure", heard)
    assert yours != with_the_agents


@pytest.mark.parametrize(
    ("on_colab", "variable", "foreground"),
    [
        (False, "", False),
        (True, "", True),
        (False, "foreground", True),
        (True, "background", False),
    ],
)
def test_colab_chooses_the_mode_unless_the_variable_does(
    monkeypatch, on_colab, variable, foreground
):
    if on_colab:
        monkeypatch.setitem(sys.modules, "google.colab", sys)
    monkeypatch.setenv("MEMLAB_LABS", variable)
    assert workers.works_in_foreground() == foreground


def test_an_unknown_mode_is_refused(monkeypatch):
    monkeypatch.setenv("MEMLAB_LABS", "1")
    with pytest.raises(SettingsError, match="must be foreground or background; got '1'"):
        workers.works_in_foreground()


def test_drawings_that_come_too_often_are_skipped_but_never_the_last(monkeypatch):
    clock, drawn = [0], []
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])
    trainer, painter = (ForegroundWorker(pytest.fail, pytest.fail) for _ in range(2))

    def draw(chunk):
        drawn.append(chunk)
        clock[0] += 1

    def train(cancelled):
        for chunk in range(9):
            clock[0] += 1
            painter.submit(lambda _, chunk=chunk: draw(chunk))

    trainer.submit(train)
    assert drawn == [0, 3, 6, 8]


def test_a_failed_drawing_is_reported_and_can_cancel_the_training():
    seen = []
    trainer = ForegroundWorker(pytest.fail, pytest.fail)
    painter = ForegroundWorker(
        lambda error: (seen.append(type(error)), trainer.cancel()), pytest.fail
    )

    def train(cancelled):
        painter.submit(lambda _: 1 / 0)
        seen.append(cancelled.is_set())

    trainer.submit(train)
    assert seen == [ZeroDivisionError, True]
