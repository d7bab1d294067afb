"""The labs for PPO, and for the memory chain."""

from collections.abc import Sequence
from typing import Any

from memlab import studies
from memlab.envs.probes import PROBES
from memlab.experiments import COMPARED
from memlab.experiments.ppo import PPO, PPOResult
from memlab.intervals import in_words
from memlab.labs.controls import Explained, counter, dropdown, log_slider, seed_choice, slider
from memlab.labs.drawing import View, canvas, metric_panel, with_legend
from memlab.labs.training import TrainingLab
from memlab.plots.panels import METRICS
from memlab.plots.style import ShownFigure
from memlab.runs.building import make_env
from memlab.settings import Learning
from memlab.settings.allowed import Whole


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


LONGEST, ROLLOUTS, STEPS_PER_UPDATE = 64, (128, 32, 8), 2048
# Each memory's best rate on a chain of 24, in the study memories-tuning.
CHAIN_RATES = dict(zip(COMPARED, (0.01, 0.03, 0.03, 0.01, 0.003, 0.03), strict=True))


class MemoryLab(PPOLab):
    """Carry one bit along a chain of `length` steps. Other arguments are those of `PPO`."""

    title = "Memories compared"
    introduction = "Release a slider: an agent trains to carry one bit along the chain."
    opening = studies.agents()["chain"]

    def _controls(self) -> tuple[Explained, ...]:
        sliders = {
            "length": (counter("Length", LONGEST), "Steps before the question is asked."),
            "learning_rate": (log_slider("Learning rate", -4, -1), "Adam's first step size."),
        }
        choices = {
            "memory": (
                dropdown("Memory", PPO.memories("matched")),
                "It compiles once, and sets the rate.",
            ),
            "rollout": (dropdown("Rollout", ROLLOUTS), "The gradient goes back no further."),
            "seed": seed_choice(),
        }
        return sliders, choices

    @staticmethod
    def _values(settings: PPO) -> dict[str, Any]:
        params = make_env(settings.env, settings.env_params)[1]
        return settings.as_dict() | {"length": int(getattr(params, "memory_length", 1))}

    def _changed(self, settings: PPO, changes: dict[str, Any]) -> Learning:
        changes = dict(changes)
        if "length" in changes:
            length = Whole(1, LONGEST).check("length", changes.pop("length"))
            changes["env_params"] = {"memory_length": length}
        if isinstance(memory := changes.get("memory"), str) and memory in CHAIN_RATES:
            changes.setdefault("learning_rate", CHAIN_RATES[memory])
        if changes.get("rollout") in ROLLOUTS:  # an update keeps its number of steps
            changes.setdefault("envs", STEPS_PER_UPDATE // changes["rollout"])
        return super()._changed(settings, changes)

    def _draw(self, view: View) -> ShownFigure:
        figure, [returns] = canvas(view, 1, ("memory", "env_params", "rollout"))
        metric_panel(returns, view, "mean_return")
        returns.set(ylim=(-0.6, 1.05), title="1 is always right, and 0 is guessing")
        return with_legend(figure, returns)
