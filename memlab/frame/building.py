"""From settings to the core's objects: an environment, a memory and a trainer."""

from dataclasses import fields
from functools import lru_cache, partial
from pkgutil import resolve_name
from typing import Any

import jax
import numpy as np
from gymnax.environments import spaces

from memlab import envs, registry
from memlab.accumulation.succession import Conditions, Succession, Unchanged
from memlab.agents import Agent
from memlab.agents.masked import MaskedAgent, OneScorer
from memlab.agents.memory import Memory, Sizes
from memlab.envs.batch import reset_all
from memlab.envs.bodies import EmbodiedTask, InContextBodies, InWeightsBodies
from memlab.frame import contracts
from memlab.frame.allowed import OneOf
from memlab.frame.own import Own
from memlab.frame.presets import MAX_SPAN, Training
from memlab.frame.sequence_settings import MOST_GENERATIONS
from memlab.frame.tracing import given, traced
from memlab.ppo import Trainer

_reset_all = jax.jit(reset_all, static_argnums=0)  # so that each environment is traced only once


@lru_cache  # gymnax environments compare by identity, so only the same object reuses compiled code
def make_once(name: str) -> tuple[Any, Any]:
    return envs.make(name)


def make_env(env: str | Own, changes: Any = None) -> tuple[Any, Any]:
    """`changes` is the user's parameters, or pairs of a parameter's name and its value."""
    made = given("env", env) if isinstance(env, Own) else make_once(env)[0]
    params = given("env_params", changes) if isinstance(changes, Own) else None
    if isinstance(env, Own):
        traced("env", env, partial(contracts.check_env, params=params), contracts.types_in(params))
    if params is None:
        params = made.default_params
        for name, value in changes or ():
            known = OneOf(tuple(x.name for x in fields(params)))
            usual = getattr(params, known.check("each name in env_params", name))
            # An array of the usual type, or a whole number in place of a float would compile again.
            if isinstance(usual, float | tuple) or isinstance(value, tuple):
                value = np.asarray(value, np.result_type(np.asarray(usual), np.asarray(value)))
            params = params.replace(**{name: value})
    if changes:
        contracts.check_env(made, params)
    return made, params


def make_task(settings: Any) -> envs.Task:
    if isinstance(settings.task, Own):
        return traced("task", settings.task, contracts.check_task)
    if settings.on_the_sequence:
        return envs.MemorySequence(settings.symbols, settings.length)
    return resolve_name(registry.TASKS[settings.task])(
        **dict(settings.as_dict()["task_params"] or ())
    )


def in_context_env(settings: Any, advisers: int) -> Any:
    """The memory sequence's fast form, or any other task's general one."""
    if settings.on_the_sequence:
        return envs.InContextSequence(settings.symbols, settings.length, settings.trials, advisers)
    return task_env(make_task(settings), settings.trials, advisers)


def task_env(task: envs.Task, trials: int | None, advisers: int) -> Any:
    """With no `trials`, the environment for learning in weights."""
    if isinstance(task, EmbodiedTask):
        in_context, in_weights = InContextBodies, InWeightsBodies
    else:
        in_context, in_weights = envs.InContextTask, envs.InWeightsTask
    return (in_context if trials else in_weights)(task, trials or 1, advisers)


def make_succession(settings: Any, env: Any, members: int = 1) -> Succession:
    if settings.succession is None:
        return Unchanged()
    check = partial(contracts.check_succession, env=env, members=members)
    sizes = members, env.advisers, env.length, env.num_actions
    return traced("succession", settings.succession, check, sizes)


def make_conditions(settings: Any) -> Conditions:
    # An entry for every generation that there could be, so that their number is no shape.
    sizes = np.pad(settings.sizes, (0, MOST_GENERATIONS - settings.generations), "edge")
    return Conditions(sizes.astype(np.int32), settings.copy_noise, settings.change)


def _make_memory(env: Any, training: Training, params: Any) -> Memory:
    keys: Any = np.zeros((1, 2), np.uint32)
    inputs = (*_reset_all.eval_shape(env, params, keys)[0].shape, *training.trunk)[-1]
    if isinstance(training.memory, Own):
        check = partial(contracts.check_memory, inputs_size=inputs)
        return traced("memory", training.memory, check, inputs)
    span = training.span or min(int(params.max_steps_in_episode), MAX_SPAN)
    sizes = Sizes(training.memory_size, span, inputs, raw=not training.trunk)
    return resolve_name(registry.MEMORIES[training.memory]).of_size(sizes, env)


def make_trainer(env: Any, training: Training, params: Any = None) -> Trainer:
    params = env.default_params if params is None else params
    space = env.action_space(params)
    continuous = isinstance(space, spaces.Box)
    masked = isinstance(env, envs.InContextTask) and env.task.masked
    kind = OneScorer if training.memory == "edges" else MaskedAgent if masked else Agent
    agent = kind(
        memory=_make_memory(env, training, params),
        actions=int(np.prod(space.shape)) if continuous else int(space.n),
        trunk=training.trunk,
        heads=training.heads,
        shared_head=training.memory in ("slots", "recall", "recall-gated"),
        continuous=continuous,
    )
    return trainer_for(env, agent, training, params)


def trainer_for(env: Any, agent: Agent, training: Training, params: Any = None) -> Trainer:
    sizes = training.envs, training.rollout, training.epochs, training.minibatches
    return Trainer(env, agent, *sizes, trial_params=params)
