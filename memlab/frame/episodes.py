"""Record what a trained agent does, to read or to watch."""

from dataclasses import dataclass
from os import PathLike
from typing import Any

from memlab.errors import SettingsError, in_brief
from memlab.frame.allowed import Whole
from memlab.frame.results import Numbers, Result

MOST_STEPS = 10_000


class Recording:
    """A notebook plays it, and `save` makes a GIF. `memlab.plot` draws its trace."""

    def scene(self) -> Any:
        """How to draw each frame, or None if there is no picture of this environment."""
        raise NotImplementedError

    def trace(self) -> Any:
        """One figure of it all."""
        raise NotImplementedError

    def save(self, path: str | PathLike[str]) -> None:
        """Write a `.gif`. With no picture of the environment, it shows the trace."""
        from memlab.frame.plots import animation

        animation.save_gif(self, path)

    def _repr_html_(self) -> str:
        from memlab.frame.plots import animation

        return animation.as_html(self)


@dataclass(frozen=True, eq=False, repr=False)
class Episode(Recording):
    """One episode. Every array has a leading axis of steps."""

    env: Any
    observations: Numbers  # that each action answered, as flat vectors
    actions: Numbers
    rewards: Numbers
    memory: Any  # the agent's state after reading each observation
    states: Any  # the environment's, before each action
    ended: bool  # False if the recording stopped first

    def __repr__(self) -> str:
        return f"<episode of {len(self.rewards)} steps, with a return of {self.rewards.sum():.4g}>"

    def scene(self) -> Any:
        from memlab.frame.plots import scenes

        return scenes.scene_of(self)

    def trace(self) -> Any:
        from memlab.frame.plots import traces

        return traces.figure(self)


def record(result: Result, seed: int = 0, *, lineage: bool = False, greedy: bool = False) -> Any:
    """Play one `Episode` with a result's agent, in its `environment()`, for up to 10,000 steps.

    With `lineage`, run an in-context result's generations in one world, and record every life.
    """
    if not isinstance(result, Result):
        raise SettingsError(
            f"result must come from memlab.run or memlab.load; got {in_brief(result)}"
        )
    seed = Whole(0, 2**31 - 1).check("seed", seed)
    if lineage:
        return result.lineage(seed)
    return _play(*result.environment(), result.policy(greedy), seed)


def _play(env: Any, params: Any, policy: Any, seed: int) -> Episode:
    import jax

    from memlab.envs.batch import nearest_allowed, reset_all, step_all

    def step(now: Any, keys: Any) -> tuple[Any, Any]:
        memory, observation, state = now
        memory, action = policy.act(memory, observation, keys[0])
        outcome = step_all(env, params, keys[1:], state, action)
        last = outcome.terminated | outcome.truncated
        taken = nearest_allowed(env.action_space(params), action).reshape(action.shape)
        kept = last, observation, taken, outcome.reward, memory, state
        return (memory, outcome.observation, outcome.env_state), kept

    def episode(keys: Any) -> Any:
        start = policy.initial_memory(1), *reset_all(env, params, keys[0, 1:])
        return jax.lax.scan(step, start, keys[1:])[1]

    with jax.enable_x64(False):
        limit = min(int(params.max_steps_in_episode), MOST_STEPS)
        keys = jax.random.split(jax.random.key(seed), (1 + limit, 2))
        last, *parts = jax.device_get(jax.jit(episode)(keys))
    steps = last.argmax() + 1 if last.any() else limit
    return Episode(env, *jax.tree.map(lambda x: x[:steps, 0], parts), ended=bool(last.any()))  # type: ignore[misc]
