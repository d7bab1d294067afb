"""`memlab lab` in a folder of its own, and a hand on its sliders. The browser tests use it too."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import nbformat
from playwright.sync_api import Locator, Page

_PREFERENCES = {
    "notebook-extension/tracker": {"windowingMode": "none"},  # keep every cell in the page
    "apputils-extension/notification": {"fetchNews": "false"},
    "docmanager-extension/plugin": {"autosave": False},  # it can collide with a test's save
}
_OPTIONS = [
    "--no-browser",
    "--allow-root",
    "--ip=127.0.0.1",
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]


@contextmanager
def serving(home: Path, **variables: str) -> Iterator[dict[str, Any]]:
    """Gives the server's `url`, `token` and `root_dir`."""
    for name, preference in _PREFERENCES.items():
        file = home / f"lab/user-settings/@jupyterlab/{name}.jupyterlab-settings"
        file.parent.mkdir(parents=True)
        file.write_text(json.dumps(preference), encoding="utf-8")
    variables |= {"JUPYTER_CONFIG_DIR": str(home), "JUPYTER_RUNTIME_DIR": str(home)}
    command = [sys.executable, "-m", "memlab", "lab", "--", *_OPTIONS]
    log = (home / "log").open("w")
    with (
        log,
        subprocess.Popen(command, cwd=home, env=os.environ | variables, stderr=log) as process,
    ):
        try:
            while not list(home.glob("jpserver-*-open.html")):  # written after the .json
                if process.poll() is not None:
                    raise RuntimeError((home / "log").read_text(encoding="utf-8"))
                time.sleep(0.2)
            yield json.loads(next(home.glob("jpserver-*.json")).read_bytes())
        finally:
            process.terminate()
            # Having stopped its kernels, JupyterLab can wait for ever on one of its own threads.
            with suppress(subprocess.TimeoutExpired):
                process.wait(10)
            process.kill()


def write_notebook(server: dict[str, Any], name: str, *cells: str) -> None:
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    code = list(map(nbformat.v4.new_code_cell, cells))
    file = Path(server["root_dir"], f"{name}.ipynb")
    nbformat.write(nbformat.v4.new_notebook(cells=code, metadata=kernel), file)


def open_notebook(page: Page, server: dict[str, Any], name: str) -> None:
    page.set_viewport_size({"width": 1366, "height": 1000})
    page.set_default_timeout(240_000)
    page.goto(f"{server['url']}lab/workspaces/{name}/tree/{name}.ipynb?token={server['token']}")
    page.get_by_text("Python 3 (ipykernel) | Idle").wait_for()
    page.keyboard.press("Control+b")  # hide the file browser


def run_cell(page: Page, index: int) -> None:
    page.locator(".jp-CodeCell .cm-content").nth(index).press("Control+Enter")


def slider(lab: Locator, label: str) -> Locator:
    return lab.locator(".widget-slider").filter(has=lab.page.get_by_text(label, exact=True))


def drag(lab: Locator, label: str, *shares: float, milliseconds: int = 0) -> None:
    """Through these shares of the track, resting at each, and then let go."""
    slider(lab, label).get_by_role("slider").hover()
    track: Any = slider(lab, label).locator(".noUi-base").bounding_box()
    lab.page.mouse.down()
    for share in shares:
        lab.page.mouse.move(track["x"] + share * track["width"], track["y"])
        lab.page.wait_for_timeout(milliseconds)
    lab.page.mouse.up()
