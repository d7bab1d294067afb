"""From settings to the core's objects: an environment, a memory and a trainer."""

from collections.abc import Callable, Hashable
from dataclasses import fields
from functools import cache, lru_cache, partial
from itertools import count
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import jax
import numpy as np
from gymnax.environments import spaces

from memlab import devices, envs, registry
from memlab.agents import Agent
from memlab.agents.agent import MaskedAgent, OneScorer
from memlab.agents.memory import Memory, Sizes
from memlab.envs.batch import reset_all
from memlab.errors import RunError, SettingsError
from memlab.ppo import Trainer
from memlab.runs import contracts
from memlab.runs.contracts import Programs
from memlab.runs.files import digest
from memlab.runs.in_progress import compile_recipe
from memlab.runs.results import installed_versions
from memlab.settings.allowed import OneOf
from memlab.settings.own import Own, Trace
from memlab.settings.trained import MAX_SPAN, Training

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


def _make_memory(env: Any, training: Training, params: Any) -> Memory:
    keys: Any = np.zeros((1, 2), np.uint32)
    inputs = (*_reset_all.eval_shape(env, params, keys)[0].shape, *training.trunk)[-1]
    if isinstance(training.memory, Own):
        check = partial(contracts.check_memory, inputs_size=inputs)
        return traced("memory", training.memory, check, inputs)
    kind, name, size = (
        resolve_name(registry.MEMORIES[training.memory]),
        training.memory,
        training.memory_size,
    )
    span = training.span or min(int(params.max_steps_in_episode), MAX_SPAN)
    memory = kind.of_size(Sizes(size, span, inputs, raw=not training.trunk), env)
    memory.check(env)
    if kind.reads_raw and training.trunk:
        raise SettingsError(
            f"trunk must be empty with {name}, which reads raw observations; got {training.trunk}"
        )
    if size > (kind.largest or size):
        raise SettingsError(f"memory_size must be from 1 to {kind.largest} with {name}; got {size}")
    return memory


def make_trainer(env: Any, training: Training, params: Any = None) -> Trainer:
    params = env.default_params if params is None else params
    space, memory = env.action_space(params), _make_memory(env, training, params)
    continuous = isinstance(space, spaces.Box)
    head = memory.declared("head")
    masked = isinstance(env, envs.Trials) and env.task.masked
    agent = (OneScorer if head == "per action" else MaskedAgent if masked else Agent)(
        memory=memory,
        actions=int(np.prod(space.shape)) if continuous else int(space.n),
        trunk=training.trunk,
        heads=training.heads,
        shared_head=head == "shared",
        continuous=continuous,
    )
    return trainer_for(env, agent, training, params)


def trainer_for(env: Any, agent: Agent, training: Training, params: Any = None) -> Trainer:
    sizes = training.envs, training.rollout, training.epochs, training.minibatches
    return Trainer(env, agent, *sizes, trial_params=params)


_afresh, _unused_numbers = jax.make_user_context(), count()  # a new value gets past every cache
_cached_as: dict[Hashable, str] = {}


def given(setting: str, own: Own) -> Any:
    if own.thing is None:
        raise RunError(
            f"this run used your own {setting}, and a file holds no code. Give it again: "
            f"memlab.load(folder, {setting}={own!r})"
        )
    return own.thing


def traced(setting: str, own: Own, check: Callable[[Any], Programs], sizes: Hashable = ()) -> Any:
    """The object itself, with no stale code left for it. `check` gives its programs on `sizes`.

    JAX files compiled code under the object, and never notices that something it reads has changed.
    """
    thing = given(setting, own)
    try:
        cached = _cached_as.get((thing, sizes))
    except TypeError as error:
        raise SettingsError(
            f"{own.name} must be hashable, since JAX files its compiled code under it. Make it a "
            "frozen dataclass, with tuples in place of lists or arrays"
        ) from error

    def programs() -> str:
        return digest([one.lower().as_text() for one in check(thing)])

    if own.trace is None:
        with _afresh(next(_unused_numbers)):
            own.trace = Trace(digest([_tools(), devices.on_gpu_path(), sizes]), programs())
    # Even a new object may call a jitted helper that is stale.
    if (cached or programs()) != own.trace.programs:
        compile_recipe.cache_clear()
        jax.clear_caches()
        _cached_as.clear()
    _cached_as[thing, sizes] = own.trace.programs
    return thing


@cache
def _tools() -> list[Any]:
    """All that shapes a program, apart from the user's own code."""
    sources = sorted(Path(devices.__file__).parent.rglob("*.py"))
    return [
        installed_versions(),
        jax.default_backend(),
        digest([x.read_text("utf-8") for x in sources]),
    ]
