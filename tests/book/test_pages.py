"""What moves in the built pages, opened from file:// in Chromium with the network blocked."""

import re

import pytest
from built import CHAPTERS

pytestmark = pytest.mark.browser


@pytest.mark.parametrize("name", ["index", *(f"chapters/{name}" for name in CHAPTERS)])
def test_every_control_changes_its_figure_from_the_keyboard(visit, name):
    figures = visit(name).locator(".memlab-in-page").all()
    assert figures
    for figure in figures:
        controls = figure.locator("input, button").all()
        assert controls
        for control in reversed(controls):  # before a slider has gone where the others cannot move
            before = figure.locator(".picture").inner_html()
            if control.get_attribute("type") == "button":
                control.press("Enter")
            else:
                control.press("ArrowRight" if control.input_value() == "0" else "ArrowLeft")
            after = figure.locator(".picture").inner_html()
            assert after != before
            assert not re.search("NaN|undefined", after)


def test_the_opening_sliders_show_the_stored_study(visit):
    from memlab import InContext, studies
    from memlab.intervals import in_words

    page = visit("index")
    page.get_by_label("Oracle probability").first.press("End")
    page.get_by_label("Visibility").first.press("ArrowLeft")
    scores = studies.load("map")[InContext(oracle_prob=1, visibility=0.75)].scores
    assert in_words(scores[:, -1]) in page.locator("article [role=status]").inner_text()


@pytest.mark.parametrize("name", ["index", "chapters/03-ppo", "chapters/12-two-harder-worlds"])
def test_a_recording_plays_pauses_and_steps(visit, name):
    page = visit(name)
    page.clock.install(time=0)
    page.clock.pause_at(3600)
    player = page.locator(".memlab-player").last
    last, pictures = int(player.get_by_label("Frame").get_attribute("max")), {}

    def shown_after(button, milliseconds=0):
        player.get_by_role("button", name=button).press("Enter")
        page.clock.run_for(milliseconds)
        number = int(player.get_by_label("Frame").input_value())
        picture = player.locator(".memlab-chart").inner_html()
        assert pictures.setdefault(number, picture) == picture
        assert len(set(pictures.values())) == len(pictures)
        return number

    assert [shown_after(button) for button in ("Back", "Step", "Step", "Back")] == [0, 1, 2, 1]
    assert shown_after("Play", 2000) > 1
    assert shown_after("Pause") == shown_after("Step", 2000) - 1
    assert shown_after("Play", 600_000) == last
    assert shown_after("Play") < last
