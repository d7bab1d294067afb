"""Complete records of a few lives, for looking inside a trained agent."""

from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import jax
import numpy as np

from memlab import devices
from memlab.accumulation.in_context import InContextLineage, Life
from memlab.agents.slots import SlotState
from memlab.agents.transformer import Cache
from memlab.envs.task import Moment
from memlab.errors import SettingsError, in_brief
from memlab.experiments.in_context import InContextResult
from memlab.experiments.in_context.plots import every_trial
from memlab.experiments.tasks import make_conditions
from memlab.figures import Axis, Chart, Dots
from memlab.plots import drawing
from memlab.plots.animation import Recording, Scene
from memlab.plots.episodes import advice_in, scene_of
from memlab.plots.style import ShownFigure
from memlab.registry import plan
from memlab.runs.results import Numbers


@dataclass(frozen=True, eq=False, repr=False)
class LineageRecord(Recording):
    """Every step of a lineage.

    From `playing` on, they are `[generations, members, trials, length, ...]`.
    """

    env: Any
    worlds: Any  # `[generations, ...]`: on the memory sequence, each generation's sequence
    playing: Numbers  # the trial got as far as this position; if not, ignore the rest
    advice: Numbers  # each adviser's guess, or -1 when unseen
    probabilities: Numbers
    action: Numbers
    right: Numbers  # what the step added to the score
    memory: Numbers  # its numbers, as the policy read them
    visible: Numbers  # the advisers could be seen
    states: Any  # the environment's, before each action

    @property
    def best_first(self) -> Numbers:
        """`[generations, members]`: the members, by falling score in their last trial."""
        scores = np.where(self.born, self.right[:, :, -1].sum(axis=-1), -np.inf)
        return np.argsort(scores, stable=True)[:, ::-1]

    @property
    def born(self) -> Numbers:
        """`[generations, members]`: false only where a generation was smaller than the largest."""
        return self.playing[:, :, 0, 0]

    @property
    def found_in(self) -> Numbers:
        """`[length]`: the first generation, from 0, to get each symbol right; -1 if none did."""
        got = self.right.any(axis=(1, 2))
        return np.where(got.any(axis=0), got.argmax(axis=0), -1)

    @property
    def sequence(self) -> Any:
        """The first generation's world."""
        return jax.tree.map(lambda x: x[0], self.worlds)

    def __repr__(self) -> str:
        return f"<lineage of {len(self.right)} generations>"

    def scene(self) -> Scene | None:
        """Each generation's best member, in the trials that its task asks for."""
        if not (own := scene_of(self.env)):
            return None
        generations, _, trials = self.playing.shape[:3]
        lives = [
            (generation, self.best_first[generation, 0], trial)
            for generation in sorted(
                {n % generations for n in own.generations or range(generations)}
            )
            for trial in sorted({n % trials for n in own.trials})
        ]
        acted = {life: self.action[life][self.playing[life]] for life in lives}
        alike = [[*x] for _, x in groupby(lives, None if own.repeats else lambda x: [*acted[x]])]
        played = [acted[life] for life, *_ in alike]
        steps = [(n, position) for n, x in enumerate(played) for position in range(len(x))]

        def draw(step: int) -> tuple[Chart, str]:
            n, position = steps[step]
            generation, _, trial = life = alike[n][0]
            now = Moment(
                jax.tree.map(lambda x: x[life][position], self.states),
                played[n][: position + 1],
                self.advice[life][: position + 1],
                self.visible[life][position],
                "Elder" if generation else "Guesser",
                played[n - 1] if n else None,
            )
            chart, words = own.draw(now)
            first, last = generation + 1, alike[n][-1][0] + 1
            who = f"Generations {first} to {last}" if last > first else f"Generation {first}"
            return chart, f"{who}, trial {trial + 1}, {words or f'step {position + 1}'}"

        rewards = np.array([self.right[alike[n][0]][position] for n, position in steps], float)
        return Scene(draw, rewards, own.seconds_a_step, [n for n, _ in steps])

    def trace(self) -> ShownFigure:
        """Each member's score in every trial."""
        scores = np.where(self.born[..., None], self.right.sum(axis=-1), np.nan)
        by_member = scores.swapaxes(1, 2).ravel()
        trial = 1 + np.arange(len(by_member)) // scores.shape[1]
        members = Dots(np.c_[trial, by_member], "grey", 1.5, label="Members")
        chart = every_trial([np.nanmean(scores, axis=1)], Axis("Score"), members)
        return drawing.figure([chart], "One lineage")


def lineage_of(result: InContextResult) -> InContextLineage:
    """The environment, agent and population that go with a result's weights."""
    if not isinstance(result, InContextResult):
        raise SettingsError(f"result must be that of an InContext run; got {in_brief(result)}")
    recipe: Any = plan(result.settings.acting.refreshed()).recipe
    return replace(recipe.lineage, members=max(result.settings.sizes))


@devices.in_32_bits
def record_lineage(result: InContextResult, seed: int = 0) -> LineageRecord:
    """Run the generations on one sequence, which `seed` chooses, and keep every step."""
    lineage, s = lineage_of(result), result.settings
    devices.use_compilation_cache()
    key, conditions = jax.random.key(seed), make_conditions(s)
    _, life = jax.device_get(
        _generations(
            lineage, result.weights, key, s.generations, s.eval_visibility, s.selection, conditions
        )
    )
    advice, visible = advice_in(lineage.env, life.observation)
    by_step = {
        "playing": life.playing,
        "advice": advice,
        "probabilities": life.probabilities,
        "action": life.action,
        "right": life.right,
        "memory": _numbers_in(life),
        "visible": visible,
        "states": life.state,
    }
    by_member = jax.tree.map(lambda x: np.moveaxis(x, 3, 1), by_step)
    finals = np.where(life.playing[:, -1, 0], life.scores[:, -1], -np.inf)
    worlds = jax.device_get(_worlds(lineage, key, s.generations, s.change, finals))
    return LineageRecord(lineage.env, worlds, **by_member)


def _numbers_in(life: Life) -> Numbers:
    if isinstance(life.memory, SlotState):
        return np.tanh(life.memory.slots)
    parts = jax.tree.leaves(life.memory, is_leaf=lambda x: isinstance(x, Cache))
    # A whole cache would be too much to draw, so each of its steps gives one number.
    held = (x.values[..., 0] if isinstance(x, Cache) else x for x in parts)
    leaves = [x.reshape(*life.action.shape, -1) for x in held]
    return np.concatenate([np.zeros((*life.action.shape, 0)), *leaves], axis=-1)


_generations = jax.jit(InContextLineage.generations, static_argnums=(0, 3))
_worlds = jax.jit(InContextLineage.worlds, static_argnums=(0, 2))
