"""What every training lab does: settings in, training in the background, figures out.

Three threads take part. The kernel's changes the settings, a trainer publishes progress, and a
painter draws it. Each hands on a frozen `View`, which carries the settings that it belongs to.
Where threads cannot update the page, the kernel's does all three jobs: see `foreground`.
"""

import threading
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import Any, ClassVar
from weakref import WeakSet

from memlab import devices, studies
from memlab.intervals import in_words
from memlab.labs import Lab
from memlab.labs.controls import Explained, Form
from memlab.labs.drawing import View
from memlab.labs.panel import Panel, save_seeds
from memlab.labs.workers import someone_is_there
from memlab.plots.style import ShownFigure
from memlab.runs import not_diverged
from memlab.runs.in_progress import RunInProgress, measure_again
from memlab.runs.results import Result, ResultWithBaselines
from memlab.settings import Learning, require_effect

MOST_KEPT, MOST_FAINT_CURVES, MOST_SEEDS = 200, 5, 21
# Runs that differ in one of these score on different scales, so one would flatten the other's plot.
_SCALE = ("task", "task_params", "env", "library", "symbols", "length", "trials", "blocks")
_SEEDS_A_CLICK = 2
_SECONDS_BETWEEN_FRAMES = 0.6  # drawing slows training, so a very short run is drawn only once


