"""The lab on the frontier."""

from memlab import studies
from memlab.figures import Chart
from memlab.frontier import Frontier, plots
from memlab.labs.controls import ENTROPY, SEED, Control, evenly, menu
from memlab.labs.runs import View, returns_beside_baseline
from memlab.labs.training import TrainingLab
from memlab.studies import Arm


def _training_and_coverage(view: View) -> list[Chart]:
    coverage = [plots.coverage(Arm.from_results(view.results))] if view.results else []
    return [view.beside_baseline(), *coverage]


class FrontierLab(TrainingLab):
    """Sliders change the programs, and retrain both policies. Arguments are those of `Frontier`."""

    title = "The frontier"
    introduction = "Release a slider: new programs are written, and two policies train on them."
    opening = studies.agents()["frontier-brief"]
    draw, headline = _training_and_coverage, returns_beside_baseline
    table = {
        "loops": Control("Loops", evenly(), "The chance that a statement is a loop."),
        "counted": Control(
            "Counted loops", evenly(), "The share of loops that must run all their laps."
        ),
        "entropy": ENTROPY,
        "seed": SEED,
        "budget": menu("Budget", (24, 48, 96), "Steps. A new one compiles once."),
        "preset": menu("Preset", Frontier.preset_names(), "From longest training to shortest."),
    }
