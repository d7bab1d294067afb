"""The lab in which one trained agent lives in other populations and other worlds."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import ipywidgets as w

from memlab.experiments.in_context.culture_studies import LAB_ELDERS, OPENING
from memlab.experiments.in_context.plots import family_tree, ideal_learner
from memlab.experiments.in_context.result import InContextResult
from memlab.experiments.in_context.settings import InContext
from memlab.frame.in_progress import ready_to_measure
from memlab.frame.labs.controls import slider, stops
from memlab.frame.labs.kernel import someone_is_there
from memlab.frame.labs.training import TrainingLab
from memlab.frame.plots import style
from memlab.frame.plots.labs import View, canvas, generation_scores, with_legend
from memlab.frame.plots.style import ShownFigure
from memlab.frame.results import out_of
from memlab.intervals import in_words


class CultureLab(TrainingLab):
    """Sliders run a stored agent's generations, with no training. Arguments are `InContext`'s."""

    title = "When generations win"
    introduction = "Release a slider, and a stored agent's generations live again. Nothing trains."
    when_stored = "A stored agent: its weights came with memlab. Sliders run it on {device}."
    opening = OPENING
    _canvas: ShownFigure | None = None
    _has_looked_ahead = False

    def set(self, **changes: Any) -> None:
        """Change settings, as moving the controls does."""
        super().set(**changes)
        if not self._has_looked_ahead and someone_is_there() and not self._in_foreground:
            self._has_looked_ahead = True  # only once it is in use, or it would slow other labs
            self._new_worker(self._fail, self.stop).submit(self._compile_other_elders)

    def _compile_other_elders(self, cancelled: threading.Event) -> None:
        self._trainer.wait()
        now: Any = self.settings
        for elders in sorted(LAB_ELDERS, key=lambda n: abs(n - now.advisers)):
            if not cancelled.is_set() and not now.fixed_oracles:
                self._compile(replace(now, elders=elders))

    def _compile(self, settings: InContext) -> None:
        if trained := self._runs.same_training(settings):
            ready_to_measure(trained, settings)

    def _controls(self) -> tuple[dict[str, tuple[w.ValueWidget, str]], ...]:
        sliders = {
            "population": (
                stops("Population", (1, 2, 3, 4, 8, 16, 32, 64, 128, 256)),
                "Members of a generation. Each size above 32 compiles once.",
            ),
            "elders": (
                stops("Elders", LAB_ELDERS),
                "How many of the best are watched. Each number has its own stored agent.",
            ),
            "copy_noise": (
                slider("Copying noise", step=0.01),
                "The chance that an elder's guess is replaced by a random one.",
            ),
            "change": (
                slider("Change", step=0.01),
                "The chance that a symbol is redrawn between two generations.",
            ),
        }
        return sliders, {}

    @staticmethod
    def _values(settings: InContext) -> dict[str, Any]:
        return settings.as_dict() | {"population": max(settings.sizes), "elders": settings.advisers}

    def _changed(self, settings: InContext, changes: dict[str, Any]) -> Any:
        return super()._changed(settings.resized(**changes), changes)

    def _draw(self, view: View) -> ShownFigure:
        s = view.settings
        size = "population_by_generation" if s.population_by_generation else "population"
        named = (size, "elders", "copy_noise", "change")
        self._canvas, (scores, tree) = canvas(view, 2, named, again=self._canvas)
        generation_scores(scores, view, [one.score_by_generation for one in view.results])
        if s.has_exact_baselines:
            ideal_learner(scores, s, every=s.trials)
        scores.set_title(f"Mean of {s.sequences} lineages", y=1)
        if view.results:
            family_tree(tree, view.results[0].family)
        style.counting_axis(tree, "Generation", s.generations)
        style.score_axis(tree, s.top_score)
        return with_legend(self._canvas, scores)

    def _headline(self, results: Sequence[InContextResult]) -> str:
        s = results[0].settings
        final = in_words([one.score_by_generation[-1] for one in results])
        return f"Score in generation {s.generations}{out_of(s)}: {final}. {results[0].cost}"
