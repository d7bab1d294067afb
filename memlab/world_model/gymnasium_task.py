"""A Gymnasium environment, which is ordinary Python with a hidden state that cannot be saved.

Here an episode's state is its seed and its actions so far. Those can be saved, and replaying them
rebuilds the environment, so a stopped run resumes exactly.
"""

import threading
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import gymnasium
import jax
import numpy as np
from gymnax.environments import environment, spaces
from jax import Array

from memlab.envs.batch import Outcome
from memlab.errors import SettingsError

_TIME_LIMIT = 500  # for an environment that has none
_FEWEST_KEPT = 256  # nothing says when an episode has been abandoned, so the oldest are closed

# Live environments, each under its name, seed and actions. Taking one out gives sole use of it.
_live: dict[tuple[str, int, bytes], gymnasium.Env[Any, Any]] = {}
_lock = threading.Lock()


class Episode(NamedTuple):
    seed: Any
    actions: Any  # [time limit]
    time: Any


@dataclass(frozen=True)
class GymnasiumTask(environment.Environment):
    """`step_all` is plain Python. `reset` and `step` call back to it from compiled code, so that
    PPO and `evaluate` can play it as they would a gymnax environment."""

    id: str

    def __post_init__(self) -> None:
        if self.id not in gymnasium.registry:  # `make` would import a module named in the id
            raise SettingsError(
                f"env must be a registered Gymnasium environment, such as CartPole-v1, Acrobot-v1 "
                f"or FrozenLake-v1; got {self.id!r}"
            )
        try:
            space = self._example.action_space
        except (gymnasium.error.Error, ImportError) as error:
            raise SettingsError(f"env {self.id} cannot be made here: {error}") from error
        if not isinstance(space, gymnasium.spaces.Discrete):
            raise SettingsError(f"env must have discrete actions; {self.id} has {space}")

    @cached_property
    def _example(self) -> Any:
        return self._make()

    def _make(self) -> gymnasium.Env[Any, Any]:
        limit = self.default_params.max_steps_in_episode
        return gymnasium.wrappers.FlattenObservation(gymnasium.make(self.id, limit))

    @property
    def default_params(self) -> environment.EnvParams:
        return environment.EnvParams(gymnasium.spec(self.id).max_episode_steps or _TIME_LIMIT)

    def action_space(self, params: Any = None) -> spaces.Discrete:
        return spaces.Discrete(int(self._example.action_space.n))

    def observation_space(self, params: Any = None) -> spaces.Box:
        return spaces.Box(-np.inf, np.inf, self._example.observation_space.shape)

    def step_all(self, keys: Any, episodes: Episode, actions: Any) -> Outcome:
        """One step in each copy, as `memlab.envs.batch.step_all` takes in a gymnax environment."""
        return self._each(self._step_one, keys, episodes, actions)

    def _step_one(self, key: Any, episode: Episode, action: Any) -> Outcome:
        env = self._take(episode)
        final, reward, terminated, truncated, _ = env.step(int(action + env.action_space.start))
        final = observation = np.float32(final)
        if terminated or truncated:
            observation, episode = self._reset_one(key, env)
        else:
            actions = episode.actions.copy()
            actions[episode.time] = action
            episode = self._keep(env, Episode(episode.seed, actions, np.int32(episode.time + 1)))
        over = np.bool_(terminated), np.bool_(truncated and not terminated)
        return Outcome(observation, episode, np.float32(reward), *over, final)  # type: ignore[arg-type]

    def _reset_one(self, key: Any, env: Any = None) -> tuple[Any, Episode]:
        env, seed = env or self._make(), key[-1]
        observation, _ = env.reset(seed=int(seed))
        return np.float32(observation), self._keep(env, self._opening(seed))

    def _opening(self, seed: Any) -> Episode:
        limit = self.default_params.max_steps_in_episode
        return Episode(np.uint32(seed), np.zeros(limit, np.int32), np.int32(0))

    def _take(self, episode: Episode) -> Any:
        with _lock:
            env = _live.pop(self._name(episode), None)
        if env is None:
            env = self._make()
            env.reset(seed=int(episode.seed))
            for action in episode.actions[: episode.time]:
                env.step(int(action + env.action_space.start))  # type: ignore[attr-defined]
        return env

    def _keep(self, env: Any, episode: Episode) -> Episode:
        with _lock:
            _live[self._name(episode)] = env
        return episode

    def _name(self, episode: Episode) -> tuple[str, int, bytes]:
        return self.id, int(episode.seed), episode.actions[: episode.time].tobytes()

    def _each(self, function: Any, keys: Any, *rest: Any) -> Any:
        """Apply `function` to every copy, whatever leading axes `keys` has."""
        keys, rest = jax.tree.map(np.asarray, (keys, rest))
        shape = keys.shape[:-1]
        results = [
            function(*jax.tree.map(lambda x, at=at: x[at], (keys, *rest)))
            for at in np.ndindex(shape)
        ]
        with _lock:
            for name in list(_live)[: -max(_FEWEST_KEPT, 4 * len(results))]:
                _live.pop(name).close()
        return jax.tree.map(lambda *x: np.reshape(x, (*shape, *np.shape(x[0]))), *results)

    def _call_back(self, function: Any, like: Any, key: Array, *rest: Any) -> Any:
        call, words = partial(self._each, function), jax.random.key_data(key)
        return jax.pure_callback(call, like, words, *rest, vmap_method="broadcast_all")

    def reset(self, key: Array, params: Any = None) -> tuple[Array, Episode]:
        observation = np.zeros(self.observation_space().shape, np.float32)
        return self._call_back(self._reset_one, (observation, self._opening(0)), key)

    def step(self, key: Array, state: Episode, action: Array, params: Any = None) -> Any:
        seen, flag = np.zeros(self.observation_space().shape, np.float32), np.False_
        like = seen, self._opening(0), np.float32(0), flag, flag, seen
        *most, final = self._call_back(self._step_one, Outcome(*like), key, state, action)  # type: ignore[arg-type]
        return *most, {"final_observation": final}
