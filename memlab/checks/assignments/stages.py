"""What both assignments are made of: problems to hand to a student's code, and marked parts."""

import sys
import sysconfig
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from traceback import extract_tb
from types import FrameType
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.flatten_util import ravel_pytree

from memlab import studies
from memlab.agents import Agent
from memlab.checks.judging import Wrong, outcome_of, require
from memlab.evaluation import Policy, evaluate

_MEMLAB = Path(__file__).parents[2]
_OURS = tuple(
    str(_MEMLAB / x / "_")[:-1] for x in ("ppo", "accumulation", "experiments", "studies")
)
_LIBRARIES = (str(_MEMLAB / "_")[:-1], *map(sysconfig.get_path, ("stdlib", "purelib")))
TRIES = 3  # seeds that a learning task may use: correct code is sometimes unlucky
NOT_YOURS = "given_weights() is memlab's own code, for trying your lineage. Train your own."


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Plain numbers, so that it can be a static argument of `jit`."""

    updates: int
    envs: int
    rollout: int
    epochs: int
    minibatches: int
    learning_rate: float
    entropy: float
    discount: float = 0.99
    gae_lambda: float = 0.95
    clip: float = 0.2
    value_weight: float = 0.5
    max_gradient_norm: float = 0.5


@dataclass(frozen=True)
class Network:
    """An `Agent` with no bookkeeping: its memory is one array, which it never clears."""

    agent: Agent
    inputs: int

    @partial(jax.jit, static_argnums=0)
    def init(self, key: Array) -> Any:
        empty, seen = self.agent.memory.initial_state(1), jnp.zeros((1, self.inputs))
        return self.agent.init(key, empty, seen, jnp.zeros(1, bool))["params"]

    def empty_memory(self, envs: int) -> Array:
        return jnp.zeros((envs, _flat(self.agent.memory.initial_state(1)).size))

    def step(self, weights: Any, memory: Array, observation: Array) -> tuple[Array, Array, Array]:
        rows = observation.shape[:-1]
        observation = observation.reshape(-1, self.inputs)
        one = jax.tree.map(lambda x: x[0], self.agent.memory.initial_state(1))
        state = jax.vmap(ravel_pytree(one)[1])(memory.reshape(len(observation), memory.shape[-1]))
        never_first = jnp.zeros(len(observation), bool)
        state, policy, value = self.agent.apply(
            {"params": weights}, state, observation, never_first
        )
        after = jax.vmap(_flat, axis_size=len(observation))(state).reshape(memory.shape)
        return after, policy.logits.reshape(*rows, -1), value.reshape(rows)


def _flat(state: Any) -> Array:
    return ravel_pytree(state)[0].astype(float)


class Problem(NamedTuple):
    env: Any
    params: Any
    network: Any
    settings: Settings

    @classmethod
    def of(cls, env: Any, network: Any, settings: Settings) -> "Problem":
        return cls(env, env.default_params, network, settings)

    def mean_return(self, weights: Any) -> float:
        """Over 256 new episodes, with actions drawn from the policy."""
        return float(_mean_return(self.env, self.network, self.params, weights))


@partial(jax.jit, static_argnums=(0, 1))
def _mean_return(env: Any, network: Any, params: Any, weights: Any) -> Array:
    def act(memory: Array, observation: Array, key: Array) -> tuple[Array, Array]:
        memory, logits, _ = network.step(weights, memory, observation)
        return memory, jax.random.categorical(key, logits)

    policy = Policy(act, network.empty_memory)
    return evaluate(env, params, policy, jax.random.key(1000), 256).mean_return


def given_weights() -> Any:
    """Trained weights for the network of `problem("sequence")`, to try your lineage with."""
    return jax.device_put(studies.agent("slots").weights["params"])


def require_weights(weights: Any, network: Any, source: str) -> None:
    def shapes(tree: Any) -> Any:
        return jax.tree.structure(tree), list(map(np.shape, jax.tree.leaves(tree)))

    require(
        shapes(weights) == shapes(jax.eval_shape(network.init, jax.random.key(0))),
        f"{source} must return the weights alone, in the form that network.init gives them.",
    )
    require(
        all(np.isfinite(x).all() for x in jax.tree.leaves(weights)),
        "Some weights became NaN or infinite. Look for a division by 0, or a log of 0.",
    )


class Part(NamedTuple):
    name: str
    marks: int
    check: Callable[["Work"], str | None]  # raises Wrong, or may say what it measured


class Assignment(NamedTuple):
    name: str
    functions: tuple[str, ...]
    stages: dict[str, tuple[Part, ...]]

    @property
    def columns(self) -> dict[str, tuple[Part, ...]]:
        """Its stages, under their headings in the table of marks."""
        return {f"{self.name} {stage}": parts for stage, parts in self.stages.items()}


class Work:
    """A student's functions, and what has been measured with them so far."""

    def __init__(self, functions: Mapping[str, Any]) -> None:
        self._functions = functions
        self._measured: dict[tuple, Any] = {}

    def call(self, name: str, *arguments: Any) -> Any:
        if self._functions.get(name) is None:
            raise NotImplementedError
        with _own_code_only():
            result = self._functions[name](*arguments)
        if result is None:
            raise Wrong(f"{name} returned None. Does it reach a return statement?")
        return result

    def once(self, measure: Callable[..., Any], *arguments: Any) -> Any:
        """`measure(self, *arguments)`. Parts share its result, or its error."""
        key = (measure, *arguments)
        if key not in self._measured:
            try:
                self._measured[key] = measure(self, *arguments)
            except Exception as error:
                self._measured[key] = error
        if isinstance(self._measured[key], Exception):
            raise self._measured[key]
        return self._measured[key]

    def try_part(self, part: Part) -> tuple[str, str]:
        """Its outcome, and what there is to say about it."""
        with jax.disable_jit(False), jax.debug_nans(False):  # a notebook may have left them on
            return outcome_of(lambda: part.check(self), _where)


