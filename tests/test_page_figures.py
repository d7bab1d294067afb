import re

import pytest

from memlab.plots import page, style


def sizes(figure):
    html = page.picture(figure, "Some lines.")
    return [tuple(map(int, x)) for x in re.findall(r'width="(\d+)" height="(\d+)"', html)]


def test_panels_stack_for_a_phone_and_the_figure_is_left_alone():
    figure, axes = style.new_figure(2)
    for ax in axes:
        ax.plot([0, 1], label="A line")
        ax.legend()
    before = figure._repr_png_()
    (narrow, tall), (wide, low) = sizes(figure)
    assert narrow < 360 < 650 < wide
    assert tall > 1.8 * low
    assert figure._repr_png_() == before


def test_a_label_gives_any_setting_in_words():
    settings = {"task_params": (("masked", True),), "span": None, "trunk": (), "heads": (8, 4)}
    words = [style.setting_in_words(*pair) for pair in settings.items()]
    assert words == ["masked on", "span none", "trunk none", "heads 8 and 4"]


@pytest.mark.parametrize("twin", [True, False])
def test_a_layout_of_your_own_is_shown_as_it_is(twin):
    figure = style.ShownFigure((6, 3))
    (figure.subplots().twinx() if twin else figure.add_axes((0.1, 0.1, 0.8, 0.8))).plot([0, 1])
    narrow, wide = sizes(figure)
    assert narrow == wide
