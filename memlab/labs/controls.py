"""Controls with whole labels and a line of explanation, kept in step with a lab's settings."""

from collections.abc import Callable, Iterable
from functools import partial
from html import escape
from typing import Any

import ipywidgets as w

from memlab.errors import SettingsError

_LOOK = {"style": {"description_width": "initial"}, "layout": {"width": "auto"}}


def slider(label: str, low: float = 0, high: float = 1, step: float = 0.05) -> w.FloatSlider:
    return w.FloatSlider(
        description=label, min=low, max=high, step=step, continuous_update=False, **_LOOK
    )


def log_slider(label: str, lowest_power: float, highest_power: float) -> w.FloatLogSlider:
    powers = {"min": lowest_power, "max": highest_power, "step": 0.25, "readout_format": ".2g"}
    return w.FloatLogSlider(description=label, continuous_update=False, **powers, **_LOOK)


def stops(label: str, options: Iterable[Any]) -> w.SelectionSlider:
    return w.SelectionSlider(
        description=label, options=list(options), continuous_update=False, **_LOOK
    )


def counter(label: str, highest: int) -> w.IntSlider:
    return w.IntSlider(description=label, min=1, max=highest, continuous_update=False, **_LOOK)


def dropdown(label: str, options: Iterable[Any]) -> w.Dropdown:
    return w.Dropdown(description=label, options=list(options), **_LOOK)


def seed_choice() -> tuple[w.ValueWidget, str]:
    return dropdown("Seed", range(10)), "Fixes every random draw."


def button(label: str, action: Callable[[], Any]) -> w.Button:
    made = w.Button(description=label, layout={"width": "auto", "min_width": "5em"})
    made.on_click(lambda _: action())
    return made


def row(*children: w.Widget) -> w.HBox:
    return w.HBox(children, layout={"flex_flow": "row wrap", "align_items": "center"})


def help_line(text: str) -> str:
    return f'<p class="memlab-help">{text}</p>'


def explained(pairs: Iterable[tuple[w.Widget, str | w.HTML]], width: int = 400) -> w.GridBox:
    """Controls in as many columns of at least `width` pixels as fit, each above its explanation."""
    cells = [
        w.VBox([one, w.HTML(help_line(text)) if isinstance(text, str) else text])
        for one, text in pairs
    ]
    columns = f"repeat(auto-fit, minmax(min({width}px, 100%), 1fr))"
    return w.GridBox(cells, layout={"grid_template_columns": columns, "grid_gap": "2px 24px"})


def show_value(control: w.ValueWidget, value: Any) -> None:
    """Make a control show a value from Python, even one that it would not offer."""
    if isinstance(control, w.Dropdown) and value not in control.options:
        control.options = (*control.options, value)
    if isinstance(control, w.SelectionSlider) and value not in control.options:
        control.options = sorted((*control.options, value))
    control.value = value


Explained = dict[str, tuple[w.ValueWidget, str]]  # each setting's control and its explanation


class Form:
    """`change(name=value)` is called when someone moves a control."""

    def __init__(self, sliders: Explained, choices: Explained, change: Callable[..., None]) -> None:
        both = sliders | choices
        self.controls = {name: control for name, (control, _) in both.items()}
        self._explanations = {name: text for name, (_, text) in both.items()}
        self.notes = {name: w.HTML() for name in both}
        self.rows = (
            explained((self.controls[x], self.notes[x]) for x in sliders),
            explained(((self.controls[x], self.notes[x]) for x in choices), width=200),
        )
        self._change, self._showing = change, False
        for name, control in self.controls.items():
            control.observe(partial(self._moved, name), "value")

    def show(self, in_force: dict[str, Any], idle: dict[str, str]) -> None:
        self._shown, self._showing = (in_force, idle), True
        for name, control in self.controls.items():
            show_value(control, in_force[name])
            control.disabled = name in idle
            note = f"No effect: {idle[name]}." if name in idle else self._explanations[name]
            self.notes[name].value = help_line(note)
        self._showing = False

    def _moved(self, name: str, change: dict[str, Any]) -> None:
        if self._showing:
            return
        value = change["new"]
        if isinstance(value, float):  # a slider's 0.33 stands for the default third
            value = 1 / 3 if round(value, 2) == 0.33 else float(f"{value:.2g}")
        try:
            self._change(**{name: value})
        except SettingsError as error:  # it clashes with a setting that was given in Python
            self.show(*self._shown)
            self.notes[name].value = help_line(f"<b>Not changed:</b> {escape(str(error))}")
