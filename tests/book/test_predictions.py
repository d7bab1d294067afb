"""A reader sees nothing below a prediction until they have guessed."""

import pytest
from built import BOOK, CHAPTERS
from playwright.sync_api import expect

from memlab import SettingsError, book

pytestmark = pytest.mark.browser

ASKING = [f"chapters/{name}" for name in CHAPTERS]
ASKING += [f"course/{x.stem}" for x in sorted(BOOK.glob("course/pr[io][mj]*-*.md"))]
# Answers each in turn, and reports what could be seen below it before that, and at the end.
WALK = """() => {
  const parts = [...document.querySelectorAll("article :is(h2, p, figure, table, pre, .memlab)")];
  const seenBelow = (asked) => parts.filter((x) => x.checkVisibility() && !asked.contains(x)
    && asked.compareDocumentPosition(x) & Node.DOCUMENT_POSITION_FOLLOWING).length;
  return [...document.querySelectorAll(".memlab-predict:not(.further *)")].map((asked) => {
    const before = [asked.checkVisibility(), seenBelow(asked), /The result/.test(asked.innerText)];
    asked.querySelector(".pad")?.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowUp" }));
    asked.querySelector("button").click();
    return [...before, seenBelow(asked) > 0];
  });
}"""


@pytest.mark.parametrize("name", ASKING)
def test_nothing_below_a_prediction_shows_until_it_is_made(visit, name):
    page = visit(name, whole=False)
    walked = page.evaluate(WALK)
    assert walked and walked == [[True, 0, False, True]] * len(walked)
    assert page.locator("article h2").last.is_visible()
    assert "Predict." not in " ".join(page.locator("blockquote").all_text_contents())


def test_a_guess_stands_beside_the_result_and_outlasts_a_reload(visit):
    page = visit("chapters/12-two-harder-worlds", whole=False)
    asked = page.locator(".memlab-predict").first
    wrong, right = (asked.get_by_role("button", name=f"{n}. ") for n in (1, 2))
    wrong.press("Enter")
    right.press("Enter")  # too late
    page.reload()
    expect(wrong).to_contain_text("Your guess")
    expect(right).to_contain_text("The result")
    expect(right).not_to_contain_text("Your guess")
    asked.get_by_role("button", name="Guess again").click()
    expect(asked).not_to_contain_text("The result")
    expect(page.locator("article figure").last).to_be_hidden()


def test_a_sketch_follows_one_quick_stroke_and_is_then_drawn_beside_the_stored_runs(visit):
    from memlab import InContext, studies

    page = visit("chapters/12-two-harder-worlds")
    asked = page.locator(".memlab-predict", has=page.locator(".pad")).first.element_handle()
    done = asked.query_selector("text=Show the result")
    assert done.get_attribute("aria-disabled") == "true"
    done.scroll_into_view_if_needed()
    pad = asked.query_selector(".pad")
    pad.hover(position={"x": 1, "y": 1})
    page.mouse.down()
    box = pad.bounding_box()
    page.mouse.move(box["x"] + box["width"], box["y"] + box["height"])
    page.mouse.up()
    done.click()
    chart = asked.query_selector(".memlab-chart")

    def values_at(key):
        chart.press(key)
        rows = (x.text_content().split() for x in chart.query_selector_all(".memlab-tip div"))
        return {" ".join(x[-2:]): float(x[0]) for x in rows}

    scores = studies.load("goals")[InContext(task="goals")].scores.mean(axis=0)
    first, second, last = map(values_at, ("Home", "ArrowRight", "End"))
    assert [x["Your sketch"] for x in (first, second, last)] == pytest.approx([10, 60 / 7, 0], 0.01)
    assert [first["95% band"], last["95% band"]] == pytest.approx(scores[[0, -1]], abs=0.01)


def test_skipping_a_link_and_print_each_pass_a_prediction(visit):
    page = visit("chapters/12-two-harder-worlds", whole=False)
    ending = page.locator("#what-to-remember")
    expect(ending).to_be_hidden()
    page.emulate_media(media="print")
    expect(ending).to_be_visible()
    page.emulate_media(media="screen")
    page.goto(f"{page.url}#what-to-remember")
    expect(ending).to_be_in_viewport()
    page.goto(page.url.partition("#")[0])
    page.get_by_role("button", name="Skip").first.click()
    expect(ending).to_be_visible()
    expect(page.locator(".further table").first).to_be_hidden()
    page.locator(".further summary").first.click()
    expect(page.locator(".further table").first).to_be_visible()


def test_a_link_to_a_live_figure_and_a_search_result_are_not_kept_waiting(visit):
    page = visit("chapters/08-in-context", whole=False)
    chapter = page.url
    expect(page.locator("#live-map")).to_be_hidden()
    page.goto(f"{chapter}?figure=map&visibility=0.5#live-map")
    expect(page.locator("#live-map")).to_be_in_viewport()
    page.goto(f"{visit('search').url}?q=plateau")
    page.locator("ul.search a[href^='chapters/08']").first.click()
    expect(page.locator("#what-to-remember")).to_be_visible()


def test_an_exercise_page_draws_its_prediction(visit):
    page = visit("exercises/12-two-harder-worlds", whole=False)
    assert "book.predict(" not in page.locator("article").inner_text()
    page.locator(".choices button").first.click()
    expect(page.locator(".memlab-predict")).to_contain_text("Now run the experiment")


def test_an_answer_has_to_be_one_of_the_choices():
    with pytest.raises(SettingsError, match="answer must be a whole number from 1 to 2; got 0"):
        book.predict("Which?", ["This", "That"], answer=0)


def test_a_sketch_shows_every_curve_that_is_given(monkeypatch):
    monkeypatch.setattr("memlab.book.predictions.display", (shown := []).append)
    given = {f"Given {n}": [n, n] for n in range(3)}
    book.sketch("Draw it.", [1, 2], [1, 2], ("Trial", "Score"), (0, 3), given)
    assert all(name in shown[0].data for name in given)