class TrainingLab(Lab):
    """Keyword arguments are the experiment's settings to open with."""

    opening: ClassVar[Learning]
    introduction: ClassVar[str]
    compiles_ahead: ClassVar[bool] = True  # while the student reads
    when_stored: ClassVar[str] = (
        "A stored result: its weights came with memlab. Move a slider to train on {device}."
    )

    def __init__(self, **settings: Any) -> None:
        super().__init__()
        first = self._changed(self.opening, settings)
        self._runs = History()
        self._trainer, self._painter = (self._new_worker(self._fail, self.stop) for _ in range(2))
        self._error: Exception | None = None
        self._view = View(first)
        self._next_frame = 0.0
        self.panel = Panel(
            self.train, self.stop, self.add_seeds, self.clear, self._in_foreground, self.when_stored
        )
        sliders, choices = self._controls()
        self.form = Form(sliders, choices, self.set)
        self.controls = self.form.controls
        self._arrange(
            self.introduction, *self.form.rows, *self.panel.above, self.figure, *self.panel.below
        )
        # Draw before training starts: from then on, a slow painter might never be idle.
        missing = self._show(first)
        self._painter.wait()
        if missing:
            self._trainer.submit_when_shown(partial(self._train, first, missing))
        elif self.compiles_ahead and someone_is_there() and not self._in_foreground:
            self._trainer.submit(lambda _: self._compile(first))

    @property
    def settings(self) -> Learning:
        """What the controls are set to."""
        return self._view.settings

    @property
    def result(self) -> Result | None:
        """The finished run for the current settings, or None while there is none."""
        return self.results[0] if self.results else None

    @property
    def results(self) -> tuple[Result, ...]:
        """The same for every finished seed."""
        return self._view.results

    def set(self, **changes: Any) -> None:
        """Change settings, as moving the controls does."""
        self._request(self._changed(self.settings, changes))

    def train(self) -> None:
        """Train with the current settings, in place of a stored result or after a Stop."""
        with self._lock:
            self._runs.forget_stored(self._needs(self.settings))
            self._request(self.settings)

    def add_seeds(self) -> None:
        """Train two more seeds of the current settings, and draw their band."""
        with self._lock:
            self._runs.add_seeds(self.settings, _SEEDS_A_CLICK)
            self._request(self.settings)

    def stop(self) -> None:
        """Cancel the run. Compiling cannot be interrupted, and finishes in the background."""
        with self._lock:
            self._trainer.cancel()
            if self._view.busy:
                self._publish(replace(self._view, activity="stopped"))

    def clear(self) -> None:
        """Remove the faint curves of earlier runs."""
        with self._lock:
            self._runs.earlier.clear()
            self._publish(replace(self._view, earlier=()))

    def save(self, folder: str | PathLike[str]) -> None:
        """Save the result as a run, in a new or empty folder.

        Further seeds are runs inside it, in `seed-1`, `seed-2` and so on.
        """
        save_seeds(self.results, folder)

    def wait(self, timeout: float | None = None) -> Result | None:
        """Block until training and drawing are done. Return the result, or raise their error."""
        self._trainer.wait(timeout)
        self._painter.wait(timeout)
        if self._error:
            raise self._error
        return self.result

    # What each lab supplies.

    def _controls(self) -> tuple[Explained, ...]:
        """Sliders, then dropdowns: each setting's control and its explanation."""
        raise NotImplementedError

    def _draw(self, view: View) -> ShownFigure:
        raise NotImplementedError

    def _headline(self, results: Sequence[Any]) -> str:
        raise NotImplementedError

    @staticmethod
    def _values(settings: Any) -> dict[str, Any]:
        """What the controls show, by their names."""
        return settings.as_dict()

    @staticmethod
    def _without_effect(settings: Any) -> dict[str, str]:
        """The controls that cannot change the result under these settings, each with the reason."""
        return settings.unused() | settings.muted()

    def _control_run(self, settings: Any) -> Learning | None:
        """A run to train afterwards, and to draw beside this one."""
        return None

    def _changed(self, settings: Any, changes: dict[str, Any]) -> Learning:
        changed = settings.changed(**changes)
        # What was set earlier may fall idle, and is kept for when it matters again.
        require_effect([changed.in_use(*changes)])
        return changed.refreshed()

    def _compile(self, settings: Any) -> None:
        """Get ready for the first move of a slider."""
        RunInProgress([settings]).compile()

    # The machinery.

    def _replaced(self) -> None:
        self.stop()

    def _needs(self, settings: Learning) -> list[Learning]:
        needs = [(one, self._control_run(one)) for one in self._runs.seeds_of(settings)]
        return [one for pair in needs for one in pair if one is not None]

    def _request(self, settings: Learning) -> None:
        with self._lock:
            self._trainer.cancel()
            self._next_frame = time.monotonic() + _SECONDS_BETWEEN_FRAMES
            if missing := self._show(settings):
                self._trainer.submit(partial(self._train, settings, missing))

    def _show(self, settings: Learning) -> list[Learning]:
        """Show what there already is for these settings, and return the runs that they lack."""
        self._error = None
        self.form.show(self._values(settings), self._without_effect(settings))
        if settings != self.settings:
            self._runs.leave(self._view.results, settings)
            self.figure.add_class("memlab-outdated")
        missing = [one for one in self._needs(settings) if self._runs.find(one) is None]
        self._publish(self._view_of(settings, activity="starting" if missing else "done"))
        return missing

    def _view_of(self, settings: Learning, **progress: Any) -> View:
        seeds = self._runs.seeds_of(settings)
        results = self._runs.finished(seeds)
        return View(
            settings,
            results,
            controls=self._runs.finished(filter(None, map(self._control_run, seeds))),
            earlier=self._runs.earlier_like(settings),
            most_seeds=len(seeds) == MOST_SEEDS,
            stored=any(map(self._runs.is_stored, results)),
            **progress,
        )

    def _train(
        self, settings: Learning, missing: list[Learning], cancelled: threading.Event
    ) -> None:
        def report(activity: str, **progress: Any) -> None:
            with self._lock:
                if not cancelled.is_set():
                    self._publish(self._view_of(settings, activity=activity, **progress))

        for index, one in enumerate(missing):
            if trained := self._runs.same_training(one):
                report("measuring", progress=index / len(missing))
                result = measure_again(trained, one)
            else:
                running = RunInProgress([one])
                so_far: Any = None
                while not running.finished and not cancelled.is_set():
                    share = (index + running.updates_done / running.total_updates) / len(missing)
                    drawn = running.updates_done and one == settings
                    report(
                        running.activity,
                        progress=share,
                        training=running.training() if drawn else None,
                        unfinished=so_far if drawn else None,
                    )
                    stages = running.stages_done
                    running.advance()
                    if running.stages_done > stages:  # only now are weights fetched from the device
                        [so_far] = running.results()
                if not running.finished:
                    return
                result = not_diverged(running.diverged.get(0, so_far))
            with self._lock:
                self._runs.add(result, weights_from=trained)
            if cancelled.is_set():
                return
        report("done")

    def _publish(self, view: View) -> None:
        self._view = view
        headline = self._headline(view.results) if view.results else ""
        self.panel.show(view, devices.describe(), headline)
        if not view.busy or view.activity == "compiling" or time.monotonic() > self._next_frame:
            self._next_frame = time.monotonic() + _SECONDS_BETWEEN_FRAMES
            self._painter.submit(lambda _: self._paint(view, headline))

    def _paint(self, view: View, headline: str) -> None:
        image = self._as_html(self._draw(view), f"{view.settings!r}. {headline}")
        with self._lock:
            if view.settings == self.settings:
                state = "" if view.activity == "done" else ", unfinished"
                seeds = f", {len(view.results)} seeds" if len(view.results) > 1 else ""
                self._show_figure(image, f"{view.settings!r}{seeds}{state}")

    def _fail(self, error: Exception) -> None:
        with self._lock:
            self._trainer.cancel()
            self._error = error
            self._view = replace(self._view, activity="stopped")
            self.panel.show(self._view, devices.describe(), "", error)


