"""The lab on the world model."""

from memlab.experiments.world_model import plots
from memlab.experiments.world_model.settings import MAZE
from memlab.experiments.world_model.studies import OPENING
from memlab.frame.labs.controls import dropdown, log_slider, seed_choice, slider
from memlab.frame.labs.form import Explained
from memlab.frame.labs.with_baseline import LabWithBaseline
from memlab.frame.plots import baselines
from memlab.frame.plots.labs import View, canvas, metric_panel, with_legend
from memlab.frame.plots.style import ShownFigure


class WorldModelLab(LabWithBaseline):
    """Watch a model's dreams come to match the task. Arguments are those of `WorldModel`."""

    title = "A world model"
    introduction = "Release a slider: a model learns the task, and an actor learns in the model."
    opening = OPENING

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
        baselines.lab_training(training, view)
        metric_panel(loss, view, "kl")
        loss.set_title("The model's surprise")
        if shown := view.results[0] if view.results else view.unfinished:
            plots.rollouts(real, imagined, shown)
        else:
            baselines.not_measured(real, imagined)
        return with_legend(figure, training)
