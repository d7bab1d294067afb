"""The lab for in-weights accumulation."""

from collections.abc import Sequence

from memlab import studies
from memlab.experiments.in_weights import InWeights, InWeightsResult
from memlab.intervals import in_words
from memlab.labs.controls import Explained, dropdown, log_slider, slider
from memlab.labs.drawing import View, canvas, generation_scores, with_legend
from memlab.labs.training import TrainingLab
from memlab.plots import panels, style
from memlab.plots.panels import METRICS
from memlab.plots.style import ShownFigure
from memlab.runs.results import out_of, pooling, training_curve
from memlab.settings.trained import Trained


class InWeightsLab(TrainingLab):
    """Generations train one by one, beside a single lifetime. Arguments are `InWeights`'s."""

    title = "In-weights accumulation"
    introduction = "Release a slider: the generations train one by one, and then one long life."
    opening = studies.agents()["in-weights-brief"]

    def _controls(self) -> tuple[Explained, ...]:
        sliders = {
            "visibility": (
                slider("Visibility"),
                "How often the elders are seen at the start of a life. It falls to zero.",
            ),
            "entropy": (
                log_slider("Entropy weight", -3, 0),
                "The bonus for staying undecided, for the generations and the single life alike.",
            ),
        }
        choices = {
            "seed": (dropdown("Seed", range(10)), "Fixes the sequence and every random draw."),
            "population": (dropdown("Population", (1, 2, 3, 5)), "A new size compiles once."),
            "memory": (dropdown("Memory", InWeights.memories("quick")), "It has to count steps."),
            "generations": (dropdown("Generations", (4, 8)), "The book's study has 8."),
        }
        return sliders, choices

    def _control_run(self, settings: InWeights) -> Trained:
        # It sees no one, so one run serves every visibility.
        return settings.changed("visibility", "copy_noise", method="alone")

    def _draw(self, view: View) -> ShownFigure:
        s = view.settings
        figure, (training, scores) = canvas(view, 2, ("visibility", "entropy"))
        metrics = view.results[0].training if view.results else view.training
        updates, per_update = s.training.updates, s.training.steps_per_update
        for index, colour in enumerate(style.ordered_colours(s.generations) if metrics else ()):
            life = {
                k: x[index * updates : (index + 1) * updates] for k, x in (metrics or {}).items()
            }
            if len(life["episodes"]):
                steps, returns = training_curve(
                    life, per_update, updates_a_point=pooling(updates, 16)
                )
                training.plot(
                    steps + index * updates * per_update, returns, color=colour, linewidth=1
                )
        style.steps_axis(training, s.generations * updates * per_update)
        training.set(title="Training of each member, first seed", ylabel=METRICS["mean_return"])

        shown = view.results or filter(None, [view.unfinished])
        generation_scores(scores, view, [one.score_by_generation for one in shown])
        seeds = max(len(view.results), 1)
        if len(view.controls) >= seeds:  # each seed has its own sequence, so both need them all
            alone = [one.score_by_generation for one in view.controls[:seeds]]
            panels.by_count(scores, alone, color=style.ORANGE, label="One lifetime, same steps")
        scores.set_title("Expected score, playing alone")
        return with_legend(figure, scores)

    def _headline(self, results: Sequence[InWeightsResult]) -> str:
        s = results[0].settings
        final = in_words([one.score_by_generation[-1] for one in results])
        return f"Mean score in generation {s.generations}{out_of(s)}: {final}"
