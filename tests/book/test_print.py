"""What comes out of the printer, from PDFs that Chromium makes."""

import re

import numpy as np
import pytest
from built import PAGES
from pypdfium2 import PdfDocument

import exam
from exam.printing import as_html

pytestmark = pytest.mark.browser

SHEETS = [name for name in PAGES if name.startswith("course/problems-")]
THEME = "document.documentElement.dataset.theme"
FOLDS = """(html) => document.querySelector("article > section").innerHTML = html"""


def printed(page, paper="A4", **options):
    return PdfDocument(page.pdf(format=paper, **options))


def texts(pdf):
    """Each page's words, above its footer."""
    return [" ".join(leaf.get_textpage().get_text_bounded(bottom=40).split()) for leaf in pdf]


def assert_each_page_starts_a_question(page, paper):
    titles = page.locator("section :is(h2, h3)").all_text_contents()
    starts = tuple(title.replace(" ", "")[:12] for title in titles)
    _front, *rest = leaves = texts(printed(page, paper))
    assert rest
    assert [x[:60] for x in rest if not x.replace(" ", "").startswith(starts)] == []
    return " ".join(leaves)


@pytest.mark.parametrize(
    ("name", "background"), [("course/exam", False), ("chapters/03-ppo", True)]
)
def test_the_dark_theme_prints_as_the_light_one_does_and_then_comes_back(visit, name, background):
    # From a phone's width, a print may get either the narrow or the wide version of a picture.
    visit("course/exam").set_viewport_size({"width": 1280, "height": 800})
    page = visit(name)

    def inked(theme):
        page.evaluate(f"{THEME} = '{theme}'")
        pdf = printed(page, print_background=background, page_ranges="1-3")
        assert page.evaluate(THEME) == theme
        return np.stack([leaf.render(grayscale=True).to_numpy().copy() for leaf in pdf])

    dark = inked("dark")
    assert np.median(dark) == 255 and (dark < 100).mean() > 0.002
    assert np.array_equal(dark, inked("light"))


@pytest.mark.parametrize("name", [*SHEETS, "course/exam", "course/exam-scheme"])
def test_a_hand_out_has_whole_questions_and_no_words_for_the_screen(visit, name):
    text = assert_each_page_starts_a_question(visit(name), "Letter")  # the shorter paper
    assert re.findall("Solution|is folded|you open|goes with the|Contents|Previous", text) == []


@pytest.mark.parametrize("write", [exam.paper, exam.scheme])
def test_the_exam_command_gives_each_question_one_page(visit, write):
    page = visit("course/exam")
    page.set_content(as_html(write(0)))
    for paper in ("A4", "Letter"):
        assert_each_page_starts_a_question(page, paper)


def test_a_folded_answer_stays_off_the_paper_and_an_optional_section_does_not(visit):
    page = visit("course/exam")
    page.evaluate(
        FOLDS,
        """<details><summary>Solution</summary>Folded.</details>
        <details open><summary>Solution</summary>Opened.</details>
        <details><summary>Why?</summary>Because.</details>
        <details><summary>The derivation</summary>Steps.</details>
        <section class="further"><details><summary>Open it</summary>More.
          <details><summary>Hint</summary>Try.</details>
        </details></section>""",
    )
    assert texts(printed(page)) == ["Solution Opened. Why? The derivation Steps. More."]
    assert page.locator("article details[open]").count() == 1
