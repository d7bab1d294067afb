"""The panels on the world model."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from memlab.plots import panels, style
from memlab.plots.style import ShownFigure
from memlab.runs.results import Numbers
from memlab.studies import Arm
from memlab.world_model import EVALUATIONS, MAZE, WorldModel, WorldModelResult

_MOST_ROWS = 10


def figure(result: WorldModelResult) -> ShownFigure:
    figure, (returns, loss, real, imagined) = style.new_figure(2, 2, (4.8, 3.2))
    evaluations(returns, Arm.from_results([result]))
    panels.training_metric(loss, result, "kl")
    loss.set_title("The model's surprise")
    rollouts(real, imagined, result)
    figure.suptitle(f"Learning in a world model (seed {result.settings.seed} only)")
    return figure


def evaluations(ax: Axes, arm: Arm) -> None:
    settings, total = arm.settings.as_dict(), arm.settings.training.steps
    looks = ({"marker": "o"}, {"marker": "s", "ls": "--"}, {"color": style.GREY, "ls": ":"})
    for (name, label), look in zip(WorldModel.contenders.items(), looks, strict=True):
        returns = arm.by_seed[f"evaluations/{name}"]
        steps = np.arange(1, returns.shape[1] + 1) * total / EVALUATIONS
        style.band(ax, steps, returns, label=label, markersize=3.5, **look)
    style.steps_axis(ax, total * 1.02)
    ax.set(title=task_name(settings), ylabel="Return in evaluation")
    style.legend(ax)


def task_name(settings: dict[str, Any]) -> str:
    if settings["env"] == MAZE:
        return f"{MAZE}, corridor of {settings['corridor']}"
    return f"{settings['env']}, from {settings['library']}"


def rollouts(real: Axes, imagined: Axes, result: WorldModelResult) -> None:
    """Episodes end to end, with a row for each number. Both panels use the real rows' ranges."""
    playing = result.rollouts["playing"].T
    size = result.rollouts["real"]["observation"].shape[-1]
    names = [f"seen {n}" for n in range(size)]
    if result.settings.env == MAZE:
        names = [*(f"place {n}" for n in range(size - 4)), "junction", "left", "right"]
    names = names[-_MOST_ROWS:]  # and the maze's cue is over before the first action

    def rows(course: dict[str, Numbers]) -> Numbers:
        parts = course["observation"][..., -len(names) :], course["reward"], course["goes_on"]
        return np.dstack(parts).swapaxes(0, 1)[playing].T

    truth = rows(result.rollouts["real"])
    largest = np.abs(truth).max(axis=1, keepdims=True)
    for ax, name in ((real, "real"), (imagined, "imagined")):
        shown = rows(result.rollouts[name]) / np.where(largest > 0, largest, 1)
        ax.imshow(shown, cmap="RdBu", vmin=-1, vmax=1, aspect="auto", interpolation="nearest")
        for end in np.cumsum(playing.sum(axis=1))[:-1]:
            ax.axvline(end - 0.5, color=style.ORANGE, linewidth=1.5)
        ax.set_yticks(range(len(truth)), [*names, "reward", "goes on"], fontsize=8)
        ax.set_xlabel(f"Steps of {len(playing)} episodes (blue +, red −)")
        ax.locator_params(axis="x", integer=True)
        ax.grid(False)
    real.set_title("Real")
    imagined.set_title("Imagined from each opening")


PANELS = {"evaluations": evaluations}
