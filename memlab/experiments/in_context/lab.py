"""The lab for in-context accumulation."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import ipywidgets as w

from memlab import studies
from memlab.experiments.in_context.plots import exact_baselines
from memlab.experiments.in_context.result import InContextResult
from memlab.experiments.in_context.settings import InContext
from memlab.experiments.in_context.studies import contenders
from memlab.frame.labs.controls import dropdown, seed_choice, slider
from memlab.frame.labs.training import TrainingLab
from memlab.frame.plots import panels, style
from memlab.frame.plots.labs import View, canvas, generation_scores, metric_panel, with_legend
from memlab.frame.plots.style import ShownFigure
from memlab.frame.results import Numbers, out_of
from memlab.frame.settings import Learning
from memlab.intervals import in_words


class InContextLab(TrainingLab):
    """Sliders retrain the agent and run its generations. Arguments are those of `InContext`."""

    title = "In-context accumulation"
    introduction = "Release a slider: an agent trains beside oracles, and its generations follow."
    opening = InContext(preset="lab")
    _canvas: ShownFigure | None = None

    def _controls(self) -> tuple[dict[str, tuple[w.ValueWidget, str]], ...]:
        sliders = {
            "visibility": (
                slider("Visibility"),
                "How often the oracles are seen in a training episode's first trial.",
            ),
            "oracle_prob": (
                slider("Oracle probability", step=0.01),
                "The upper end of how often an oracle knows, and does not guess.",
            ),
            "eval_visibility": (
                slider("Visibility in the generations"),
                "How often the elders are seen. This needs no new training.",
            ),
        }
        choices = {
            "seed": seed_choice(),
            "population": (dropdown("Population", (1, 2, 3, 5, 8)), "A new size compiles once."),
            "memory": (
                dropdown("Memory", InContext.memories("quick")),
                "Any but slots takes half a minute or more.",
            ),
            "preset": (
                dropdown("Preset", InContext.presets),
                "Lab is fastest, and the book uses quick. Reference takes many minutes.",
            ),
        }
        return sliders, choices

    def _changed(self, settings: InContext, changes: dict[str, Any]) -> Learning:
        # Not every preset has every memory, so the one that was not chosen gives way.
        def fits(memory: Any, preset: str) -> bool:
            like = memory if isinstance(memory, str) else "gru"  # the user's own trains as long
            return memory is None or like in InContext.memories(preset)

        wanted = changes.get(
            "memory", None if changes.get("task", "sequence") == "sequence" else "gru"
        )
        preset = changes.get("preset", settings.preset)
        if not fits(wanted, settings.preset):
            changes = {"preset": "quick"} | changes
        elif isinstance(settings.memory, str) and not fits(settings.memory, preset):
            changes = {"memory": None} | changes
        return super()._changed(settings, changes)

    def _draw(self, view: View) -> ShownFigure:
        s = view.settings
        named = ("visibility", "oracle_prob", "eval_visibility")
        self._canvas, (training, scores) = canvas(view, 2, named, again=self._canvas)
        metric_panel(training, view, "mean_return")
        training.set_title("Training, beside oracles", y=1)  # or matplotlib searches for a place
        generation_scores(scores, view, [one.score_by_generation for one in view.results])
        exact_baselines(scores, s, every=s.trials)
        if (s.symbols, s.length, s.trials) == (3, 24, 4) and (lone := _lone_learner(s)) is not None:
            label = f"RL² alone, untuned: stored,\n{len(lone)} seeds, 95% band"
            panels.by_count(scores, lone[:, 3::4], color=style.ORANGE, linewidth=1, label=label)
        scores.set_title("Each generation's last trial", y=1)
        return with_legend(self._canvas, scores)

    def _headline(self, results: Sequence[InContextResult]) -> str:
        s = results[0].settings
        final = in_words([one.score_by_generation[-1] for one in results])
        return f"Score in generation {s.generations}{out_of(s)}: {final}"


def _lone_learner(settings: InContext) -> Numbers | None:
    memory = settings.training.memory
    stored = memory in ("slots", "gru") and settings.has_exact_baselines
    return _stored_rl2(memory) if stored else None


@cache
def _stored_rl2(memory: str) -> Numbers:
    return studies.load("baselines")[contenders(memory)["RL², trained on 4 trials"]].scores
