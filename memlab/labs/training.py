"""The one training lab. An experiment gives it a table of controls, and a function to draw with."""

import time
from collections.abc import Callable, Iterator, Sequence
from os import PathLike
from typing import Any, ClassVar

from memlab import devices
from memlab.figures import Chart
from memlab.labs import Lab
from memlab.labs.runs import MOST_SEEDS, History, View
from memlab.labs.saving import SaveButton, save_seeds
from memlab.runs import not_diverged
from memlab.runs.in_progress import RunInProgress
from memlab.runs.results import Result
from memlab.settings import Learning, require_effect

# Chunks grow with the run: the first answer is quick, and few are spent in waiting for the page.
_SHORTEST_CHUNK, _LONGEST_CHUNK = 0.03, 0.4


class TrainingLab(Lab):
    """Keyword arguments are the experiment's settings to open with."""

    opening: ClassVar[Learning]
    draw: ClassVar[Callable[[View], list[Chart]]]
    headline: ClassVar[Callable[[Sequence[Any]], str]]  # of the finished seeds

    def __init__(self, **settings: Any) -> None:
        super().__init__()
        self._runs, self._save_button = History(), SaveButton()
        self._settings = self._changed(self.opening, settings)
        self._request(self._settings)

    @property
    def settings(self) -> Learning:
        """What the controls are set to."""
        return self._settings

    @property
    def result(self) -> Result | None:
        """The finished run for the current settings, or None while there is none."""
        return self.results[0] if self.results else None

    @property
    def results(self) -> tuple[Result, ...]:
        """The same for every finished seed."""
        return self._runs.finished(self._seeds)

    def set(self, **changes: Any) -> None:
        """Change settings, as moving the controls does."""
        self._request(self._changed(self._settings, changes))

    def train(self) -> None:
        """Carry on after a Stop; or else train here, in place of a stored result."""
        if self._work:
            self._stopped = False
            self._show()
            return
        if not self._missing():
            self._runs.forget_stored(self._needs)
        self._request(self._settings)

    def add_seeds(self) -> None:
        """Train two more seeds of the current settings, and draw their band."""
        self._runs.add_seeds(self._settings, 2)
        self._request(self._settings)

    def stop(self) -> None:
        """Stop the run where it is."""
        self._stopped = True
        self._show()

    def clear(self) -> None:
        """Remove the faint curves of earlier runs."""
        self._runs.earlier.clear()
        self._show()

    def save(self, folder: str | PathLike[str]) -> None:
        """Save the result as a run, in a new or empty folder.

        Further seeds are runs inside it, in `seed-1`, `seed-2` and so on.
        """
        save_seeds(self.results, folder)

    def wait(self, timeout: float | None = None) -> Result | None:
        """Train until the run is finished, unless it is stopped. Return it, or raise its error."""
        super().wait(timeout)
        return self.result

    # What an experiment may change.

    def _values(self) -> dict[str, Any]:
        return self._settings.as_dict()

    def _idle(self) -> dict[str, str]:
        return self._settings.unused() | self._settings.muted()

    def _changed(self, settings: Any, changes: dict[str, Any]) -> Any:
        changed = settings.changed(**changes)
        # What was set earlier may fall idle, and is kept for when it matters again.
        require_effect([changed.in_use(*changes)])
        return changed.refreshed()

    def _control_run(self, settings: Any) -> Learning | None:
        """A run to train afterwards, and to draw beside this one."""
        return None

    # The work.

    def _request(self, settings: Learning) -> None:
        if settings != self._settings:
            self._runs.leave(self.results, settings)
        self._settings, self._seeds = settings, self._runs.seeds_of(settings)
        self._controls = list(filter(None, map(self._control_run, self._seeds)))
        self._needs = [
            one for seed in self._seeds for one in (seed, self._control_run(seed)) if one
        ]
        self._running: RunInProgress | None = None
        self._begin(self._train())

    def _missing(self) -> list[Learning]:
        return [one for one in self._needs if self._runs.find(one) is None]

    def _train(self) -> Iterator[None]:
        began = time.monotonic()
        for one in self._missing():
            trained = self._runs.same_training(one)
            running = RunInProgress.of_trained(trained, one) if trained else RunInProgress([one])
            self._running = running
            if running.activity == "compiling":
                yield
            while True:
                seconds = _SHORTEST_CHUNK + time.monotonic() - began
                running.advance(min(seconds, _LONGEST_CHUNK))
                if running.finished:
                    break
                yield
            self._running = None
            result = running.diverged[0] if running.diverged else running.results()[0]
            self._runs.add(not_diverged(result), self._runs.is_stored(trained))

    # What the page shows, and asks for.

    def _view(self) -> View:
        so_far: dict[str, Any] = {}
        if (
            (running := self._running)
            and running.runs[0] == self._settings
            and running.updates_done
        ):
            so_far = {"training": running.training(), "estimate": 0 < running.share_measured < 1}
            if running.stages_done or running.share_measured:
                [so_far["unfinished"]] = running.results()
        controls = self._runs.finished(self._controls)
        earlier = self._runs.earlier_like(self._settings)
        return View(self._settings, self.results, controls, earlier, self._labels, **so_far)

    def _state(self) -> dict[str, Any]:
        view, running, missing = self._view(), self._running, self._missing()
        stored = sum(map(self._runs.is_stored, self._runs.finished(self._needs)))
        begun = running.updates_done / running.total_updates if running else 0
        buttons = [
            ("train", "Train", not self._busy and bool(missing or stored)),
            ("stop", "Stop", self._busy),
            ("add_seeds", "Add two seeds", len(self._seeds) < MOST_SEEDS),
            ("clear", "Clear earlier runs", bool(view.earlier)),
        ]
        return {
            "figure": {"charts": type(self).draw(view)},
            "headline": type(self).headline(view.results) if view.results else "",
            "status": self._status(bool(missing), stored),
            "compiling": running is not None and running.activity == "compiling",
            "progress": 1 - (len(missing) - begun) / len(self._needs),
            "buttons": buttons,
            "code": self._same_run_in_python(),
            "saving": self._save_button.state(view.results),
        }

    def _status(self, unfinished: bool, stored: int) -> str:
        device = devices.describe()
        if self._busy and self._running:
            if (activity := self._running.activity) == "compiling":
                return f"Compiling for {device}, once. Other cells have to wait."
            return f"{activity.capitalize()} on {device}…"
        if unfinished:
            return "Stopped. Press Train to carry on."
        if stored == len(self._needs):
            return "A stored agent: nothing was trained here."
        others = f" {stored} of these {len(self._needs)} runs came with memlab." if stored else ""
        return f"Finished: trained here, on {device}.{others}"

    def _same_run_in_python(self) -> str:
        """A whole cell that gives the results on show."""
        if len(self._seeds) == 1:
            return f"import memlab\nresult = memlab.run(memlab.{self._settings.in_use()!r})"
        # The settings' own code leaves out a seed of 0, which is the default.
        name, _, arguments = repr(self._settings.in_use().changed(seed=0)).partition("(")
        settings = f"memlab.{name}(seed=seed{'' if arguments == ')' else ', '}{arguments}"
        seeds = [one.seed for one in self._seeds]
        return f"import memlab\nresults = [memlab.run({settings}) for seed in {seeds}]"

    def _settings_in_words(self) -> str:
        unfinished = ", unfinished" if self._missing() else ""
        return f"{super()._settings_in_words()} In Python: {self._settings!r}{unfinished}."

    def _actions(self) -> dict[str, Callable[..., None]]:
        def save(folder: str) -> None:
            self._save_button.press(folder, self.results)
            self._show()

        buttons = {name: getattr(self, name) for name in ("train", "stop", "add_seeds", "clear")}
        return super()._actions() | buttons | {"save": save}
