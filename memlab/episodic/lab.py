"""The lab on episodic memory."""

from memlab import studies
from memlab.episodic import Episodic, plots
from memlab.figures import Chart
from memlab.labs.controls import SEED, Control, evenly, menu
from memlab.labs.runs import View, returns_beside_baseline
from memlab.labs.training import TrainingLab
from memlab.studies import Arm


def _training_and_behaviour(view: View) -> list[Chart]:
    names = ("rewards", "uncued", "cued") if view.results else ()
    return [
        view.beside_baseline(),
        *(plots.PANELS[x](Arm.from_results(view.results)) for x in names),
    ]


class EpisodicLab(TrainingLab):
    """Sliders change the task, and retrain both LSTMs. Arguments are those of `Episodic`."""

    title = "Episodic memory"
    introduction = "Release a slider: an LSTM trains with a dictionary, and another without."
    opening = studies.agents()["episodic-brief"]
    draw, headline = _training_and_behaviour, returns_beside_baseline
    table = {
        "cue_prob": Control(
            "Cue probability", evenly(), "How often a later trial repeats an early one."
        ),
        "swap_prob": Control(
            "Swap probability", evenly(0, 0.5, 0.02), "How often the good state changes."
        ),
        "common_prob": Control(
            "Common transition", evenly(0.5), "How often an action leads to its usual state."
        ),
        "seed": SEED,
        "trials": menu("Trials", (40, 100), "In an episode. A new one compiles once."),
        "preset": menu("Preset", Episodic.preset_names(), "From longest training to shortest."),
    }
