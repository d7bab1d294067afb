"""A lab's table of controls, and the ipywidgets that are made from it."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from html import escape
from typing import Any, NamedTuple

import ipywidgets as w

from memlab.errors import SettingsError
from memlab.plots.style import value_in_words


class Control(NamedTuple):
    """A slider with these stops, or else a menu. It also shows any other value given in Python."""

    label: str
    stops: Sequence[Any]
    explanation: str
    menu: bool = False
    follows: bool = False  # it is cheap enough to act while it is dragged


def evenly(low: float = 0, high: float = 1, step: float = 0.05) -> list[float]:
    return [round(low + n * step, 2) for n in range(round((high - low) / step) + 1)]


def roundly(low: float, high: float) -> list[float]:
    """1, 2, 3 and 5 times each power of ten."""
    stops = (float(f"{digit}e{power}") for power in range(-6, 3) for digit in (1, 2, 3, 5))
    return [x for x in stops if low <= x <= high]


def menu(label: str, options: Iterable[Any], explanation: str) -> Control:
    return Control(label, tuple(options), explanation, menu=True)


SEED = menu("Seed", range(10), "Fixes every random draw.")
ENTROPY = Control("Entropy weight", roundly(0.001, 1), "The bonus for staying undecided.")


class Form:
    """`change(name=value)` is called when someone moves a control."""

    def __init__(self, table: dict[str, Control], change: Callable[..., None]) -> None:
        self._table, self._change, self._showing = table, change, False
        self.controls, self.notes = {}, {name: w.HTML() for name in table}
        sliders: list[w.Widget] = []
        menus: list[w.Widget] = []
        for name, one in table.items():
            kind = partial(w.SelectionSlider, continuous_update=one.follows)
            control = (w.Dropdown if one.menu else kind)(options=[0], description=one.label)
            control.observe(partial(self._moved, name), "value")
            self.controls[name] = control
            (menus if one.menu else sliders).append(w.VBox([control, self.notes[name]]))
        self.rows = [w.Box(x).add_class("memlab-controls") for x in (sliders, menus) if x]

    def show(self, values: dict[str, Any], idle: dict[str, str]) -> None:
        self._shown, self._showing = (values, idle), True
        for name, control in self.controls.items():
            one, value = self._table[name], values[name]
            stops = [x for _, x in control.options] if control.options != (0,) else one.stops
            stops = stops if value in stops else [*stops, value]
            ordered = stops if one.menu else sorted(stops)
            with control.hold_sync():
                control.options = [(value_in_words(x), x) for x in ordered]
                control.value, control.disabled = value, name in idle
            self._note(name, f"No effect: {idle[name]}." if name in idle else one.explanation)
        self._showing = False

    def _note(self, name: str, words: str) -> None:
        self.notes[name].value = f"<small>{escape(words)}</small>"

    def _moved(self, name: str, change: dict[str, Any]) -> None:
        if self._showing:
            return
        try:
            self._change(**{name: change["new"]})
        except SettingsError as error:  # it clashes with a setting that was given in Python
            self.show(*self._shown)
            self._note(name, f"Not changed: {error}")
