"""The charts on the world model."""

import numpy as np
from matplotlib.axes import Axes

from memlab import figures
from memlab.figures import Axis, Cells, Chart, Line, Path
from memlab.intervals import mean_interval
from memlab.plots import charts, drawing
from memlab.runs.results import Numbers
from memlab.studies import Arm
from memlab.world_model import EVALUATIONS, MAZE, WorldModel, WorldModelResult

_MOST_ROWS = 10


def figure(result: WorldModelResult) -> tuple[list[Chart], str]:
    surprise = charts.training_of(result, "kl", "The model's surprise")
    drawn = [evaluations(Arm.from_results([result])), surprise, *real_and_imagined(result)]
    return drawn, f"Learning in a world model (seed {result.settings.seed} only)"


def evaluations(arm: Arm) -> Chart:
    s, lines = arm.settings, []
    looks = ("blue", "dots"), ("orange", "dashes"), ("grey", "dotted")
    for (name, label), look in zip(WorldModel.contenders.items(), looks, strict=True):
        returns = arm.by_seed[f"evaluations/{name}"]
        steps = np.arange(1, returns.shape[1] + 1) * s.training.steps / EVALUATIONS
        lines.append(Line(steps, mean_interval(returns), label, *look))
    task = f"{s.env}, corridor of {s.corridor}" if s.env == MAZE else f"{s.env}, from {s.library}"
    x = charts.steps_axis(s.training.steps * 1.02)
    return Chart(lines, x, Axis("Return in evaluation"), task)


def real_and_imagined(result: WorldModelResult) -> list[Chart]:
    """Episodes end to end, with a row for each number. Both charts use the real rows' ranges."""
    playing = result.rollouts["playing"].T
    size = result.rollouts["real"]["observation"].shape[-1]
    names = [f"seen {n}" for n in range(size)]
    if result.settings.env == MAZE:
        names = [*(f"place {n}" for n in range(size - 4)), "junction", "left arm", "right arm"]
    names = names[-_MOST_ROWS:]  # and the maze's cue is over before the first action

    def rows(course: dict[str, Numbers]) -> Numbers:
        parts = course["observation"][..., -len(names) :], course["reward"], course["goes_on"]
        return np.dstack(parts).swapaxes(0, 1)[playing].T

    truth = rows(result.rollouts["real"])
    largest = np.abs(truth).max(axis=1, keepdims=True)
    x = figures.places(playing.sum(), label=f"Steps of {len(playing)} episodes (blue +, red −)")
    y = figures.rows(len(truth), [*names, "reward", "goes on"])
    ends = np.cumsum(playing.sum(axis=1))[:-1] - 0.5
    between = [Path([(end, y.low), (end, y.high)], "orange") for end in ends]

    def chart(name: str, title: str) -> Chart:
        shown = rows(result.rollouts[name]) / np.where(largest > 0, largest, 1)
        return Chart([Cells(shown.clip(-1, 1)), *between], x, y, title)

    return [chart("real", "Real"), chart("imagined", "Imagined from each opening")]


def rollouts(real: Axes, imagined: Axes, result: WorldModelResult) -> None:
    """Draw `real_and_imagined` in a figure of your own."""
    for ax, chart in zip((real, imagined), real_and_imagined(result), strict=True):
        drawing.draw(ax, chart)


PANELS = {"evaluations": evaluations}
