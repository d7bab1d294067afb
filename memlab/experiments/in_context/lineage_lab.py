"""The lab that steps through one lineage."""

from html import escape

import ipywidgets as w
import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from memlab import studies
from memlab.envs.sequence import LETTERS, MemorySequence
from memlab.errors import SettingsError
from memlab.experiments.in_context import InContextResult
from memlab.experiments.in_context.record import LineageRecord, record_lineage, step_in_words
from memlab.labs import Lab, controls
from memlab.plots import style
from memlab.plots.episodes import scene_of
from memlab.plots.style import ShownFigure


class LineageLab(Lab):
    """Step through the generations of an in-context `result`; by default, a shipped one."""

    title = "Inside a lineage"

    def __init__(self, result: InContextResult | None = None) -> None:
        super().__init__()
        self._result = studies.agent("slots") if result is None else result
        self.record = record_lineage(self._result)
        if not isinstance(self.record.env.task, MemorySequence) or not scene_of(self.record.env):
            raise SettingsError(
                "task must be the memory sequence, or a subclass of it. For any other, use "
                "memlab.record(result, lineage=True)"
            )
        self._recorded_sequence = 1
        s = self._result.settings
        self.controls = {
            "generation": controls.counter("Generation", s.generations),
            "trial": controls.counter("Trial", s.trials),
            "position": controls.counter("Position", self.record.env.length),
            "rank": controls.counter("Member", min(s.sizes)),
            "sequence": controls.dropdown("Sequence", range(1, 11)),
        }
        explanations = (
            "Each watches the one before.",
            "Advice fades, and the last trial is played alone.",
            "A trial ends at its first mistake.",
            "By score in the last trial; 1 is the best.",
            "Each is a new lineage of the same agent.",
        )
        self.narration = w.HTML(layout={"min_height": "3.2em"})
        self.back = controls.button("Previous step", lambda: self.step(-1))
        self.forward = controls.button("Next step", self.step)
        self._arrange(
            "Follow a symbol down the top panel, from the generation that found it to those that "
            f"were told it. The agent is {'a stored one' if result is None else 'yours'}.",
            controls.explained(zip(self.controls.values(), explanations, strict=True), width=270),
            controls.row(self.back, self.forward),
            self.narration,
            self.figure,
        )
        self._moving = False
        for control in self.controls.values():
            control.observe(lambda _: None if self._moving else self._go(), "value")
        self._go(generation=3, position=self.record.env.length)

    @property
    def at(self) -> tuple[int, int, int, int]:
        """The generation, member, trial and position shown, from 0: an index into `record`."""
        generation, trial, position, rank = (
            self.controls[name].value - 1 for name in ("generation", "trial", "position", "rank")
        )
        return generation, self.record.best_first[generation, rank], trial, position

    def step(self, by: int = 1) -> None:
        """Move through the steps that were played, across trials and generations."""
        rank = self.controls["rank"].value - 1
        lives = self.record.playing[
            range(len(self.record.playing)), self.record.best_first[:, rank]
        ]
        steps = list(zip(*lives.nonzero(), strict=True))
        generation, _, trial, position = self.at
        index = min(max(steps.index((generation, trial, position)) + by, 0), len(steps) - 1)
        generation, trial, position = (int(x) + 1 for x in steps[index])
        self._go(generation=generation, trial=trial, position=position)

    def _record(self, sequence: int) -> None:
        # The kernel is about to be busy, so say so first. The next figure clears both signs.
        self._narrate(f"Running the generations on sequence {sequence}…")
        self.figure.add_class("memlab-outdated")
        self.record = record_lineage(self._result, sequence - 1)
        self._recorded_sequence = sequence

    def _narrate(self, words: str) -> None:
        self.narration.value = f'<p role="status">{escape(words)}</p>'

    def _go(self, **values: int) -> None:
        if (sequence := self.controls["sequence"].value) != self._recorded_sequence:
            self._record(sequence)
        self._moving = True
        position = self.controls["position"]
        # Someone looking at a trial's end wants the end of the next trial too.
        wanted = position.value if position.value < position.max else len(self.record.sequence)
        for name, value in values.items():
            self.controls[name].value = value
        position.max = int(self.record.playing[self.at[:3]].sum())
        position.value = values.get("position", wanted)
        self._moving = False
        words = step_in_words(self.record, self.at)
        self._narrate(words)
        self._show_figure(self._as_html(_figure(self.record, self.at), words))


