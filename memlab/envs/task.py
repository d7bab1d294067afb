"""What a task has to say for itself. `trials.py` adds all the rest."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from memlab.envs.advisers import oracle_table
from memlab.figures import Chart

World = Any  # any pytree: what is hidden, and stays the same for a whole life
State = Any  # any pytree: where a learner stands within one trial


class Moment(NamedTuple):
    """One step of a recording. Its arrays cover the trial so far."""

    state: Any  # the environment's, before the last of the actions
    actions: Any  # [steps]
    guesses: Any  # [steps, advisers]; -1 where unseen
    visible: bool
    who: str  # what to call an adviser
    before: Any = None  # in a lineage, the actions of the trial that was shown before this one


class TaskScene(NamedTuple):
    """How to animate a task."""

    draw: Callable[[Moment], tuple[Chart, str]]  # a frame, and words for its caption
    seconds_a_step: float = 0.4
    trials: tuple[int, ...] = (0, -1)  # to show of a lineage's generations
    generations: tuple[int, ...] | None = None  # by default, all
    repeats: bool = True  # if False, generations that act alike are shown as one


class Task:
    """Subclass this to give the generations your own task. Write it for one learner, in JAX.

    Set `actions` and `steps`, and write the first four methods. memlab adds the trials, the
    advisers, and the last action and reward. Make it a frozen dataclass, whose fields are its
    parameters. To choose it by a name, add a line to `TASKS` in `registry.py`.
    """

    actions: int  # to choose from at each step
    steps: int  # the most that a trial can take
    masked = False  # if True, the view ends with a flag for each action that is forbidden
    embodied = False  # if True, advisers have bodies: write `join` and `sight`, and never end early
    told_more = False  # if True, a learner sees the trial's number and its last reward's sign
    # The fields that `task_params` may set, each with (least, most), or with `bool` for a switch.
    ranges: ClassVar[dict[str, Any]] = {}

    def draw_world(self, key: Array) -> World:
        """A new problem, such as a hidden sequence."""
        raise NotImplementedError

    def start(self, key: Array, world: World) -> State:
        """The state at the start of a trial."""
        raise NotImplementedError

    def step(
        self, key: Array, world: World, state: State, action: Array
    ) -> tuple[State, ArrayLike, ArrayLike]:
        """The next state, the reward, and whether the trial has ended early."""
        raise NotImplementedError

    def best_action(self, world: World, state: State) -> ArrayLike:
        """What someone who knew the world would do."""
        raise NotImplementedError

    def view(self, world: World, state: State) -> Array:
        """What a learner or an elder can see of where it stands. By default, nothing."""
        return jnp.zeros(0)

    def oracle(self, world: World, state: State, p: Array) -> Array:
        """An oracle's probability of advising each action. It knows with probability `p`."""
        return oracle_table(jnp.asarray(self.best_action(world, state)), p, self.actions)

    def redraw(self, key: Array, world: World, chance: ArrayLike) -> World:
        """The world after a change. By default it is a wholly new one, with this chance."""
        whether, what = jax.random.split(key)
        changes = jax.random.uniform(whether) < chance
        return jax.tree.map(partial(jnp.where, changes), self.draw_world(what), world)

    def score(self, reward: Array) -> Array:
        """What a step adds to its trial's score. A life's score is that of its last trial."""
        return reward

    def references(self, key: Array, world: World) -> dict[str, Array]:
        """Named scores to compare with, such as the best possible. By default, none."""
        return {}

    def join(self, key: Array, world: World, state: State) -> State:
        """The state of an adviser's body at the start of a trial, given the learner's."""
        raise NotImplementedError

    def sight(self, world: World, state: State, other: State) -> Array:
        """What the learner can see of one adviser's body."""
        raise NotImplementedError

    def following(self, sight: Array) -> Array:
        """The action, one-hot, that follows a body so seen. By default there is none."""
        return jnp.zeros(self.actions)

    def draw(self, ax: Any, world: World, state: State) -> None:
        """Draw one step on matplotlib axes, so that a recording has a picture."""

    def scene(self) -> TaskScene | None:
        """In place of `draw`, for frames that are data, and can show the whole trial so far."""
        return None


def redraw_symbols(
    draw: Callable[[Array], Array], key: Array, sequence: Array, chance: ArrayLike
) -> Array:
    """Each symbol is drawn again with this chance, and so may come out the same."""
    which, what = jax.random.split(key)
    return jnp.where(jax.random.uniform(which, sequence.shape) < chance, draw(what), sequence)
