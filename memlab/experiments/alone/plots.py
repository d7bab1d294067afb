"""The figure of one life: RL²'s, with the ideal learner's behind it."""

from memlab.accumulation.baselines import ideal_scores
from memlab.experiments.alone import TrialsResult
from memlab.plots import panels, style
from memlab.plots.style import ShownFigure


def figure(result: TrialsResult) -> ShownFigure:
    s, count, title = result.settings, len(result.score_by_trial), "One life alone"
    figure, (*training, ax) = style.new_figure(2 if result.training else 1)
    if training:
        panels.training_metric(training[0], result)
        label = f"RL², trained on {s.trials} trials (seed {s.seed} only)"
        panels.by_count(ax, [result.score_by_trial], color=style.ORANGE, marker=".", label=label)
    if getattr(s, "has_exact_baselines", True):
        look = {"color": style.INK, "linestyle": ":", "marker": ".", "markersize": 3}
        ideal = ideal_scores(s.symbols, s.length, count)
        panels.by_count(ax, [ideal], label="Ideal learner (exact)", **look)
        title += f": {s.symbols} symbols, length {s.length}"
    panels.references(ax, result.references)
    style.counting_axis(ax, "Trial", count)
    style.score_axis(ax, s.top_score)
    style.legend(ax)
    figure.suptitle(title)
    return figure
