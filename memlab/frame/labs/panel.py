"""A training lab's buttons, and the words that say what it is doing."""

from collections.abc import Callable
from dataclasses import replace
from html import escape

import ipywidgets as w

from memlab.frame.labs.controls import button, help_line, row
from memlab.frame.labs.saving import SaveRow
from memlab.frame.plots.labs import View

Action = Callable[[], None]

_ACTIVITIES = {
    "starting": "Starting on {device}…",
    "compiling": "Compiling for {device}. Sliders won't need this again.",
    "training": "Training on {device}: {progress:.0%}",
    "measuring": "Measuring on {device}…",
    "stopped": "Stopped. Press Train to run these settings.",
    "done": "Finished: trained here, on {device}.",
}
_IN_PLACE_OF_STOP = (
    "Here the controls wait while the lab trains. To stop a run, interrupt the kernel: "
    "in Colab, <b>Runtime &gt; Interrupt execution</b>."
)


class Panel:
    def __init__(
        self,
        train: Action,
        stop: Action,
        add_seeds: Action,
        clear: Action,
        in_foreground: bool,
        when_stored: str,
    ) -> None:
        self._activities = _ACTIVITIES | {"stored": when_stored}
        self.train = button("Train", train)
        self.stop = button("Stop", stop)
        self.add_seeds = button("Add two seeds", add_seeds)
        self.clear = button("Clear earlier runs", clear)
        self._saving = saving = SaveRow()
        self.folder, self.save, self.saved = saving.folder, saving.button, saving.message
        self.progress = w.FloatProgress(max=1, layout={"width": "120px", "flex": "none"})
        self.status, self.headline, self.code = (w.HTML() for _ in range(3))
        self.above: tuple[w.Widget, ...] = (
            row(self.train, self.stop, self.add_seeds, self.clear),
            w.HBox([self.progress, self.status], layout={"align_items": "center"}),
        )
        if in_foreground:  # a click would not be heard until the run was over
            self.stop.layout.display = "none"
            self.above += (w.HTML(help_line(_IN_PLACE_OF_STOP)),)
        self.below = (self.headline, self.code, saving.row)

    def show(self, view: View, device: str, headline: str, error: Exception | None = None) -> None:
        activity = "stored" if view.stored and view.activity == "done" else view.activity
        status = escape(self._activities[activity].format(device=device, progress=view.progress))
        if error:
            status = f"<b>Failed.</b> {escape(f'{type(error).__name__}: {error}')}"
        self.status.value = f'<p role="status">{status}</p>'
        self.progress.value = 1 if view.activity == "done" else view.progress
        self.progress.bar_style = "danger" if error else ""
        self.headline.value = f'<p class="memlab-headline"><b>{escape(headline)}</b>&nbsp;</p>'
        code = escape(_same_run_in_python(view))
        self.code.value = f"<p>The same run in Python:</p><pre><code>{code}</code></pre>"
        self.stop.disabled = not view.busy
        self.train.disabled = activity not in ("stored", "stopped")
        self.clear.disabled = not view.earlier
        self.add_seeds.disabled = view.most_seeds
        self._saving.show(view.results)


def _same_run_in_python(view: View) -> str:
    """A whole cell that gives the results on show."""
    each = [result.settings for result in view.results] or [view.settings]
    if len(each) == 1:
        return f"import memlab\nresult = memlab.run(memlab.{each[0]!r})"
    # The settings' own code leaves out a seed of 0, which is the default.
    name, _, arguments = repr(replace(view.settings.in_use(), seed=0)).partition("(")
    settings = f"memlab.{name}(seed=seed{'' if arguments == ')' else ', '}{arguments}"
    seeds = [one.seed for one in each]
    return f"import memlab\nresults = [memlab.run({settings}) for seed in {seeds}]"
