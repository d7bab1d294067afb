"""Complete records of a few lives, for looking inside a trained agent."""

from dataclasses import dataclass, replace
from typing import Any

import jax
import numpy as np
from matplotlib.axes import Axes

from memlab import devices
from memlab.accumulation.in_context import InContextLineage, Life
from memlab.agents.cache import Cache
from memlab.agents.slots import SlotState
from memlab.envs.goals import GoalSequence
from memlab.envs.tour import Tour
from memlab.errors import SettingsError, in_brief
from memlab.experiments.in_context import world_scenes
from memlab.experiments.in_context.plots import every_trial
from memlab.experiments.in_context.result import InContextResult
from memlab.frame.building import make_conditions
from memlab.frame.episodes import Recording
from memlab.frame.in_progress import plan
from memlab.frame.plots import scenes, style
from memlab.frame.plots.animation import Scene
from memlab.frame.plots.style import ShownFigure
from memlab.frame.results import Numbers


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
        """Each generation's best member, in its first trial and its last."""
        if isinstance(task := getattr(self.env, "task", None), Tour):
            return world_scenes.tours(self)
        if isinstance(task, GoalSequence):
            return world_scenes.goals(self)
        if not scenes.is_sequence(self.env):
            return None
        steps = [
            (generation, best, trial, position)
            for generation, best in enumerate(self.best_first[:, 0])
            for trial in sorted({0, self.env.trials - 1})
            for position in range(self.playing[generation, best, trial].sum())
        ]

        def draw(ax: Axes, step: int) -> str:
            *life, position = generation, _, trial, _ = steps[step]
            advice, actions = (x[tuple(life)][: position + 1] for x in (self.advice, self.action))
            who = "Elder" if generation else "Guesser"
            scenes.trial(ax, self.worlds[generation], advice, actions, who)
            verdict = "right" if self.right[steps[step]] else "wrong"
            where = f"Generation {generation + 1}, trial {trial + 1}, position {position + 1}"
            return f"{where}: {verdict}"

        return Scene(draw, len(steps), 0.2, scenes.trial_inches(self.env.advisers))

    def trace(self) -> ShownFigure:
        """Each member's score in every trial."""
        figure, [ax] = style.new_figure()
        scores = np.where(self.born[..., None], self.right.sum(axis=-1), np.nan)
        every_trial(ax, [np.nanmean(scores, axis=1)])
        by_member = scores.swapaxes(1, 2).reshape(-1, scores.shape[1])
        ax.plot(np.arange(1, len(by_member) + 1), by_member, "_", color=style.GREY, zorder=1)
        ax.set(ylabel="Score", title="One lineage: a grey mark is one member")
        return figure


def lineage_of(result: InContextResult) -> InContextLineage:
    """The environment, agent and population that go with a result's weights."""
    if not isinstance(result, InContextResult):
        raise SettingsError(f"result must be that of an InContext run; got {in_brief(result)}")
    recipe: Any = plan(result.settings.refreshed()).recipe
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
    by_step = {
        "playing": life.playing,
        "advice": scenes.guesses_in(lineage.env, life.observation),
        "probabilities": life.probabilities,
        "action": life.action,
        "right": life.right,
        "memory": _numbers_in(life),
        "visible": scenes.visible_in(lineage.env, life.observation),
        "states": life.state,
    }
    by_member = jax.tree.map(lambda x: np.moveaxis(x, 3, 1), by_step)
    worlds = jax.device_get(_worlds(lineage, key, s.generations, s.change))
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
