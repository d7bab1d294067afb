"""The built decks, opened from file:// in Chromium with the network blocked."""

import re
from pathlib import Path

import pytest
from build_slides import build_slides
from built import BOOK
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

DECKS = sorted(path.stem for path in BOOK.parent.glob("slides/*.md"))
PROBLEMS = (Path(__file__).parent / "slides.js").read_text(encoding="utf-8")
EACH_SLIDE = f"""async () => {{
  const found = [], frame = () => new Promise(requestAnimationFrame);
  for (let n = 0; n < Reveal.getTotalSlides(); n++) {{
    Reveal.slide(n);
    for (let wait = 0; wait < 3; wait++) await frame();
    found.push(...(\n{PROBLEMS}\n)());
  }}
  return found;
}}"""


def opened(visit, name):
    page = visit(f"slides/{name}")
    page.set_viewport_size({"width": 960, "height": 540})
    page.wait_for_function("Reveal.isReady()")
    return page


@pytest.mark.parametrize("name", DECKS)
def test_every_slide_fits_and_can_be_read(visit, name):
    assert opened(visit, name).evaluate(EACH_SLIDE) == []


@pytest.mark.parametrize("name", ["05-learning-to-learn", "10-two-harder-worlds"])
def test_a_game_still_fits_once_it_is_played(visit, name):
    page = opened(visit, name)
    page.evaluate("""document.querySelectorAll(".memlab-in-page").forEach((figure) => {
      const buttons = [...figure.querySelectorAll("button")];
      const symbols = buttons.filter((x) => x.textContent.length == 1);
      for (let round = 0; round < 4; round++) symbols.forEach((x) => x.click());
      buttons.find((x) => x.textContent == "Show the map")?.click();
    })""")
    assert page.evaluate(EACH_SLIDE) == []


def test_a_spoilt_slide_is_caught(visit):
    page = opened(visit, "04-memory")
    page.add_style_tag(content="li, h2 { font-size: 90px !important } img { width: 9% !important }")
    found = "\n".join(page.evaluate(EACH_SLIDE))
    assert all(x in found for x in ("does not fit", "title is too long", "the picture's text"))


def test_an_equation_that_runs_into_the_picture_beside_it_is_caught(visit):
    page = opened(visit, "11-memories")
    page.add_style_tag(content=".from-book.beside { flex: 4 !important }")
    assert any("too wide for its column" in x for x in page.evaluate(EACH_SLIDE))


def test_a_lecturer_can_present_with_notes_and_print(visit):
    page = opened(visit, "07-generations")
    slides, address = page.evaluate("Reveal.getTotalSlides()"), page.url.partition("#")[0]
    page.keyboard.press("ArrowRight")
    notes = page.evaluate("Reveal.getCurrentSlide().querySelector('aside.notes').textContent")
    with page.expect_popup() as speaker:
        page.keyboard.press("s")
    speaker.value.get_by_text(notes[:40]).wait_for()
    speaker.value.close()
    for query, sheets in (("", 1), ("&showNotes=separate-page", 2)):
        page.goto(f"{address}?print-pdf{query}")
        page.locator(".pdf-page").first.wait_for()
        pdf = page.pdf(prefer_css_page_size=True)
        assert len(re.findall(rb"/Type /Page\b", pdf)) == sheets * slides


def slide_with(page, selector):
    """Go to the first slide that has one, and return its number."""
    return page.evaluate(
        """(selector) => {
          const number = Reveal.getSlides().findIndex((x) => x.querySelector(selector));
          return Reveal.slide(number), number;
        }""",
        selector,
    )


def test_the_notes_window_and_the_projector_repeat_each_others_moves(visit):
    page = opened(visit, "10-two-harder-worlds")
    slide_with(page, ".memlab-live")
    here = page.locator(".present figure")
    here.get_by_role("slider", name="Seed").press("End")  # before there are any notes
    with page.expect_popup() as speaker:
        page.locator(".present h2").click()
        page.keyboard.press("s")
    copy = speaker.value.frame_locator("#current-slide iframe")
    there = copy.locator(".present figure")
    expect(there).to_contain_text("seed 4 alone", timeout=60_000)  # it loads the deck twice
    there.get_by_role("slider", name="Seed").press("ArrowLeft")
    expect(here).to_contain_text("seed 3 alone")
    here.get_by_role("slider", name="Seed").press("ArrowLeft")
    expect(there).to_contain_text("seed 2 alone")

    slide_with(page, ".predict")
    copy.locator(".present .choices button").first.click()
    expect(page.locator(".present .choices button").first).to_contain_text("Your guess")
    speaker.value.close()


@pytest.mark.parametrize("key", ["PageDown", "ArrowRight"])
def test_after_a_slider_is_touched_a_clicker_still_changes_the_slide(visit, key):
    page = opened(visit, "10-two-harder-worlds")
    number = slide_with(page, ".memlab-live")
    slider = page.get_by_role("slider", name="Seed").first.element_handle()
    slider.focus() if key == "PageDown" else slider.click()
    value = slider.input_value()
    page.keyboard.press(key, delay=50)
    assert (page.evaluate("Reveal.getIndices().h"), slider.input_value()) == (number + 1, value)


def test_a_vote_shows_its_answer_only_after_a_guess_and_is_not_kept(visit):
    page = opened(visit, "10-two-harder-worlds")
    slide_with(page, ".predict")
    slide = page.locator("section.present:not(.stack)")
    answer = int(re.search(r"answer is option (\d)", slide.locator(".notes").text_content())[1])
    assert "The result" not in slide.inner_text()
    slide.locator(".choices button").first.click()
    assert "The result" in slide.locator(".choices button").nth(answer - 1).inner_text()
    page.reload()
    page.wait_for_function("Reveal.isReady()")
    slide_with(page, ".predict")
    expect(slide).to_contain_text("Choose one.")


def test_the_hand_out_has_every_prediction_and_no_other_slide_or_note(visit):
    page = visit("slides/07-generations")
    page.goto(f"{page.url.partition('#')[0]}?print-pdf&predictions")
    page.locator(".pdf-page").first.wait_for()
    source = (BOOK.parent / "slides/07-generations.md").read_text(encoding="utf-8")
    titles = page.locator("h2").all_inner_texts()
    assert len(titles) == source.count("## Predict: ") > 0
    assert all(title.startswith("Predict: ") for title in titles)
    assert not re.search("answer is|The result", page.locator(".slides").inner_text())


def test_a_slide_that_asks_for_what_the_book_lacks_fails_the_build(tmp_path, capsys):
    deck = tmp_path / f"{DECKS[0]}.md"
    deck.write_text("# Deck\n\n{number}`8: it scores #`\n\n:::{book} 8: Training happens once\n:::")
    assert build_slides(tmp_path, tmp_path / "out") == 0
    page = (tmp_path / "out" / f"{DECKS[0]}.html").read_text(encoding="utf-8")
    assert "<p>22.8</p>" in page
    assert "<svg" in page

    deck.write_text(
        "# Deck\n\n{number}`8: it scored #`\n\n:::{book} 8: Training never ends\n:::\n\n"
        "## Predict: which?\n\n1. This\n2. That\n\n:::{notes}\nThe answer is option 3.\n:::"
    )
    assert build_slides(tmp_path, tmp_path / "out") != 0
    errors = capsys.readouterr().err
    assert ".md:3: ERROR: 'it scored #' must" in errors
    assert ".md:5: ERROR: 'Training never ends' must" in errors
    assert ".md:8: ERROR: a prediction needs" in errors
