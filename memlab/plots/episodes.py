"""Record episodes of a trained agent, and draw one: as an animation, or as a trace."""

from dataclasses import dataclass
from typing import Any

import jax
import numpy as np

from memlab import devices
from memlab.envs.batch import nearest_allowed
from memlab.envs.task import Moment, Task, TaskScene
from memlab.errors import SettingsError, in_brief
from memlab.evaluation import play
from memlab.figures import Axis, Cells, Chart, Dots, Path, box, places, rows
from memlab.plots import style
from memlab.plots.animation import Recording, Scene, drawn_by
from memlab.plots.style import ShownFigure
from memlab.runs.in_progress import bytes_needed
from memlab.runs.results import Numbers, Result
from memlab.settings.allowed import Whole

MOST_STEPS = 10_000
_MOST_LINES, _MOST_ROWS = 6, 256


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

    def scene(self) -> Scene | None:
        if own := scene_of(self.env):
            guesses, visible = advice_in(self.env, self.observations)

            def draw(step: int) -> tuple[Chart, str]:
                state = jax.tree.map(lambda x: x[step], self.states)
                so_far = slice(step - state.position, step + 1)
                now = Moment(state, self.actions[so_far], guesses[so_far], visible[step], "Oracle")
                chart, words = own.draw(now)
                return chart, f"Trial {state.trial + 1}, {words}" if words else self._so_far(step)

            return Scene(draw, self.rewards, own.seconds_a_step, self.states.trial)
        if not (picture := _picture_of(self.env, self.observations.shape[1])):
            return None

        def frame(step: int) -> tuple[Chart, str]:
            state = jax.tree.map(lambda x: x[step], self.states)
            return picture[0](state, self.observations[step]), self._so_far(step)

        return Scene(frame, self.rewards, picture[1])

    def _so_far(self, step: int) -> str:
        earned = self.rewards[: step + 1].sum()
        return f"Step {step + 1} of {len(self.rewards)}, which brings the return to {earned:.4g}"

    def trace(self) -> ShownFigure:
        """What the agent saw, remembered, did and earned, step by step."""
        count = len(self.rewards)
        memory = [x.reshape(count, -1) for x in jax.tree.leaves(self.memory) if x.dtype.kind == "f"]
        parts = {
            "Observation": self.observations,
            **({"Memory": np.hstack(memory)} if memory else {}),
            "Action": self.actions.reshape(count, -1),
            "Reward": self.rewards[:, None],
        }
        drawn, axes = style.new_figure(1, len(parts), panel=(5.2, 1.35), sharex=True)
        for ax, (name, values) in zip(axes, parts.items(), strict=True):
            if values.shape[1] <= _MOST_LINES:
                ax.plot(np.arange(1, count + 1), values, marker="." * (count < 60), linewidth=1)
            else:
                shown = values[:, :_MOST_ROWS].T
                largest, extent = abs(shown).max() or 1, (0.5, count + 0.5, len(shown) - 0.5, -0.5)
                look = {"cmap": "RdBu", "aspect": "auto", "interpolation": "nearest"}
                image = ax.imshow(shown, vmin=-largest, vmax=largest, extent=extent, **look)
                drawn.colorbar(image, aspect=8, pad=0.02)
                ax.grid(False)
                name += "\n(entry)"
            ax.set_ylabel(name)
        style.counting_axis(axes[-1], "Step", count)
        drawn.suptitle(f"One episode, with a return of {self.rewards.sum():.4g}")
        return drawn


@dataclass(frozen=True, eq=False, repr=False)
class Episodes:
    """The arrays of an `Episode`, as `[episodes, steps, ...]`, with zeros after each one's end."""

    observations: Numbers
    actions: Numbers
    rewards: Numbers
    memory: Any
    states: Any
    mask: Numbers  # True at the steps that were played, so `memory[mask]` has a row for each
    ended: Numbers  # [episodes]

    def __repr__(self) -> str:
        return f"<{len(self.mask)} episodes of up to {self.mask.shape[1]} steps>"


def record(
    result: Result,
    seed: int = 0,
    *,
    episodes: int | None = None,
    lineage: bool = False,
    greedy: bool = False,
) -> Any:
    """Play one `Episode` with a result's agent, in its `environment()`, for up to 10,000 steps.

    With `episodes`, play that many side by side, and return their arrays as `Episodes`.
    With `lineage`, run an in-context result's generations in one world, and record every life.
    """
    if not isinstance(result, Result):
        raise SettingsError(
            f"result must come from memlab.run or memlab.load; got {in_brief(result)}"
        )
    seed = Whole(0, 2**31 - 1).check("seed", seed)
    if lineage and episodes is not None:
        raise SettingsError("episodes must be left out with lineage, which records one world")
    if lineage:
        return result.lineage(seed)
    if episodes is None:
        return _play(*result.environment(), result.policy(greedy), seed)
    count = Whole(1, 100_000).check("episodes", episodes)
    return _play_many(*result.environment(), result.policy(greedy), seed, count)


