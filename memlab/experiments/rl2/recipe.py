"""Train one learner with no advisers, and give it one long life."""

from dataclasses import dataclass, replace

import jax
import numpy as np
from jax import Array

from memlab.accumulation.in_context import InContextLineage
from memlab.accumulation.succession import Succession, pick
from memlab.agents.agent import Weights
from memlab.envs import Task
from memlab.experiments.rl2.settings import RL2
from memlab.frame.building import in_context_env, make_succession, make_task, make_trainer, task_env
from memlab.frame.recipe import Inputs, Plan, Recipe, make_inputs


@dataclass(frozen=True)
class RL2Recipe(Recipe):
    eval_trials: int
    sequences: int
    change_every: int | None  # trials in each world, if it changes

    def measure(self, inputs: Inputs, weights: Weights) -> dict[str, Array]:
        env = replace(self.trainer.env, trials=self.eval_trials)
        # With no sequence in the parameters, each of these learners draws its own.
        learners = InContextLineage(env, self.trainer.agent, members=self.sequences)
        params = inputs.params.replace(max_steps_in_episode=env.trials * env.length)
        kept, life = learners.live(weights, params, inputs.measuring_key)
        scores = {"score_by_trial": life.scores.mean(axis=-1)}
        if self.change_every is None:
            return scores | self.references(inputs, getattr(kept.env_state, "world", None))
        worlds = jax.tree.map(lambda x: x[:: self.change_every, 0], life.state.world)
        world_of_trial = np.arange(self.eval_trials) // self.change_every
        return scores | pick(self.references_in_turn(inputs, worlds), world_of_trial)


@dataclass(frozen=True)
class ChangingWorldRecipe(RL2Recipe):
    """It is evaluated in the worlds of a user's succession, though it trained in none."""

    change_every: int
    task: Task
    succession: Succession

    def measure(self, inputs: Inputs, weights: Weights) -> dict[str, Array]:
        env = task_env(self.task, self.eval_trials, advisers=0)
        learner = InContextLineage(env, self.trainer.agent, 1, self.succession)
        world_of_trial = np.arange(self.eval_trials) // self.change_every

        def one_life(key: Array) -> Array:
            worlds_key, life_key = jax.random.split(key)
            worlds = learner.worlds(worlds_key, world_of_trial[-1] + 1, inputs.extra["change"])
            worlds = pick(worlds, world_of_trial)
            _, life = learner.live(weights, env.default_params.replace(worlds=worlds), life_key)
            return life.scores

        keys = jax.random.split(inputs.measuring_key, self.sequences)
        return {"score_by_trial": jax.vmap(one_life)(keys).mean(axis=(0, 2))}


def plan(settings: RL2) -> Plan:
    env = in_context_env(settings, advisers=0)
    params = env.default_params
    if settings.change:  # within a life, so it trains in such a world too
        env = task_env(make_task(settings), settings.trials, advisers=0)
        params = env.default_params.replace(
            change=settings.change, change_every=settings.change_every
        )
    usual = make_trainer(env, settings.training), settings.eval_trials, settings.sequences
    recipe = RL2Recipe(*usual, settings.change_every if settings.change else None)
    if settings.succession is not None:
        change = settings.change_every, make_task(settings), make_succession(settings, env)
        recipe = ChangingWorldRecipe(*usual, *change)
    return Plan(
        recipe, make_inputs(settings, params, change=settings.change), settings.training.updates
    )
