"""The labs for in-context accumulation: on each task, and in other populations."""

import threading
from collections.abc import Sequence
from functools import cache
from typing import Any

import ipywidgets as w
from matplotlib.axes import Axes

from memlab import registry, studies
from memlab.envs.tour import draw_route, walked
from memlab.experiments.in_context import InContext, InContextResult
from memlab.experiments.in_context.plots import (
    every_trial,
    exact_baselines,
    family_tree,
    ideal_learner,
)
from memlab.intervals import in_words
from memlab.labs.controls import dropdown, seed_choice, slider, stops
from memlab.labs.drawing import View, canvas, generation_scores, metric_panel, with_legend
from memlab.labs.training import TrainingLab
from memlab.labs.workers import someone_is_there
from memlab.plots import panels, style
from memlab.plots.style import ShownFigure
from memlab.runs.in_progress import ready_to_measure
from memlab.runs.results import Numbers, out_of
from memlab.settings import Learning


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
                dropdown("Preset", InContext.preset_names()),
                "Lab is fastest, and the book uses quick. Reference takes many minutes.",
            ),
        }
        return sliders, choices

    def _changed(self, settings: InContext, changes: dict[str, Any]) -> Learning:
        # Not every preset has every memory, so the one that was not chosen gives way.
        def fits(memory: Any, preset: str) -> bool:
            rows = InContext.memories(preset)
            return memory is None or memory in rows or (memory != "slots" and "gru" in rows)

        on_the_sequence = changes.get("task", "sequence") == "sequence"
        wanted, kept = (
            changes.get("memory", None if on_the_sequence else "gru"),
            settings.given.get("memory"),
        )
        if not fits(wanted, settings.preset):
            changes = {"preset": "quick"} | changes
        elif isinstance(kept, str) and not fits(kept, changes.get("preset", settings.preset)):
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
    return studies.load("baselines")[registry.kinds()["rl2"](memory=memory)].scores


class GoalsLab(InContextLab):
    """Generations on Goal Sequence. Arguments are those of `InContext`."""

    title = "Goal Sequence"
    introduction = "The first two sliders train a new agent. The others run its generations again."
    opening = InContext(task="goals")
    compiles_ahead = False

    def _controls(self) -> tuple[dict[str, tuple[w.ValueWidget, str]], ...]:
        sliders, choices = super()._controls()
        noise = slider("Copying noise", step=0.05), "The chance that an elder acts at random."
        population = dropdown("Population", (1, 3, 8, 32)), "A new size compiles once."
        return sliders | {"copy_noise": noise}, {"seed": choices["seed"], "population": population}

    def _draw(self, view: View) -> ShownFigure:
        named = ("visibility", "oracle_prob", "eval_visibility", "copy_noise")
        figure, (scores, detail) = canvas(view, 2, named)
        generation_scores(scores, view, [one.score_by_generation for one in view.results])
        scores.set_title("Each generation's last trial", y=1)
        if view.results:
            panels.references(scores, view.references)
            self._detail(detail, view.results)
        else:
            detail.set_axis_off()
        return with_legend(figure, scores)

    def _detail(self, ax: Axes, results: Sequence[InContextResult]) -> None:
        every_trial(ax, [one.score_by_trial for one in results])
        ax.set_ylabel("Score")
        ax.set_title("Every trial", y=1)


class TourLab(GoalsLab):
    """Generations on a tour, with the routes of one lineage. Arguments are those of `InContext`."""

    title = "Tours"
    opening = InContext(task="tour")

    def _detail(self, ax: Axes, results: Sequence[InContextResult]) -> None:
        shown: Any = results[0].measured
        world, routes = shown["family_map"], shown["family_routes"]
        changes = world.ndim == 3  # then the first route was on another map
        world, first = (world[-1], None) if changes else (world, routes[0])
        draw_route(ax, world, routes[-1], first)
        before = (
            "The map changes. Last" if changes else f"First (wide) {walked(world, first):.2f}, last"
        )
        words = f"{before} (thin) {walked(world, routes[-1]):.2f}"
        ax.set(xticks=(), yticks=(), xlabel=words)
        ax.set_title("One lineage's best routes", y=1)


LAB_ELDERS = (1, 2, 3, 5, 8)  # each has its stored agent


class CultureLab(TrainingLab):
    """Sliders run a stored agent's generations, with no training. Arguments are `InContext`'s."""

    title = "When generations win"
    introduction = "Release a slider, and a stored agent's generations live again. Nothing trains."
    when_stored = "A stored agent: its weights came with memlab. Sliders run it on {device}."
    opening = studies.agents()["elders-3"]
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
                self._compile(now.changed(elders=elders))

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
