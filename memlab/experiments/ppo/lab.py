"""The labs for PPO, and for the memory chain."""

from collections.abc import Sequence
from typing import Any

from memlab import studies
from memlab.envs.probes import PROBES
from memlab.experiments import COMPARED
from memlab.experiments.ppo import PPO, PPOResult
from memlab.figures import Chart
from memlab.intervals import in_words
from memlab.labs.controls import ENTROPY, SEED, Control, evenly, menu, roundly
from memlab.labs.runs import View
from memlab.labs.training import TrainingLab
from memlab.plots.charts import METRICS
from memlab.runs.building import make_env
from memlab.settings.allowed import Whole

_RATE = "Adam's first step size."


def _diagnostics(view: View) -> list[Chart]:
    returns, *others = (view.metric(name) for name in METRICS)
    if view.settings.env in PROBES:  # or chance would fill the chart, and look like learning
        returns = returns._replace(y=returns.y._replace(low=-1.05, high=1.05))
    return [returns, *(one._replace(labelled=False, minor=True) for one in others)]


def _mean_return(results: Sequence[PPOResult]) -> str:
    return f"Mean return after training: {in_words([one.mean_return for one in results])}"


class PPOLab(TrainingLab):
    """The return and the diagnostics, drawn as PPO trains. Arguments are those of `PPO`."""

    title = "PPO"
    introduction = "Release a slider, and watch the return and the diagnostics as it trains."
    opening = PPO()
    draw, headline = _diagnostics, _mean_return
    table = {
        "clip": Control(
            "Clip ε",
            roundly(0.01, 10),
            "How far an action's probability ratio may move before its gradient stops.",
        ),
        "entropy": ENTROPY._replace(stops=roundly(0.0001, 1)),
        "gae_lambda": Control(
            "GAE λ", evenly(), "0 trusts the critic after one step; 1 waits for the real rewards."
        ),
        "learning_rate": Control("Learning rate", roundly(1e-5, 0.3), _RATE),
        "env": menu(
            "Environment", ("CartPole-v1", "Pendulum-v1", *PROBES), "A new one compiles once."
        ),
        "memory": menu("Memory", PPO.memories("quick"), "Two of the probes need one."),
        "seed": SEED,
    }

    def _idle(self) -> dict[str, str]:
        probe = PROBES.get(self._values()["env"])
        short = {"gae_lambda": "an episode of this probe is one step long"}
        return super()._idle() | (short if probe and probe.steps == 1 else {})

    def _changed(self, settings: PPO, changes: dict[str, Any]) -> Any:
        if "env" in changes:  # the old environment's parameters mean nothing to the new one
            changes = {"env_params": None} | changes
        return super()._changed(settings, changes)


LONGEST, ROLLOUTS, STEPS_PER_UPDATE = 64, (128, 32, 8), 2048
# Each memory's best rate on a chain of 24, in the study memories-tuning.
CHAIN_RATES = dict(zip(COMPARED, (0.01, 0.03, 0.03, 0.01, 0.003, 0.03), strict=True))


def _returns_on_the_chain(view: View) -> list[Chart]:
    chart = view.metric("mean_return", "1 is always right, and 0 is guessing")
    return [chart._replace(y=chart.y._replace(low=-0.6, high=1.05))]


class MemoryLab(PPOLab):
    """Carry one bit along a chain of `length` steps. Other arguments are those of `PPO`."""

    title = "Memories compared"
    introduction = "Release a slider: an agent trains to carry one bit along the chain."
    opening = studies.agents()["chain"]
    draw = _returns_on_the_chain
    table = {
        "length": Control("Length", range(1, LONGEST + 1), "Steps before the question is asked."),
        "learning_rate": Control("Learning rate", roundly(0.0001, 0.1), _RATE),
        "memory": menu("Memory", PPO.memories("matched"), "It compiles once, and sets the rate."),
        "rollout": menu("Rollout", ROLLOUTS, "The gradient goes back no further."),
        "seed": SEED,
    }

    def _values(self) -> dict[str, Any]:
        values = super()._values()
        params = make_env(values["env"], values["env_params"])[1]
        return values | {"length": int(getattr(params, "memory_length", 1))}

    def _changed(self, settings: PPO, changes: dict[str, Any]) -> Any:
        changes = dict(changes)
        if "length" in changes:
            length = Whole(1, LONGEST).check("length", changes.pop("length"))
            changes["env_params"] = {"memory_length": length}
        if isinstance(memory := changes.get("memory"), str) and memory in CHAIN_RATES:
            changes.setdefault("learning_rate", CHAIN_RATES[memory])
        if changes.get("rollout") in ROLLOUTS:  # an update keeps its number of steps
            changes.setdefault("envs", STEPS_PER_UPDATE // changes["rollout"])
        return super()._changed(settings, changes)