class LabWithBaseline(TrainingLab):
    compiles_ahead = False  # it takes long enough to hold up the other labs in a notebook

    def _headline(self, results: Sequence[ResultWithBaselines]) -> str:
        _, (baseline, label), *_ = self.opening.contenders.items()
        own = in_words([one.mean_return for one in results])
        other = in_words([one.baselines[baseline] for one in results])
        return f"Mean return: {own}. {label}: {other}"


class History:
    def __init__(self) -> None:
        self.earlier: dict[Learning, Result] = {}  # the faint curves, oldest first
        self._results: dict[Learning, Result] = {}
        self._seeds: dict[Learning, int] = {}
        self._unopened = {settings: name for name, settings in studies.agents().items()}
        self._stored: WeakSet[Result] = WeakSet()

    def find(self, settings: Learning) -> Result | None:
        if name := self._unopened.pop(settings, None):
            self._results[settings] = studies.agent(name)
            self._stored.add(self._results[settings])
        return self._results.get(settings)

    def finished(self, wanted: Iterable[Learning]) -> tuple[Result, ...]:
        return tuple(filter(None, map(self.find, wanted)))

    def is_stored(self, result: Result) -> bool:
        """Whether its weights came with memlab."""
        return result in self._stored

    def forget_stored(self, unwanted: Iterable[Learning]) -> None:
        for settings in unwanted:
            for result in filter(self.is_stored, self._trained_alike(settings)):
                del self._results[result.settings]

    def same_training(self, settings: Learning) -> Result | None:
        """A run whose weights these settings would give too."""
        return next(iter(self._trained_alike(settings)), None)

    def add(self, result: Result, weights_from: Result | None) -> None:
        assert isinstance(result.settings, Learning)
        self._results[result.settings] = result
        if weights_from and self.is_stored(weights_from):
            self._stored.add(result)
        if len(self._results) > MOST_KEPT:
            del self._results[next(iter(self._results))]

    def seeds_of(self, settings: Learning) -> list[Learning]:
        seeds = range(settings.seed, settings.seed + self._seeds.get(settings, 1))
        return [settings.changed(seed=seed % 2**31) for seed in seeds]

    def add_seeds(self, settings: Learning, more: int) -> None:
        self._seeds[settings] = min(self._seeds.get(settings, 1) + more, MOST_SEEDS)

    def leave(self, shown: Sequence[Result], going_to: Learning) -> None:
        """The first of the results that were shown becomes a faint curve."""
        if shown:
            self.earlier[shown[0].settings] = shown[0]
        self.earlier.pop(going_to, None)
        self.earlier = dict(list(self.earlier.items())[-MOST_KEPT:])

    def earlier_like(self, settings: Learning) -> tuple[Result, ...]:
        """The latest of the earlier runs that can share these settings' axes."""
        alike = [
            result
            for then, result in self.earlier.items()
            if all(getattr(then, name, None) == getattr(settings, name, None) for name in _SCALE)
        ]
        return tuple(alike[-MOST_FAINT_CURVES:])

    def _trained_alike(self, settings: Learning) -> list[Result]:
        wanted = settings.training_only()
        for stored in [one for one in list(self._unopened) if one.training_only() == wanted]:
            self.find(stored)
        return [one for key, one in list(self._results.items()) if key.training_only() == wanted]
