"""From the settings of an experiment on a task to the core's objects."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from memlab.accumulation.succession import Conditions, Succession, Unchanged
from memlab.devices import map_over
from memlab.envs import InContextSequence, InContextTask, Task, Trials
from memlab.experiments import MOST_GENERATIONS, OfGenerations, OnATask
from memlab.runs import contracts
from memlab.runs.building import traced
from memlab.runs.recipe import Inputs, Recipe


@dataclass(frozen=True)
class RecipeOnATask(Recipe):
    def references(self, inputs: Inputs, worlds: Any) -> dict[str, Any]:
        """If the task has scores to compare with, their means over `worlds`."""
        task = self.trainer.env.task
        if type(task).references is Task.references:
            return {}
        scores = map_over(partial(task.references, inputs.measuring_key), worlds, 32)
        return {"references": jax.tree.map(jnp.mean, scores)} if scores else {}

    def references_in_turn(self, inputs: Inputs, worlds: Any) -> dict[str, Any]:
        """For a world that changes: a mean for each place along the first axis of `worlds`."""
        return jax.lax.map(partial(self.references, inputs), worlds)


def make_task(settings: OnATask) -> Task:
    if "task" in settings.own():
        return traced("task", settings.task, contracts.check_task)
    return settings.make_task()


def in_context_env(settings: Any, advisers: int) -> Trials:
    if settings.on_the_sequence:
        return InContextSequence(settings.symbols, settings.length, settings.trials, advisers)
    return InContextTask(make_task(settings), settings.trials, advisers)


def make_succession(settings: OnATask, env: Trials, members: int = 1) -> Succession:
    if settings.succession is None:
        return Unchanged()
    check = partial(contracts.check_succession, env=env, members=members)
    sizes = members, env.advisers, env.length, env.num_actions
    return traced("succession", settings.succession, check, sizes)


def make_conditions(settings: OfGenerations) -> Conditions:
    # An entry for every generation that there could be, so that their number is no shape.
    sizes = np.pad(settings.sizes, (0, MOST_GENERATIONS - settings.generations), "edge")
    return Conditions(sizes.astype(np.int32), settings.copy_noise, settings.change)
