"""The labs' speed in a browser, beside that of the last release. It needs git's history."""

import re
import shutil
import subprocess
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Locator, Page, expect, sync_playwright

from benchmarks.jupyterlab import drag, open_notebook, run_cell, serving, slider, write_notebook
from benchmarks.timing import spread

RELEASE = "6df8dab"
ROOT = Path(__file__).parents[1]
# Each lab's cell, and how often its slider moves after the first move. Both versions do one work.
LABS = {
    "In context": ("InContextLab(preset='quick', steps=245_760)", 5),
    "With 22,528 steps": ("InContextLab(preset='quick', steps=22_528)", 5),
    "Tours": ("TourLab()", 2),
    "Goal Sequence": ("GoalsLab()", 2),
    "In weights": ("InWeightsLab()", 1),
}
# Notes when a hand last acted, and each change of the figure. The release's is a picture.
WATCH = """(lab) => {
  const drawn = lab.querySelector(".memlab-figure");
  const figure = () => drawn?.innerHTML ?? lab.querySelector("img").src;
  let last = figure();
  lab.changes = [];
  new MutationObserver(() => last === (last = figure()) || lab.changes.push(performance.now()))
    .observe(lab, { subtree: true, childList: true, attributes: true });
  lab.addEventListener("pointerdown", () => (lab.began = performance.now()), true);
  for (const name of ["keydown", "pointerup"])
    addEventListener(name, (event) => (lab.released = event.timeStamp), true);
}"""
_FINISHED = re.compile("Finished: trained here|A stored")


def _changes(lab: Locator) -> list[float]:
    """Once all is quiet, the seconds from the release of a slider to each change of the figure."""
    lab.page.wait_for_timeout(2000)  # looking at the page would slow it
    lab.get_by_text(_FINISHED).wait_for()
    lab.page.wait_for_timeout(1500)
    return lab.evaluate("(lab) => lab.changes.splice(0).map((x) => (x - lab.released) / 1000)")


def _use_the_labs(page: Page) -> dict[str, list[float]]:
    rows = defaultdict(list)
    for index, (name, (_, moves)) in enumerate(LABS.items()):
        run_cell(page, index)
        lab = page.locator(".memlab-lab").nth(index)
        lab.locator(".memlab-figure svg, img").first.wait_for()
        lab.evaluate(WATCH)
        _changes(lab)
        for move in range(1 + moves):
            before = lab.locator("code").text_content()
            slider(lab, "Visibility").get_by_role("slider").press("ArrowLeft")
            expect(lab.locator("code")).not_to_have_text(str(before), timeout=60_000)
            first, *_, last = _changes(lab) * 2
            if not move:
                rows[f"{name}, first move"].append(last)
                continue
            rows[f"{name}, first curve"].append(first)
            rows[f"{name}, finished"].append(last)
            if index == 0:
                there_and_back = range(19, 0, -1) if move % 2 else range(2, 21)
                shares = (n / 20 for n in there_and_back)
                drag(lab, "Visibility in the generations", *shares, milliseconds=50)
                changes, held = _changes(lab), lab.evaluate("(x) => (x.released - x.began) / 1000")
                rows["Dragging, frames a second"].append(sum(x < 0 for x in changes) / held)
                rows["Dragging, finished"].append(changes[-1])
    return rows


def _measure(page: Page, library: Path) -> dict[str, list[float]]:
    with TemporaryDirectory() as home:  # with an empty cache
        variables = {"PYTHONPATH": str(library), "JAX_COMPILATION_CACHE_DIR": f"{home}/cache"}
        with serving(Path(home), **variables) as server:
            cells = (f"from memlab.widgets import *\n{code}" for code, _ in LABS.values())
            write_notebook(server, "speed", *cells)
            open_notebook(page, server, "speed")
            return _use_the_labs(page)


def main() -> None:
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        archive = Path(folder, "release.zip")
        subprocess.check_call(["git", "archive", "-o", archive, RELEASE], cwd=ROOT)
        shutil.unpack_archive(archive, folder)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        then, now = (_measure(browser.new_page(), library) for library in (Path(folder), ROOT))
    print(f"| | {RELEASE} | Now |")
    for row in now:
        print(f"| {row} | {spread(then[row])} | {spread(now[row])} |")
