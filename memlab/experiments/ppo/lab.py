"""The lab for PPO."""

from collections.abc import Sequence
from typing import Any

from memlab.envs.probes import PROBES
from memlab.experiments.ppo.result import PPOResult
from memlab.experiments.ppo.settings import PPO
from memlab.frame.labs.controls import dropdown, log_slider, seed_choice, slider
from memlab.frame.labs.form import Explained
from memlab.frame.labs.training import TrainingLab
from memlab.frame.plots.labs import View, canvas, metric_panel, with_legend
from memlab.frame.plots.panels import METRICS
from memlab.frame.plots.style import ShownFigure
from memlab.frame.settings import Learning
from memlab.intervals import in_words


class PPOLab(TrainingLab):
    """The return and the diagnostics, drawn as PPO trains. Arguments are those of `PPO`."""

    title = "PPO"
    introduction = "Release a slider, and watch the return and the diagnostics as it trains."
    opening = PPO()

    def _controls(self) -> tuple[Explained, ...]:
        sliders = {
            "clip": (
                log_slider("Clip ε", -2, 1),
                "How far an action's probability ratio may move before its gradient stops.",
            ),
            "entropy": (log_slider("Entropy weight", -4, 0), "The bonus for staying undecided."),
            "gae_lambda": (
                slider("GAE λ"),
                "0 trusts the critic after one step; 1 waits for the real rewards.",
            ),
            "learning_rate": (log_slider("Learning rate", -5, -0.5), "Adam's first step size."),
        }
        tasks = ("CartPole-v1", "Pendulum-v1", *PROBES)
        choices = {
            "env": (dropdown("Environment", tasks), "A new one compiles once."),
            "memory": (dropdown("Memory", PPO.memories("quick")), "Two of the probes need one."),
            "seed": seed_choice(),
        }
        return sliders, choices

    @staticmethod
    def _without_effect(settings: PPO) -> dict[str, str]:
        one_step = settings.env in PROBES and PROBES[settings.env].steps == 1
        short = {"gae_lambda": "an episode of this probe is one step long"} if one_step else {}
        return TrainingLab._without_effect(settings) | short

    def _changed(self, settings: PPO, changes: dict[str, Any]) -> Learning:
        if "env" in changes:  # the old environment's parameters mean nothing to the new one
            changes = {"env_params": None} | changes
        return super()._changed(settings, changes)

    def _draw(self, view: View) -> ShownFigure:
        named = ("env", "memory", "clip", "entropy", "gae_lambda", "learning_rate")
        figure, axes = canvas(view, 3, named, rows=2)
        for ax, metric in zip(axes, METRICS, strict=True):
            metric_panel(ax, view, metric)
            ax.set(ylabel="", xlabel=ax.get_xlabel() if ax in axes[3:] else "")
            ax.set_title(METRICS[metric], fontsize=10)
            ax.locator_params(nbins=4)
        return with_legend(figure, axes[0])

    def _headline(self, results: Sequence[PPOResult]) -> str:
        return f"Mean return after training: {in_words([one.mean_return for one in results])}"
