"""The figure of one life: RL²'s, with the ideal learner's behind it."""

from memlab.accumulation.baselines import ideal_scores
from memlab.experiments.alone import TrialsResult
from memlab.figures import Chart, counting
from memlab.plots import charts


def figure(result: TrialsResult) -> tuple[list[Chart], str]:
    s, count, title = result.settings, len(result.score_by_trial), "One life alone"
    training, lines = [], charts.references(result.references, count)
    if result.training:
        training = [charts.training_of(result)]
        label = f"RL², trained on {s.trials} trials (seed {s.seed} only)"
        lines.append(charts.by_count([result.score_by_trial], label, "orange", "dots"))
    if getattr(s, "has_exact_baselines", True):
        ideal = ideal_scores(s.symbols, s.length, count)
        lines.append(charts.by_count([ideal], "Ideal learner (exact)", "ink", "dotted"))
        title += f": {s.symbols} symbols, length {s.length}"
    return [
        *training,
        Chart(lines, counting("Trial", count), charts.score_axis(s.top_score)),
    ], title
