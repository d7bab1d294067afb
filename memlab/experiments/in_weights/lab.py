"""The lab for in-weights accumulation."""

from memlab import studies
from memlab.experiments.in_weights import InWeights
from memlab.figures import Axis, Chart, Line
from memlab.labs.controls import ENTROPY, Control, evenly, menu
from memlab.labs.runs import View, final_score
from memlab.labs.training import TrainingLab
from memlab.plots import charts, style
from memlab.runs.results import pooling, training_curve


def _lives_and_scores(view: View) -> list[Chart]:
    s, lines, alone = view.settings, [], []
    updates, per_update = s.training.updates, s.training.steps_per_update
    for metrics in view.trainings[:1]:
        firsts = range(0, len(metrics["episodes"]), updates)
        for first, colour in zip(firsts, style.ordered_colours(s.generations), strict=False):
            life = {name: x[first : first + updates] for name, x in metrics.items()}
            steps, returns = training_curve(life, per_update, updates_a_point=pooling(updates, 16))
            lines += [Line(steps + first * per_update, member, "", colour) for member in returns.T]
    seeds = max(len(view.results), 1)
    if len(view.controls) >= seeds:  # each seed has its own sequence, so both need them all
        scores = [one.score_by_generation for one in view.controls[:seeds]]
        alone = [charts.by_count(scores, "One lifetime, same steps", "orange")]
    x = charts.steps_axis(s.generations * updates * per_update)
    return [
        Chart(lines, x, Axis(charts.METRICS["mean_return"]), "Training of each member, first seed"),
        view.generations("The members' mean, playing alone", *alone),
    ]


class InWeightsLab(TrainingLab):
    """Generations train one by one, beside a single lifetime. Arguments are `InWeights`'s."""

    title = "In-weights accumulation"
    introduction = "Release a slider: the generations train one by one, and then one long life."
    opening = studies.agents()["in-weights-brief"]
    draw, headline = _lives_and_scores, final_score
    table = {
        "visibility": Control(
            "Visibility",
            evenly(),
            "How often the elders are seen at the start of a life. It falls to zero.",
        ),
        "entropy": ENTROPY,
        "seed": menu("Seed", range(10), "Fixes the sequence and every random draw."),
        "population": menu("Population", (1, 2, 3, 5), "A new size compiles once."),
        "memory": menu("Memory", InWeights.memories("quick"), "It has to count steps."),
        "generations": menu("Generations", (4, 8), "The book's study has 8."),
    }

    def _control_run(self, settings: InWeights) -> InWeights:
        # It sees no one, so one run serves every visibility.
        return settings.changed("visibility", "copy_noise", method="alone")
