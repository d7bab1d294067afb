import re

import pytest
from built import HTML

WHOLE = """() => {
  dispatchEvent(new Event("memlab-skip"));
  for (const fold of document.querySelectorAll(".further > details")) fold.open = true;
}"""


@pytest.fixture
def visit(browser):
    """Opens a page, and afterwards fails if it logged an error or used the network."""
    page, problems = browser.new_page(viewport={"width": 390, "height": 800}), []
    page.route(re.compile("^https?:"), lambda route: route.abort())
    page.on("requestfailed", lambda request: problems.append(request.url))
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("console", lambda note: note.type == "error" and problems.append(note.text))

    def opened(name, whole=True):
        """A `whole` page has its predictions skipped, and its optional sections open."""
        page.goto((HTML / f"{name}.html").as_uri())
        if whole:
            page.evaluate(WHOLE)
        return page

    yield opened
    page.close()
    assert problems == []
