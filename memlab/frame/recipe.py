"""An experiment in two halves: a `Recipe` that is compiled, and `Inputs` that are traced."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from memlab.devices import map_over
from memlab.envs import InContextTask
from memlab.evaluation import Policy, agent_policy
from memlab.frame.settings import Trained
from memlab.ppo.trainer import Hyperparameters, Metrics, Trainer


class Inputs(NamedTuple):
    """Everything that can change without compiling again."""

    training_key: Array
    measuring_key: Array
    params: Any  # the environment's
    hyper: Hyperparameters
    extra: dict[str, Any]  # whatever else this kind of experiment traces
    stage: Any = np.int32(0)  # the one under way


@dataclass(frozen=True)
class Recipe:
    """Pure functions for one stage of training: `start` it, `update` it many times, `measure` it.

    Most experiments have one stage. With more, `inherit` joins each to the one before.
    Recipes that are equal share their compiled code.
    """

    trainer: Trainer

    @property
    def plain_python(self) -> bool:
        """Whether `update` has to run as Python, and so cannot be compiled or batched."""
        return False

    def start(self, inputs: Inputs) -> Any:
        return self.trainer.init(inputs.training_key, inputs.params)

    def inherit(self, inputs: Inputs, old: Any, fresh: Any) -> Any:
        raise NotImplementedError

    def update(self, inputs: Inputs, state: Any) -> tuple[Any, Metrics]:
        return self.trainer.update(state, inputs.params, inputs.hyper)

    def weights(self, state: Any) -> Any:
        return state.weights

    def policy(self, result: Any, greedy: bool) -> Policy:
        """The trained agent of a result."""
        return agent_policy(self.trainer.agent, result.weights, greedy)

    def environment(self, inputs: Inputs) -> tuple[Any, Any]:
        """Where that agent is at home."""
        return self.trainer.env, inputs.params

    def measure(self, inputs: Inputs, weights: Any) -> dict[str, Array]:
        raise NotImplementedError

    def references(self, inputs: Inputs, worlds: Any) -> dict[str, Any]:
        """If the task has scores to compare with, their means over `worlds`."""
        env = self.trainer.env
        if not isinstance(env, InContextTask):
            return {}
        scores = map_over(partial(env.task.references, inputs.measuring_key), worlds, 32)
        return {"references": jax.tree.map(jnp.mean, scores)} if scores else {}

    def references_in_turn(self, inputs: Inputs, worlds: Any) -> dict[str, Any]:
        """For a world that changes: a mean for each place along the first axis of `worlds`."""
        return jax.lax.map(partial(self.references, inputs), worlds)

    def combine(self, stages: list[dict[str, Any]]) -> dict[str, Any]:
        """The measurements of the stages so far, as a result holds them."""
        return stages[-1]


class Plan(NamedTuple):
    recipe: Recipe
    inputs: Inputs
    updates: int  # in each stage
    stages: int = 1


def make_inputs(settings: Trained, params: Any, stages: int = 1, **extra: Any) -> Inputs:
    training = settings.training
    hyper = Hyperparameters(
        learning_rate=training.learning_rate,
        anneal_updates=float(training.updates * stages) if training.anneal else np.inf,
        entropy=training.entropy,
        clip=training.clip,
        discount=training.discount,
        gae_lambda=training.gae_lambda,
    )
    # Raw keys, unlike typed ones, are ordinary arrays that a checkpoint can hold.
    training_key, measuring_key = jax.random.split(jax.random.PRNGKey(settings.seed))
    return Inputs(training_key, measuring_key, params, hyper, extra)
