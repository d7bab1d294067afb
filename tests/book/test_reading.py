"""Every page can be read, at a phone's width and a laptop's, in both themes; and saved."""

import re
from functools import cache
from itertools import product
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

import nbformat
import pytest
from built import BOOK, CHAPTERS, HTML, PAGES

pytestmark = pytest.mark.browser

HERE = Path(__file__).parent
LEGIBILITY = (HERE / "legibility.js").read_text(encoding="utf-8")
AXE = HERE / "node_modules" / "axe-core" / "axe.min.js"
SERIOUS = """async (rules) => {
  const { violations } = await axe.run({ resultTypes: ["violations"], preload: false, ...rules });
  return violations.filter((x) => ["serious", "critical"].includes(x.impact))
    .flatMap((x) => x.nodes.slice(0, 3).map((node) => `${x.id}: ${node.html.slice(0, 90)}`));
}"""
# A theme changes only colours, and a width changes only the rest.
COLOUR_RULES = ["color-contrast", "link-in-text-block"]
OTHER_RULES = {"rules": {rule: {"enabled": False} for rule in COLOUR_RULES}}
# Code has thousands of coloured words, and axe is slow. One of each kind has every colour.
ONE_OF_EACH_WORD = """() => {
  const seen = new Set();
  for (const word of document.querySelectorAll("pre span, .sig > *")) {
    const kind = `${word.closest(".cell_input, .cell_output")?.className} ${word.className}`;
    seen.has(kind) ? word.remove() : word.checkVisibility() && seen.add(kind);
  }
}"""
SETTLED = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
UNFOLD = "document.querySelectorAll('article details:not([class])').forEach((x) => x.open = true)"
PROSE = """() => {
  const article = document.querySelector("article").cloneNode(true);
  article.querySelectorAll("pre, code, script, style, .sig").forEach((node) => node.remove());
  return article.textContent;
}"""
BROKEN_WORDS = """() => [...document.querySelectorAll("article table")].flatMap((table) => {
  const texts = document.createTreeWalker(table, NodeFilter.SHOW_TEXT), broken = [];
  for (let text; (text = texts.nextNode()); ) {
    for (const { 0: word, index } of text.data.matchAll(/\\w{2,}/g)) {
      const range = new Range();
      range.setStart(text, index);
      range.setEnd(text, index + word.length);
      if (range.getClientRects().length > 1) broken.push(`broken word: ${word}`);
    }
  }
  return broken;
})"""


@cache
def anchors(path):
    return set(re.findall(r'id="([^"]+)"', path.read_text(encoding="utf-8")))


def assert_whole(page):
    for link in map(urlsplit, page.eval_on_selector_all("a[href]", "all => all.map(a => a.href)")):
        if link.scheme == "file":
            target = Path(url2pathname(link.path))
            assert target.is_file()
            assert not link.fragment or unquote(link.fragment) in anchors(target)
    images = page.eval_on_selector_all(
        "article img", "all => all.map(x => [x.alt, x.naturalWidth])"
    )
    assert all(len(alt) > 15 and width > 0 for alt, width in images)
    assert re.findall(r"\$|\\[a-zA-Z(\[]+|\*\*|needs JavaScript", page.evaluate(PROSE)) == []
    assert page.locator(".traceback, .stderr, .widget-slider").count() == 0


