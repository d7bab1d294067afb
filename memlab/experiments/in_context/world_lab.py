"""The labs for tours and for Goal Sequence. Each opens on a stored agent."""

from collections.abc import Sequence
from typing import Any

import ipywidgets as w
from matplotlib.axes import Axes

from memlab.experiments.in_context.lab import InContextLab
from memlab.experiments.in_context.plots import every_trial
from memlab.experiments.in_context.result import InContextResult
from memlab.experiments.in_context.settings import InContext
from memlab.frame.labs.controls import dropdown, slider
from memlab.frame.plots import panels, style, worlds
from memlab.frame.plots.labs import View, canvas, generation_scores, with_legend
from memlab.frame.plots.style import ShownFigure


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
        if world.ndim == 3:  # a map for each generation: the first route was on another
            world, first = world[-1], "The map changes. Last"
        else:
            wide = worlds.route(ax, world, routes[0], color=style.ORANGE, linewidth=6, alpha=0.4)
            first = f"First (wide) {wide:.2f}, last"
        last = worlds.route(ax, world, routes[-1])
        worlds.cities(ax, world)
        ax.set(xticks=(), yticks=(), xlabel=f"{first} (thin) {last:.2f}")
        ax.set_title("One lineage's best routes", y=1)