def marks_for(parts: tuple[Part, ...], tried: Mapping[str, Sequence[str]]) -> tuple[int, str]:
    """A stage's marks, and which parts lost any, with the reason for the first."""
    marks = sum(x.marks for x in parts if x.name in tried and tried[x.name][0] == "passed")
    if failed := {name: why for name, (outcome, why) in tried.items() if outcome == "failed"}:
        return marks, f"fails at {', '.join(failed)}: {next(iter(failed.values())).rstrip('.')}"
    return marks, "is not finished" if marks < sum(part.marks for part in parts) else ""


def with_tries(attempt: Callable[..., str], *arguments: Any) -> Callable[[Work], str]:
    """A check that passes if `attempt(work, seed, *arguments)` does with any of a few seeds."""

    def check(work: Work) -> str:
        for seed in range(TRIES - 1):
            with suppress(Wrong):
                return attempt(work, seed, *arguments)
        return attempt(work, TRIES - 1, *arguments)

    return check


def _where(error: Exception) -> str:
    frames = extract_tb(error.__traceback__)
    own = [x for x in frames if not x.filename.startswith(_LIBRARIES)]
    return f" (in {own[-1].name}: {own[-1].line or f'line {own[-1].lineno}'})" if own else ""


@contextmanager
def _own_code_only() -> Iterator[None]:
    """Watch every Python call: a look at the imports would miss one made at second hand."""

    def watch(frame: FrameType, event: str, _: Any) -> None:
        code = frame.f_code
        if code is given_weights.__code__:
            raise Wrong(NOT_YOURS)
        if code.co_filename.startswith(_OURS):
            raise Wrong(
                f"It uses memlab's own code: {code.co_name} in {frame.f_globals['__name__']}. "
                "Write yours."
            )

    before = sys.gettrace()
    sys.settrace(watch)
    try:
        yield
    finally:
        sys.settrace(before)