def _figure(record: LineageRecord, at: tuple[int, int, int, int]) -> ShownFigure:
    drawn = ShownFigure((9, 6.4), dpi=100)
    generations, trial, memory = drawn.subplots(3, height_ratios=(8, 7, 3.4))
    drawn.subplots_adjust(0.13, 0.075, 0.99, 0.95, hspace=0.36)
    _handing_on(generations, record, at)
    _trial(trial, record, at)
    _memory(memory, record, at)
    return drawn


def _grid(ax: Axes, rows: list[str], length: int, title: str) -> None:
    ax.set(xlim=(0.5, length + 0.5), ylim=(len(rows) - 0.5, -0.5), xticks=[])
    ax.set_yticks(range(len(rows)), rows, fontsize=9)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    ax.set_title(title, loc="left", fontsize=10)


def _handing_on(ax: Axes, record: LineageRecord, at: tuple[int, ...]) -> None:
    count, length = len(record.right), len(record.sequence)
    colours = np.ones((count, length, 4))
    by_generation = style.ordered_colours(count)
    for generation, position in zip(*np.nonzero(record.right.any(axis=(1, 2))), strict=True):
        finder = record.found_in[position]
        colours[generation, position] = by_generation[finder]
        if finder == generation:
            ink = "k" if finder > count / 2 else "w"
            letter = LETTERS[record.worlds[generation, position]]
            look = {"color": ink, "ha": "center", "va": "center_baseline", "size": 9}
            ax.text(position + 1, generation, letter, **look)
    ax.pcolormesh(np.arange(length + 1) + 0.5, np.arange(count + 1) - 0.5, colours, ec="w", lw=1)
    ax.add_patch(Rectangle((at[3] + 0.5, at[0] - 0.5), 1, 1, fill=False, color=style.RED, lw=2))
    title = "Symbols that each generation got right: a letter where first found, then its colour"
    _grid(ax, [f"Gen. {index + 1}" for index in range(count)], length, title)


def _trial(ax: Axes, record: LineageRecord, at: tuple[int, int, int, int]) -> None:
    def letter(position: int, row: int, symbol: int, colour: str = "") -> None:
        colour = colour or (
            style.RIGHT if symbol == record.worlds[at[0], position] else style.WRONG
        )
        box = {"boxstyle": "square,pad=0.12", "fc": colour, "lw": 0}
        look = {"ha": "center", "va": "center", "fontsize": 9, "family": "monospace"}
        ax.text(position + 1, row, LETTERS[symbol] if symbol >= 0 else "·", bbox=box, **look)

    advisers = record.advice.shape[-1]
    for position, symbol in enumerate(record.worlds[at[0]]):
        letter(position, 0, symbol, "w")
    for position in range(at[3] + 1):
        step = (*at[:3], position)
        for adviser, guess in enumerate(record.advice[step]):
            letter(position, 1 + adviser, guess, "w" if guess < 0 else "")
        letter(position, 1 + advisers, record.action[step])
        chance = f"{100 * record.probabilities[step][record.action[step]]:.0f}"
        ax.text(position + 1, 2 + advisers, chance, ha="center", va="center", rotation=90, size=8)
    ax.axvspan(at[3] + 0.5, at[3] + 1.5, fill=False, color=style.RED, linewidth=2)
    who = [f"{'Elder' if at[0] else 'Guesser'} {index + 1}" for index in range(advisers)]
    rows = ["Truth", *who, "Learner", "Chance, %"]
    title = f"Generation {at[0] + 1}, trial {at[2] + 1}: blue is right, orange wrong, a dot unseen"
    _grid(ax, rows, len(record.sequence), title)


def _memory(ax: Axes, record: LineageRecord, at: tuple[int, ...]) -> None:
    held = np.atleast_2d(record.memory[at].T)
    slots = record.memory[at].ndim == 2
    if held.size:
        extent = (0.5, held.shape[1] + 0.5, 1, 0)
        ax.imshow(held, cmap="RdBu", vmin=-1, vmax=1, aspect="auto", extent=extent)
    ax.set(yticks=[], xlabel="Position in the sequence" if slots else "Unit of the memory")
    ax.locator_params(axis="x", integer=True)
    title = "Its memory as it chose" + (", a column for each slot" if slots else "")
    ax.set_title(title + ": from -1 (red) through empty (white) to 1 (blue)", loc="left", size=10)
