"""The lab on the frontier."""

from memlab import studies
from memlab.frontier import Frontier, plots
from memlab.labs.controls import Explained, dropdown, log_slider, seed_choice, slider
from memlab.labs.drawing import View, canvas, lab_training, not_measured, with_legend
from memlab.labs.training import LabWithBaseline
from memlab.plots.style import ShownFigure
from memlab.studies import Arm


class FrontierLab(LabWithBaseline):
    """Sliders change the programs, and retrain both policies. Arguments are those of `Frontier`."""

    title = "The frontier"
    introduction = "Release a slider: new programs are written, and two policies train on them."
    opening = studies.agents()["frontier-brief"]

    def _controls(self) -> tuple[Explained, ...]:
        sliders = {
            "loops": (slider("Loops"), "The chance that a statement is a loop."),
            "counted": (
                slider("Counted loops"),
                "The share of loops that must run all their laps.",
            ),
            "entropy": (log_slider("Entropy weight", -3, 0), "The bonus for staying undecided."),
        }
        return sliders, {
            "seed": seed_choice(),
            "budget": (dropdown("Budget", (24, 48, 96)), "Steps. A new one compiles once."),
            "preset": (
                dropdown("Preset", Frontier.preset_names()),
                "From longest training to shortest.",
            ),
        }

    def _draw(self, view: View) -> ShownFigure:
        figure, (training, coverage) = canvas(view, 2, ("loops", "counted", "entropy"))
        figure.subplots_adjust(wspace=0.55)
        lab_training(training, view)
        if view.results:
            plots.coverage(coverage, Arm.from_results(view.results))
            coverage.set(ylabel="", title="Unseen programs")
        else:
            not_measured(coverage)
        return with_legend(figure, training)
