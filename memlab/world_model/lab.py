"""The lab on the world model."""

from memlab import studies
from memlab.labs.controls import Explained, dropdown, log_slider, seed_choice, slider
from memlab.labs.drawing import View, canvas, lab_training, metric_panel, not_measured, with_legend
from memlab.labs.training import LabWithBaseline
from memlab.plots.style import ShownFigure
from memlab.world_model import MAZE, plots


class WorldModelLab(LabWithBaseline):
    """Watch a model's dreams come to match the task. Arguments are those of `WorldModel`."""

    title = "A world model"
    introduction = "Release a slider: a model learns the task, and an actor learns in the model."
    opening = studies.agents()["world-model-brief"]

    def _controls(self) -> tuple[Explained, ...]:
        sliders = {
            "kl_balance": (
                slider("KL balance"),
                "1 moves only the prior, and 0 only the posterior.",
            ),
            "kl_weight": (log_slider("KL weight", -2, 2), "The price of surprise."),
            "entropy": (log_slider("Entropy weight", -3, 0), "The bonus for staying undecided."),
        }
        return sliders, {
            "env": (dropdown("Environment", (MAZE, "CartPole-v1")), "A new one compiles once."),
            "corridor": (dropdown("Corridor", (1, 3, 6, 12)), "The maze's length. It compiles."),
            "horizon": (dropdown("Horizon", (1, 4, 12)), "Imagined steps. It compiles."),
            "steps": (dropdown("Steps", (6144, 16_384)), "CartPole and long corridors need more."),
            "seed": seed_choice(),
        }

    def _draw(self, view: View) -> ShownFigure:
        named = ("env", "kl_balance", "kl_weight", "entropy")
        figure, (training, loss, real, imagined) = canvas(view, 2, named, rows=2, height=4.2)
        figure.subplots_adjust(left=0.08)
        lab_training(training, view)
        metric_panel(loss, view, "kl")
        loss.set_title("The model's surprise")
        if shown := view.results[0] if view.results else view.unfinished:
            plots.rollouts(real, imagined, shown)
        else:
            not_measured(real, imagined)
        return with_legend(figure, training)
