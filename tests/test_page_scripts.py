"""The scripts that draw figures in a page, each on a page of its own."""

import re
from itertools import combinations

import numpy as np
import pytest
from playwright.sync_api import expect

import memlab
from memlab import book, studies
from memlab.experiments.in_context.boards import deal, steps_of
from memlab.figures import Axis, Bars, Chart, Line, counting, places
from memlab.intervals import Interval
from memlab.plots.in_page import embedded

pytestmark = pytest.mark.browser


@pytest.fixture
def show(browser):
    page, errors = browser.new_page(viewport={"width": 390, "height": 800}), []
    page.on("pageerror", lambda error: errors.append(error))

    def on_the_page(script, data):
        page.set_content(embedded(script, data))
        page.locator(".memlab-chart svg, .notes").first.wait_for()
        return page

    yield on_the_page
    assert not re.search("NaN|undefined", page.locator(".memlab").inner_html()) and not errors
    page.close()


def test_values_come_to_the_keyboard_and_the_pointer(show):
    lines = [
        Line([1, 2, 3], Interval(np.array([2, 4, 7.25]), np.array([1, 0.5, 0.06])), "</script><b>"),
        Line([0.5, 3.5], [0, 3], "A slope", "ink", "dashes"),
    ]
    bars = [Bars([0, 1], [0.25, np.nan], "Left"), Bars([0, 1], [0.5, 1], "Right")]
    charts = [
        Chart(lines, counting("Trial", 3), Axis("Score")),
        Chart(bars, places(2, ["a", "b"], "Kind"), Axis("Share")),
    ]
    page = show("charts.js", {"charts": charts})
    first, second = page.locator(".memlab-tip").all()
    page.keyboard.press("Tab")
    expect(first).to_have_text("Trial: 37.25 ± 0.06 </script><b>2.5 A slope")
    page.keyboard.press("ArrowLeft")
    expect(first).to_contain_text("Trial: 24 ± 0.5")
    page.locator(".memlab-chart").last.hover(position={"x": 80, "y": 120})
    expect(second).to_have_text("Kind: a0.5 Right0.25 Left")


@pytest.mark.parametrize("look", ["line", "faint"])
def test_many_long_labels_stay_apart_and_inside_the_figure_on_a_phone(show, look):
    label = "Earlier: memory transformer, learning rate 0.0032, length"
    lines = [Line([1, 2], [1, 1 + n / 1000], f"{label} {n}", look=look) for n in range(9)]
    page = show(
        "charts.js", {"charts": [Chart(lines, counting("Trial", 2), Axis("Score", 0, 1.1))]}
    )
    whole = page.locator(".memlab-chart > svg").bounding_box()
    boxes = sorted(
        (x.bounding_box() for x in page.locator("text[style]").all()), key=lambda x: x["y"]
    )
    assert len(boxes) > 18 and np.diff(sorted({x["y"] for x in boxes})).min() > 13
    for box in boxes:
        for start, size in (("x", "width"), ("y", "height")):
            assert whole[start] <= box[start] <= whole[start] + whole[size] - box[size]


def test_a_phone_names_lines_below_the_chart_and_a_wide_page_beside_it(show):
    lines = [Line([1, 2], [1, 2], "Ours"), Line([1, 2], [2, 3], "Ideal", "ink", "dashes")]
    data = {"charts": [Chart(lines, Axis("Trial", 1, 2), Axis("Score"))]}

    def boxes(page):
        line = page.locator("svg svg path[stroke-dasharray]").bounding_box()
        return line, *(page.get_by_text(x, exact=True).bounding_box() for x in ("Ideal", "Trial"))

    line, name, axis = boxes(page := show("charts.js", data))
    assert line["width"] > 0.8 * 390 and name["y"] > axis["y"]
    assert page.locator("path[stroke-dasharray]").count() == 2  # the key shows its dashes
    page.set_viewport_size({"width": 800, "height": 800})
    line, name, axis = boxes(show("charts.js", data))
    assert name["x"] > line["x"] + line["width"] and name["y"] < axis["y"]