def problems_in(page):
    def found(width, theme, *script):
        page.set_viewport_size({"width": width, "height": 800})
        page.evaluate("(theme) => document.documentElement.dataset.theme = theme", theme)
        page.evaluate(SETTLED)
        return [f"{width} {theme} {problem}" for problem in page.evaluate(*script)]

    page.add_script_tag(path=AXE)
    page.add_style_tag(content="* { transition: none !important }")
    page.evaluate(UNFOLD)
    for width, theme in product((390, 1280), ("light", "dark")):
        yield from found(width, theme, LEGIBILITY)
    yield from found(390, "light", BROKEN_WORDS)
    page.evaluate(ONE_OF_EACH_WORD)
    for width, theme in ((390, "light"), (1280, "dark")):
        yield from found(width, theme, SERIOUS, OTHER_RULES)
    for theme in ("light", "dark"):
        yield from found(1280, theme, SERIOUS, {"runOnly": COLOUR_RULES})


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_whole_and_legible_and_saves_its_notebook(visit, name):
    page = visit(name)
    assert_whole(page)
    assert not (found := list(problems_in(page))), "\n".join(found)

    notebook = HTML / "_sources" / f"{name}.ipynb"
    button = page.locator("a.btn-download-source-button")
    assert button.count() == notebook.exists()
    if notebook.exists():
        page.get_by_label("Download this page").click()
        with page.expect_download() as started:
            button.click()
        folder, _, stem = name.rpartition("/")
        ending = {"chapters": "-chapter", "solutions": "-solutions"}.get(folder, "")
        assert started.value.suggested_filename == f"{stem}{ending}.ipynb"
        nbformat.validate(saved := nbformat.read(started.value.path(), 4))
        assert saved == nbformat.read(notebook, 4)


def test_a_spoilt_page_is_caught(visit):
    page = visit("chapters/02-policy-gradient")
    page.add_style_tag(
        content="""picture img { width: 200px } figure > svg { width: 150px !important }
        .equation math { font-size: 3em !important } article p { color: #888 }"""
    )
    found = "\n".join(problems_in(page))
    for problem in ("small: The probability", "small: action", "cut off"):
        assert f"390 light {problem}" in found
    assert "1280 light color-contrast" in found


@pytest.mark.parametrize("name", CHAPTERS)
def test_a_solution_has_its_own_title_and_no_markers(name):
    html = (HTML / "solutions" / f"{name}.html").read_text(encoding="utf-8")
    assert f"<title>Solutions {int(name[:2])}:" in html
    assert "SOLUTION" not in html


@pytest.mark.parametrize("name", CHAPTERS)
def test_a_chapter_has_a_diagram_and_sources_and_folds_only_real_answers(name):
    text = (BOOK / "chapters" / f"{name}.md").read_text(encoding="utf-8")
    assert "book.diagram(" in text
    sources = re.findall(r"\]\((http[^)]+)\)", text.partition("\n## Read next\n")[2])
    bibliography = (BOOK / "bibliography.md").read_text(encoding="utf-8")
    assert len(sources) >= 2
    assert [source for source in sources if source not in bibliography] == []
    exercises = (BOOK.parent / "solutions" / f"{name}.py").read_text(encoding="utf-8")
    for number in re.findall(r"[\d.]+", " ".join(re.findall('answers="(.*?)"', text))):
        assert f"## {number} " in exercises


def letters_in(text):
    """The symbols in its mathematics, leaving out words, operators and counters."""
    maths = " ".join(re.findall(r"\$+([^$]+)\$+", text))
    maths = re.sub(r"\\(text|begin|end)\{.*?\}", " ", maths)
    greek = "beta gamma delta Delta epsilon zeta eta theta kappa lambda Lambda mu xi pi rho sigma"
    greek += " tau chi omega alpha nu phi psi ell"
    found = re.findall(r"\\math(?:bf|cal)\{\w\}|\\mathbb\{E\}|\\[a-zA-Z]+|[a-zA-Z]", maths)
    named = (x for x in found if "{" in x or len(x) == 1 or x[1:] in greek.split())
    return [x for x in named if x not in "ijn"]


def test_the_notation_has_every_symbol_once():
    page = (BOOK / "notation.md").read_text(encoding="utf-8")
    listed = re.findall(r"\$(.+?)\$", " ".join(re.findall(r"^\| (\$.*?) \|", page, re.MULTILINE)))
    assert len(listed) == len(set(listed))
    known = set(letters_in(" ".join(f"${x}$" for x in listed)))
    for path in (*BOOK.glob("c*/*.md"), *BOOK.parent.glob("solutions/*.py")):
        assert set(letters_in(path.read_text(encoding="utf-8"))) <= known, path.name
