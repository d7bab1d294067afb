"""The lab on the world model."""

from memlab import studies
from memlab.figures import Chart
from memlab.labs.controls import ENTROPY, SEED, Control, evenly, menu, roundly
from memlab.labs.runs import View, returns_beside_baseline
from memlab.labs.training import TrainingLab
from memlab.world_model import MAZE, plots


def _training_and_dreams(view: View) -> list[Chart]:
    dreams = plots.real_and_imagined(view.shown[0]) if view.shown else []
    return [
        view.beside_baseline(),
        view.metric("kl", "The model's surprise", labelled=False),
        *dreams,
    ]


class WorldModelLab(TrainingLab):
    """Watch a model's dreams come to match the task. Arguments are those of `WorldModel`."""

    title = "A world model"
    introduction = "Release a slider: a model learns the task, and an actor learns in the model."
    opening = studies.agents()["world-model-brief"]
    draw, headline = _training_and_dreams, returns_beside_baseline
    table = {
        "kl_balance": Control(
            "KL balance", evenly(), "1 moves only the prior, and 0 only the posterior."
        ),
        "kl_weight": Control("KL weight", roundly(0.01, 100), "The price of surprise."),
        "entropy": ENTROPY,
        "env": menu("Environment", (MAZE, "CartPole-v1"), "A new one compiles once."),
        "corridor": menu("Corridor", (1, 3, 6, 12), "The maze's length. It compiles."),
        "horizon": menu("Horizon", (1, 4, 12), "Imagined steps. It compiles."),
        "steps": menu("Steps", (6144, 16_384), "CartPole and long corridors need more."),
        "seed": SEED,
    }
