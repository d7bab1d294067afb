"""The memory sequence: guess a hidden sequence one symbol at a time, perhaps with advice."""

from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from gymnax.environments import spaces
from jax import Array
from jax.typing import ArrayLike

from memlab.envs.task import Moment, Task, TaskScene, redraw_symbols
from memlab.envs.trials import AdviceParams, Trials, TrialState
from memlab.figures import Cells, Chart, Path, box, places, rows

LETTERS = ascii_uppercase + "abcdef"


@dataclass(frozen=True)
class MemorySequence(Task):
    """+1 for the right symbol, and -1 for a wrong one, which ends the trial."""

    actions: int = 3
    steps: int = 24

    def draw_world(self, key: Array) -> Array:
        return jax.random.randint(key, (self.steps,), 0, self.actions)

    def start(self, key: Array, world: Array) -> Array:
        return jnp.int32(0)  # the position

    def step(
        self, key: Array, world: Array, state: Array, action: Array
    ) -> tuple[Array, Array, Any]:
        right = action == world[state]
        return state + 1, jnp.where(right, 1.0, -1.0), ~right

    def best_action(self, world: Array, state: Array) -> Array:
        return world[state]

    def redraw(self, key: Array, world: Array, chance: ArrayLike) -> Array:
        return redraw_symbols(self.draw_world, key, world, chance)

    def score(self, reward: Array) -> Array:
        return reward > 0

    def scene(self) -> TaskScene | None:
        return TaskScene(_draw_trial, 0.3) if self.actions <= len(LETTERS) else None


class _PlayingOn(MemorySequence):
    def step(self, *arguments: Any) -> tuple[Array, Array, Any]:
        return *super().step(*arguments)[:2], False


@struct.dataclass
class SequenceParams(AdviceParams):
    """Also `visibility`, `constant_visibility`, `oracle_prob`, `sort_oracles`, `fixed_oracles`,
    `outdated`, and `elders`: tables `[advisers, length, symbols]` that replace the oracles."""

    sequence: Array | None = None  # [length]: one sequence, in place of a new one each episode

    @property
    def world(self) -> Array | None:
        return self.sequence

    def in_world(self, world: Array | None) -> "SequenceParams":
        return self.replace(sequence=world)


@dataclass(frozen=True)
class InContextSequence(Trials):
    """`trials` attempts at one `MemorySequence`. With `play_on`, a mistake does not end a trial."""

    symbols: int = 3
    length: int = 24
    trials: int = 4
    advisers: int = 3
    play_on: bool = False

    @property
    def task(self) -> Task:  # type: ignore[override]
        return (_PlayingOn if self.play_on else MemorySequence)(self.symbols, self.length)

    @property
    def default_params(self) -> SequenceParams:
        return SequenceParams(max_steps_in_episode=self.trials * self.length)

    def step_env(self, key: Array, state: TrialState, action: Array, params: Any) -> Any:
        # The task's state is the position, so that is all a caller has to set.
        return super().step_env(key, state.replace(own=state.position), action, params)

    def _deal(self, key: Array, world_key: Array, draws: int) -> tuple[Array, Array]:
        # gymnax computes a reset at every step, so it pays to make all the draws in one.
        luck = jax.random.uniform(key, (self.length + draws,))
        return (luck[: self.length] * self.symbols).astype(jnp.int32), luck[self.length :]

    @property
    def has_tables(self) -> bool:
        """In context, that rests on the rules and the observation being ours."""
        rules = ("task", "step_env", "seen_from")
        ours = all(getattr(type(self), x) is getattr(InContextSequence, x) for x in rules)
        return self.in_weights or ours

    def state_space(self, params: Any = None) -> spaces.Dict:
        counts = {"time": self.trials * self.length, "trial": self.trials, "position": self.length}
        return spaces.Dict(
            {name: spaces.Discrete(most + 1) for name, most in counts.items()}
            | {"sequence": spaces.Box(0, self.symbols - 1, (self.length,), jnp.int32)}
        )


@dataclass(frozen=True)
class InWeightsSequence(InContextSequence):
    """One trial an episode, always on `params.sequence`. The agent sees only the advice."""

    symbols: int = 10
    trials: int = 1
    advisers: int = 5
    in_weights = True

    @property
    def default_params(self) -> SequenceParams:
        return super().default_params.in_world(self.task.draw_world(jax.random.key(0)))

    def draw_world(self, key: Array) -> Array:
        return self.reset_env(key, self.default_params.in_world(None))[1].world


def _draw_trial(now: Moment, window: int = 24) -> tuple[Chart, str]:
    """A row each for the hidden sequence, the best 8 advisers and the learner."""
    truth, steps = now.state.world, len(now.actions)
    advisers = {f"{now.who} {n}": said for n, said in enumerate(now.guesses.T, start=1)}
    named = {"Hidden": truth, **dict(list(advisers.items())[-8:]), "Learner": now.actions}
    left = max(steps - window, 0)
    hidden, *played = (np.asarray(x)[left : left + window] for x in named.values())
    fills = [
        np.where(x < 0, "", np.where(x == hidden[: len(x)], "pale_blue", "pale_orange"))
        for x in played
    ]
    letters = ["".join((LETTERS + "·")[symbol] for symbol in x) for x in (hidden, *played)]
    marks = [
        Cells([[], *fills], letters),
        Path(box(steps - left - 1.5, -0.5, 1, len(named)), "ink", 1.6),
    ]
    verdict = "right" if now.actions[-1] == truth[steps - 1] else "wrong"
    return Chart(marks, places(window), rows(len(named), [*named])), f"position {steps}: {verdict}"
