"""A quick look in Firefox. Every other test of the pages is in Chromium."""

import os
import re
import shutil

import pytest
from built import HTML
from firefox import launched

pytestmark = pytest.mark.browser

FRACTIONS = """() => [...document.querySelectorAll(".equation mfrac")].map((fraction) => {
  const [above, below] = [...fraction.children].map((x) => x.getBoundingClientRect());
  return above.height > 5 && below.top >= above.bottom;
})"""
TRAIN = """async () => {
  const figure = document.querySelector(".memlab:has(#live-opening)");
  const button = figure.querySelector(".primary");
  button.click();
  while (button.textContent !== "Another seed") await new Promise((go) => setTimeout(go, 100));
  const line = figure.querySelector("path[stroke='#1f83c6']").getBoundingClientRect();
  return [figure.querySelector("[role=status]").textContent, line.width, line.height];
}"""
UNFOLD = """() => {
  dispatchEvent(new Event("memlab-skip"));
  for (const fold of document.querySelectorAll("article details")) fold.open = true;
}"""
# Firefox says this of an equation that is only half loaded when it first draws the page.
HALF_LOADED = "Invalid markup: Incorrect number of children"


@pytest.fixture
def tab(tmp_path):
    program = os.environ.get("MEMLAB_FIREFOX") or shutil.which("firefox-esr")
    program = program or shutil.which("firefox")
    if program is None:
        missing = pytest.fail if os.environ.get("MEMLAB_REQUIRE_BROWSER") else pytest.skip
        missing("no Firefox: put firefox on the path, or name one in MEMLAB_FIREFOX")
    with launched(program, tmp_path) as opened:
        yield opened


def test_equations_are_laid_out_and_the_front_page_trains_and_draws(tab):
    tab.open((HTML / "course/primer-probability.html").as_uri())
    tab.evaluate(UNFOLD)
    assert set(tab.evaluate(FRACTIONS)) == {True}

    tab.open((HTML / "index.html").as_uri())
    tab.evaluate(UNFOLD)
    status, width, height = tab.evaluate(TRAIN)
    first, last = map(float, re.findall(r"gets (\d+\.\d)", status))
    assert first < 3.9 and last > 15
    assert width > 100 and height > 50

    tab.evaluate("() => console.error('heard')")
    assert [x for x in tab.errors if not x.startswith(HALF_LOADED)] == ["heard"]
