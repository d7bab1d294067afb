"""From settings to the core's objects: an environment, a memory and a trainer."""

from collections.abc import Callable, Hashable
from copy import deepcopy
from dataclasses import fields
from functools import cache, lru_cache, partial
from itertools import count
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import gymnasium
import jax
import numpy as np
from gymnax.environments import spaces
from gymnax.environments.environment import EnvParams

from memlab import devices, envs, registry
from memlab.agents import Agent
from memlab.agents.agent import OneScorer, Shaped, SteeredAgent, SteeredScorer
from memlab.agents.memory import Memory, Sizes
from memlab.envs.adapters import Adapter, Navix, OldGymnax, is_navix, is_old_gymnax
from memlab.envs.batch import reset_all
from memlab.envs.gymnasium_task import GymnasiumTask
from memlab.errors import RunError, SettingsError
from memlab.ppo import Trainer
from memlab.runs import contracts
from memlab.runs.contracts import Programs
from memlab.runs.files import digest
from memlab.runs.in_progress import compile_recipe
from memlab.runs.results import installed_versions
from memlab.settings.allowed import OneOf
from memlab.settings.own import Own, Trace, fingerprint
from memlab.settings.trained import Training

_reset_all = jax.jit(reset_all, static_argnums=0)  # so that each environment is traced only once


@lru_cache  # gymnax environments compare by identity, so only the same object reuses compiled code
def make_once(name: str) -> tuple[Any, Any]:
    return envs.make(name)


def make_env(env: str | Own, changes: Any = None) -> tuple[Any, Any]:
    """`changes` is the user's parameters, or pairs of a parameter's name and its value."""
    made = given("env", env) if isinstance(env, Own) else make_once(env)[0]
    params = given("env_params", changes) if isinstance(changes, Own) else None
    if isinstance(env, Own):
        if adapter := _adapted(env, changes, params):
            made, changes, params = adapter, None, None
        if not isinstance(made, GymnasiumTask):  # which has no trace, and was tried by `Own.of`
            check = partial(contracts.check_env, params=params)
            sizes = made.identity[1] if isinstance(made, Adapter) else contracts.types_in(params)
            traced("env", env, check, sizes, made)
    params = _changed(made.default_params, changes) if params is None else params
    if changes:
        contracts.check_env(made, params)
        if getattr(params, "memory_length", 0) >= (limit := params.max_steps_in_episode):
            raise SettingsError(
                f"memory_length must be below max_steps_in_episode, {limit}, or the question is "
                f"never asked; got {params.memory_length}"
            )
    return made, params


def _changed(params: Any, changes: Any) -> Any:
    for name, value in changes or ():
        known = OneOf(tuple(x.name for x in fields(params)))
        usual = getattr(params, known.check("each name in env_params", name))
        # An array of the usual type, or a whole number in place of a float would compile again.
        if isinstance(usual, float | tuple) or isinstance(value, tuple):
            value = np.asarray(value, np.result_type(np.asarray(usual), np.asarray(value)))
        params = params.replace(**{name: value})
    return params


def _adapted(own: Own, changes: Any, params: Any) -> Any:
    """Another package's environment as one of gymnax's; or None, if it is one already."""
    env = own.thing
    if changes and (isinstance(env, gymnasium.Env) or is_navix(env)):
        raise SettingsError(
            f"env_params must be left out: {own.name} takes its own when it is made"
        )
    if isinstance(env, gymnasium.Env):
        return GymnasiumTask(f"{own!r} {own.code}", deepcopy(env))
    if is_navix(env):
        return Navix((id(env), ""), env, EnvParams(env.max_steps))
    contracts.check_kind(env, params is not None or "max_steps_in_episode" in dict(changes or ()))
    params = _changed(env.default_params, changes) if params is None else params
    if is_old_gymnax(env, params):
        return OldGymnax((id(env), fingerprint(params)), env, params)
    return None