def test_a_tour_can_be_taken_back_and_totalled_on_a_map_that_is_clear_and_still(show, monkeypatch):
    dealt = {}
    monkeypatch.setattr(book.in_page, "embed", lambda _, data, caption: dealt.update(data))
    book.tour_game("")
    page, cities = show("tour.js", dealt), np.array(dealt["maps"][0]["cities"])
    totals, circles = page.locator(".notes b"), page.locator("circle")

    def press(*names):  # a plain click, as a deck's notes window repeats it
        for name in names:
            page.get_by_role("button", name=name, exact=True).dispatch_event("click")

    def total(*route):
        return f"{np.linalg.norm(np.diff(cities[[0, *route]], axis=0), axis=1).sum():.2f}"

    press("Undo", "Show the map")
    places = [x.bounding_box() for x in circles.all()]
    press(*"BCDEFG", *"GF")
    circles.nth(1).dispatch_event("click")
    expect(totals).to_have_text(["Total", total(6, 5, 1), total(1, 2, 3, 4, 5, 6)])
    assert [x.bounding_box() for x in circles.all()] == places
    press(*["Undo"] * 5, *"GF")
    expect(totals).to_have_text(["Total", "0.00", total(1, 2, 3, 4, 6, 5)])
    press(*["Undo"] * 7)
    expect(totals).to_have_text(["Total", "0.00"])
    expect(page.get_by_role("button", name="Undo")).to_be_disabled()
    for _ in dealt["maps"]:
        for one, other in combinations([x.bounding_box() for x in circles.all()], 2):
            assert np.hypot(one["x"] - other["x"], one["y"] - other["y"]) > 44 > one["width"]
        press("New map", "Show the map")


def test_a_game_keeps_its_secrets_until_it_is_over(show):
    [game, *_] = (dealt := deal(1.0, 0))["games"]
    page, sequence = show("game.js", dealt), game["sequence"]
    status, board = page.get_by_role("status"), page.locator(".memlab-chart").first
    expect(status).to_contain_text(f"The advisers say {' '.join('ABC'[sequence[0]] * 3)}.")
    assert board.locator("rect[fill^='#56b4e9']").count() == 0  # no advice is marked right yet
    for score in (2, 0, 24, 1):
        if score == 1:
            expect(status).to_contain_text("Trial 4 of 4, position 1. No adviser is visible")
            expect(board).not_to_contain_text(re.compile("Trial 3|Truth"))
            page.get_by_role("button", name="Keep notes for me").click()
            expect(board).to_contain_text("Trial 3")
        for symbol in [*sequence[:score], *(sequence[score : score + 1] + 1) % 3]:
            page.get_by_role("button", name="ABC"[symbol], exact=True).dispatch_event("click")
    expect(status).to_contain_text("Your life is over, and your last trial scored 1.")
    expect(page.get_by_role("button", name="A", exact=True)).to_be_disabled()
    page.locator(".memlab-chart").last.press("ArrowLeft")
    expect(page.locator(".memlab-tip").last).to_contain_text(
        re.compile("24 You.*trained agent|trained agent.*24 You")
    )
    page.get_by_role("button", name="New sequence").click()
    expect(status).to_contain_text("Trial 1 of 4, position 1")


def test_stepping_through_a_lineage_crosses_trials_and_generations_and_stops_at_the_ends(show):
    record = memlab.record(studies.agent("slots"), lineage=True)
    page = show("lineage.js", steps_of(record))
    status = page.get_by_role("status")
    page.get_by_role("slider", name="Trial").press("End")
    last = record.playing[1, record.best_first[1, 0], 3].sum()
    expect(status).to_contain_text(
        f"Generation 2, trial 4, position {last}. No adviser was visible"
    )
    before = page.locator(".picture").inner_html()
    page.get_by_role("button", name="Next step").click()
    at = 2, record.best_first[2, 0], 0, 0
    said, chosen = ", ".join("ABC"[x] for x in record.advice[at]), record.action[at]
    expect(status).to_contain_text(
        f"Generation 3, trial 1, position 1. The elders said {said}. The learner chose "
        f"{'ABC'[chosen]} with probability {record.probabilities[at][chosen]:.2f}"
    )
    page.get_by_role("button", name="Previous step").click()
    assert page.locator(".picture").inner_html() == before
    page.get_by_role("slider", name="Position").press("Home")
    page.get_by_role("slider", name="Generation").press("End")
    expect(status).to_contain_text("Generation 8, trial 4, position 1.")
    for label in ("Generation", "Trial", "Position"):
        page.get_by_role("slider", name=label).press("Home")
    page.get_by_role("button", name="Previous step").click()
    expect(status).to_contain_text(
        "Generation 1, trial 1, position 1. The advisers, who only guess"
    )
