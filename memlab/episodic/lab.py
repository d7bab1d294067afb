"""The lab on episodic memory."""

from memlab import studies
from memlab.episodic import Episodic, plots
from memlab.labs.controls import Explained, dropdown, seed_choice, slider
from memlab.labs.drawing import View, canvas, lab_training, not_measured, with_legend
from memlab.labs.training import LabWithBaseline
from memlab.plots.style import ShownFigure
from memlab.studies import Arm

_KEY = {"fontsize": 8.5, "frameon": False, "title": "Bars", "alignment": "left"}


class EpisodicLab(LabWithBaseline):
    """Sliders change the task, and retrain both LSTMs. Arguments are those of `Episodic`."""

    title = "Episodic memory"
    introduction = "Release a slider: an LSTM trains with a dictionary, and another without."
    opening = studies.agents()["episodic-brief"]

    def _controls(self) -> tuple[Explained, ...]:
        sliders = {
            "cue_prob": (
                slider("Cue probability"),
                "How often a later trial repeats an early one.",
            ),
            "swap_prob": (
                slider("Swap probability", high=0.5, step=0.02),
                "How often the good state changes.",
            ),
            "common_prob": (
                slider("Common transition", low=0.5),
                "How often an action leads to its usual state.",
            ),
        }
        return sliders, {
            "seed": seed_choice(),
            "trials": (dropdown("Trials", (40, 100)), "In an episode. A new one compiles once."),
            "preset": (
                dropdown("Preset", Episodic.preset_names()),
                "From longest training to shortest.",
            ),
        }

    def _draw(self, view: View) -> ShownFigure:
        named = ("cue_prob", "swap_prob", "common_prob")
        figure, (training, rewards, uncued, cued) = canvas(view, 2, named, rows=2, height=4.2)
        lab_training(training, view)
        if view.results:
            arm = Arm.from_results(view.results)
            plots.rewards(rewards, arm, legend=False)
            plots.stays(uncued, arm, cued=False, legend=False)
            plots.stays(cued, arm, cued=True, legend=False)
            rewards.set_xlabel("")
            entries = rewards.get_legend_handles_labels()
            figure.legend(*entries, loc="upper left", bbox_to_anchor=(0.745, 0.36), **_KEY)
            figure.subplots_adjust(bottom=0.12)
        else:
            not_measured(rewards, uncued, cued)
        return with_legend(figure, training)