def _make_trunk(env: Any, training: Training, params: Any) -> tuple[Any, int]:
    """The trunk, and how many numbers it gives the memory."""
    keys: Any = np.zeros((1, 2), np.uint32)
    flat = _reset_all.eval_shape(env, params, keys)[0]
    if not isinstance(training.trunk, Own):
        return training.trunk, (*flat.shape, *training.trunk)[-1]
    shape = getattr(jax.eval_shape(env.reset, keys[0], params)[0], "shape", ()) or flat.shape[1:]
    check = partial(contracts.check_trunk, shape=shape)
    layers = given("trunk", training.trunk)
    # `nn.Sequential` is usually given a list, which has no hash.
    tuples = {name: tuple(x) for name, x in vars(layers).items() if isinstance(x, list)}
    layers = layers.clone(**tuples) if tuples else layers
    trunk = Shaped(traced("trunk", training.trunk, check, shape, layers), shape)
    return trunk, jax.eval_shape(trunk.init_with_output, keys[0], flat)[0].shape[-1]


def _make_memory(env: Any, training: Training, params: Any, inputs: int) -> Memory:
    name, size = training.memory, training.memory_size
    check = partial(contracts.check_memory, inputs_size=inputs)
    if not isinstance(name, Own):
        span = training.span or min(int(params.max_steps_in_episode), registry.MAX_SPAN)
        kind = resolve_name(registry.MEMORIES[name])
        memory = kind.of_size(Sizes(size, span, inputs, raw=not training.trunk), env)
    elif not isinstance(memory := given("memory", name), Memory):
        check(memory)  # which says so
    memory = memory.serving(env)
    memory.check(env)
    if memory.reads_raw and training.trunk:
        raise SettingsError(
            f"trunk must be empty with {name}, which reads raw observations; got {training.trunk}"
        )
    if isinstance(name, Own):
        return traced("memory", name, check, inputs, memory)
    if size > (most := memory.largest or size):
        raise SettingsError(f"memory_size must be from 1 to {most} with {name}; got {size}")
    return memory


def make_trainer(env: Any, training: Training, params: Any = None, pull: float = 0.0) -> Trainer:
    params = env.default_params if params is None else params
    trunk, inputs = _make_trunk(env, training, params)
    space, memory = env.action_space(params), _make_memory(env, training, params, inputs)
    continuous = isinstance(space, spaces.Box)
    head = memory.declared("head")
    masked = isinstance(env, envs.Trials) and env.task.masked
    plain, steered = (OneScorer, SteeredScorer) if head == "per action" else (Agent, SteeredAgent)
    agent = (partial(steered, env=env, pull=pull) if masked or pull else plain)(
        memory=memory,
        actions=int(np.prod(space.shape)) if continuous else int(space.n),
        trunk=trunk,
        heads=training.heads,
        shared_head=head == "shared",
        continuous=continuous,
    )
    return trainer_for(env, agent, training, params)


def trainer_for(env: Any, agent: Agent, training: Training, params: Any = None) -> Trainer:
    sizes = training.envs, training.rollout, training.epochs, training.minibatches
    trainer = Trainer(env, agent, *sizes, trial_params=params)
    if (own := training.trainer) is None:
        return trainer
    params = env.default_params if params is None else params
    trainer = contracts.remade(given("trainer", own), trainer, params)
    # Its programs hold the environment's and the agent's too, so they differ where those do.
    setting = fingerprint([_known_by(env), agent, sizes]), contracts.types_in(params)
    return traced("trainer", own, partial(contracts.check_trainer, params=params), setting, trainer)


def _known_by(env: Any) -> Any:
    if isinstance(env, Adapter):
        return env.original, env.params
    return env.id if isinstance(env, GymnasiumTask) else env


_afresh, _unused_numbers = jax.make_user_context(), count()  # a new value gets past every cache
_cached_as: dict[Hashable, str] = {}


def given(setting: str, own: Own) -> Any:
    if own.thing is None:
        raise RunError(
            f"this run used your own {setting}, and a file holds no code. Give it again: "
            f"memlab.load(folder, {setting}={own!r}), or in the same way to arm.results"
        )
    return own.thing


def traced(
    setting: str, own: Own, check: Callable[[Any], Programs], sizes: Hashable = (), made: Any = None
) -> Any:
    """The object itself, or what was `made` of it, with no stale code left for it. `check` gives
    its programs on `sizes`.

    JAX files compiled code under the object, and never notices that something it reads has changed.
    """
    thing = given(setting, own) if made is None else made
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