def _play(env: Any, params: Any, policy: Any, seed: int) -> Episode:
    played = vars(_play_many(env, params, policy, seed, 1))
    *parts, _, ended = jax.tree.map(lambda x: x[0], list(played.values()))
    return Episode(env, *parts, ended=bool(ended))  # type: ignore[misc]


@devices.in_32_bits
def _play_many(env: Any, params: Any, policy: Any, seed: int, count: int) -> Episodes:
    def episodes(key: Any) -> Any:
        seen, state, memory, action, outcome, playing = play(env, params, policy, key, limit, count)
        taken = nearest_allowed(env.action_space(params), action).reshape(action.shape)
        ended = (outcome.terminated | outcome.truncated).any(axis=0)
        return playing, ended, (seen, taken, outcome.reward, memory, state)

    limit, key = min(int(params.max_steps_in_episode), MOST_STEPS), jax.random.PRNGKey(seed)
    program = jax.jit(episodes).lower(key).compile()
    if (most := count * devices.memory_bytes() // (2 * bytes_needed(program))) < count:
        raise SettingsError(f"episodes must be from 1 to {most}, to fit in memory; got {count}")
    playing, ended, parts = jax.device_get(program(key))
    mask = playing[playing.any(axis=1)].T

    def padded(steps: Numbers) -> Numbers:
        by_episode = steps[: mask.shape[1]].swapaxes(0, 1).copy()
        by_episode[~mask] = 0
        return by_episode

    return Episodes(*jax.tree.map(padded, parts), mask=mask, ended=ended)  # type: ignore[misc]


def scene_of(env: Any) -> TaskScene | None:
    """That of the environment's task, if it has one."""
    if not isinstance(task := getattr(env, "task", None), Task):
        return None
    if type(task).draw is Task.draw:
        return task.scene()
    return TaskScene(
        lambda now: (drawn_by(lambda ax: task.draw(ax, now.state.world, now.state.own)), "")
    )


def advice_in(env: Any, observations: Any) -> tuple[Numbers, Numbers]:
    """Each adviser's guess, which is -1 if it is unseen or has a body, and whether it is seen."""
    advice, visible, _ = env.advice_in(observations)
    said = (visible[..., None] > 0) & (not env.task.embodied)
    return np.where(said, advice.argmax(axis=-1), -1), visible > 0


def _picture_of(env: Any, observation_size: int) -> tuple[Any, float] | None:
    """How to draw a state and its observation, and the seconds for each step."""
    if hasattr(env, "draw"):
        return lambda state, _: drawn_by(lambda ax: env.draw(ax, state)), 0.4
    if "CartPole" in f"{env} {getattr(env, 'name', '')}" and observation_size == 4:
        return _cart_and_pole, 0.02
    if hasattr(env, "floor_plan"):
        return lambda state, _: _walker(*env.floor_plan(state)), 0.6
    if hasattr(env, "env_map"):
        return lambda state, _: _walker(np.asarray(env.env_map), state.pos, state.goal), 0.2
    if len(shape := _grid_shape(env)) > 1:
        return lambda _, seen: _grid(seen.reshape(*shape[:2], -1)), 0.15
    return None


def _cart_and_pole(state: Any, seen: Any) -> Chart:
    x, _, angle, _ = seen
    marks = [
        Path([(-2.4, 0.1), (-2.4, 0), (2.4, 0), (2.4, 0.1)], "grey"),
        Path([(x, 0.2), (x + np.sin(angle), 0.2 + np.cos(angle))], "orange", 7),
        Path(box(x - 0.25, 0, 0.5, 0.25), "blue", 0),
    ]
    return Chart(marks, Axis("", -2.7, 2.7), Axis("", -0.2, 1.5), square=True)


def _walker(floor: Any, at: Any, goal: Any) -> Chart:
    cells = Cells([["pale_blue" if free else "grey" for free in row] for row in floor])
    marks = [cells, Dots([goal[::-1]], "orange", 10), Dots([at[::-1]], "blue", 7)]
    return Chart(marks, places(len(floor[0])), rows(len(floor)), square=True)


def _grid_shape(env: Any) -> tuple[int, ...]:
    """Of observations that are a picture: bounded, with rows, columns and perhaps channels."""
    try:
        space = env.observation_space(env.default_params)
    except NotImplementedError:
        return ()
    shape = tuple(getattr(space, "shape", ()))
    is_picture = len(shape) in (2, 3) and min(shape[:2]) > 2 and np.isfinite(space.high).all()
    return shape if is_picture else ()


def _grid(channels: Any) -> Chart:
    """Each place has the colour of its strongest channel. A single channel is a heat map."""
    colours = np.resize(["blue", "orange", "green", "red", "pink", "sky"], channels.shape[-1])
    fills = np.where(channels.any(axis=-1), colours[abs(channels).argmax(axis=-1)], "pale_blue")
    cells = Cells(np.clip(channels[..., 0], -1, 1) if len(colours) == 1 else fills)
    return Chart([cells], places(fills.shape[1]), rows(len(fills)), square=True)
