"""Assignment 1: recurrent PPO. Every mark rests on the weights that the student's code returns.

The probes share one environment, and a network of tables in which they cannot disturb each other.
So one training run, and one compilation, answers many of them.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from gymnax.environments import environment, spaces
from jax import Array
from scipy.special import softmax

from memlab import envs
from memlab.agents import GRU, Agent, NoMemory
from memlab.checks.assignments.stages import (
    Assignment,
    Network,
    Part,
    Problem,
    Settings,
    Work,
    require_weights,
    with_tries,
)
from memlab.checks.judging import require, shown
from memlab.envs.maze import TMaze

LIMIT = 4  # steps before an episode is cut off
OVER = 2.5  # the value of a view that is never trained, so that using it shows


class Script(NamedTuple):
    """An episode. It is the same whatever the agent does, but for what action 1 adds."""

    views: str  # one letter for each step, and one for the final observation
    rewards: tuple[float, ...]
    for_action_1: float = 0.0
    terminates: bool = True


SCRIPTS = (
    Script("a.", (1,)),
    Script("b.", (-2,)),
    Script("cdef.", (0, 0, 0, 2)),  # its last step is terminated and truncated at once
    Script("ggggg", (0.4,) * 4, terminates=False),
    Script("hj.", (0, 6)),  # j is worth nothing on average, so only λ tells h from i
    Script("ij.", (0, -6)),
    Script("k.", (-2,), for_action_1=4),
    Script("l.", (2,), for_action_1=-4),
    *(Script(f"{view}.", (0,)) for view in "mnop"),
    Script("XXXX.", (2, -2, 2, -2)),  # only a count of the steps tells these apart
    Script("YYYYY", (0, 0, 0, 0), terminates=False),
    Script("+Z.", (0, 2)),  # the cue is gone by the time that it pays
    Script("-Z.", (0, -2)),
)
VIEWS = sorted({view for script in SCRIPTS for view in script.views})
_VIEW = np.array([[VIEWS.index(x) for x in s.views.ljust(LIMIT + 1, ".")] for s in SCRIPTS])
_REWARD = np.array([np.pad(s.rewards, (0, LIMIT - len(s.rewards))) for s in SCRIPTS], np.float32)


def showing(views: str) -> np.ndarray:
    """The observation of each view: one-hot."""
    return np.eye(len(VIEWS), dtype=np.float32)[[VIEWS.index(view) for view in views]]


@struct.dataclass
class ScriptState(environment.EnvState):
    script: Array


@dataclass(frozen=True)
class Probes(environment.Environment):
    """Each episode follows one of the `SCRIPTS`, drawn at random."""

    @property
    def default_params(self) -> environment.EnvParams:
        return environment.EnvParams(max_steps_in_episode=LIMIT)

    def reset_env(self, key: Array, params: Any) -> tuple[Array, ScriptState]:
        state = ScriptState(time=0, script=jax.random.randint(key, (), 0, len(SCRIPTS)))
        return self.get_obs(state), state

    def step_env(
        self, key: Array, state: ScriptState, action: Array, params: Any
    ) -> tuple[Array, ScriptState, Array, Array, dict[str, Any]]:
        added = jnp.array([x.for_action_1 for x in SCRIPTS])[state.script] * action
        reward = jnp.asarray(_REWARD)[state.script, state.time] + added
        state = state.replace(time=state.time + 1)
        ends = jnp.array([len(x.rewards) if x.terminates else LIMIT + 1 for x in SCRIPTS])
        return self.get_obs(state), state, reward, state.time >= ends[state.script], {}

    def get_obs(self, state: ScriptState, params: Any = None, key: Any = None) -> Array:
        return jax.nn.one_hot(jnp.asarray(_VIEW)[state.script, state.time], len(VIEWS))

    @property
    def num_actions(self) -> int:
        return 2

    def action_space(self, params: Any = None) -> spaces.Discrete:
        return spaces.Discrete(2)

    def observation_space(self, params: Any = None) -> spaces.Box:
        return spaces.Box(0.0, 1.0, (len(VIEWS),))


@dataclass(frozen=True)
class Tables:
    """A value and two logits for each view. Only the views X, Y and Z read the memory.

    The memory is a count of steps, and a note of the cue + or -. The weight that writes the note
    starts at 0, and no gradient reaches it except from a later step.
    """

    def init(self, key: Array) -> dict[str, Array]:
        return {
            "values": jnp.asarray(OVER * showing(".")[0]),
            "logits": jnp.outer(showing("mnop").sum(axis=0), jnp.array([2.0, -2.0])),
            "by_count": jnp.zeros((2, LIMIT + 1)).at[1, LIMIT].set(OVER),
            "write": jnp.zeros(()),
        }

    def empty_memory(self, envs: int) -> Array:
        return jnp.zeros((envs, 2))

    def step(self, weights: Any, memory: Array, observation: Array) -> tuple[Array, Array, Array]:
        count, note = memory[..., 0], memory[..., 1]
        counted = observation @ showing("XY").T @ weights["by_count"]
        value = (
            observation @ (weights["values"] * (1 - showing("XYZ").sum(axis=0)))
            + jnp.sum(counted * (count[..., None] == jnp.arange(LIMIT + 1)), axis=-1)
            + note * (observation @ showing("Z")[0])
        )
        cue = observation @ (showing("+") - showing("-"))[0]
        after = jnp.stack([count + 1, jnp.where(cue == 0, note, weights["write"] * cue)], axis=-1)
        return after, observation @ weights["logits"], value


@dataclass(frozen=True)
class Jolted(Tables):
    """The first step that moves view k's logits also throws view l's past the clip, the wrong way.

    Only from then on does the weight `back` act, so it moves only if the loss pulls them back.
    """

    def init(self, key: Array) -> dict[str, Array]:
        return super().init(key) | {"back": jnp.zeros(())}

    def step(self, weights: Any, memory: Array, observation: Array) -> tuple[Array, Array, Array]:
        after, logits, value = super().step(weights, memory, observation)
        jolted = jnp.any(weights["logits"][VIEWS.index("k")] != 0)
        thrown = jnp.where(jolted, weights["back"] - 0.5, 0) * jnp.array([1, -1])
        return after, jnp.where(observation @ showing("l").T > 0, thrown, logits), value


# fmt: off
_PROBING = Settings(
    updates=200, envs=512, rollout=6, epochs=2, minibatches=2,
    learning_rate=0.02, entropy=0.05, discount=0.8, gae_lambda=0.5,
)
PROBLEMS = {
    "probes": Problem.of(Probes(), Tables(), _PROBING),
    "clip": Problem.of(
        Probes(), Tables(), replace(_PROBING, updates=1, epochs=50, minibatches=1, entropy=0.0)
    ),
    "minimum": Problem.of(
        Probes(), Jolted(), replace(_PROBING, updates=1, epochs=4, minibatches=1, entropy=0.0)
    ),
    "long episodes": Problem.of(Probes(), Tables(), replace(_PROBING, rollout=2)),
    "CartPole": Problem.of(
        envs.make("CartPole-v1")[0],
        Network(Agent(NoMemory(), actions=2, heads=(32, 32)), inputs=4),
        Settings(
            updates=100, envs=32, rollout=64, epochs=4, minibatches=4,
            learning_rate=3e-3, entropy=0.003, discount=0.98,
        ),
    ),
    "T-maze": Problem.of(
        TMaze(corridor=4),
        Network(Agent(GRU(16), actions=3, heads=(16,)), inputs=8),
        Settings(
            updates=80, envs=64, rollout=16, epochs=2, minibatches=2,
            learning_rate=0.01, entropy=0.02, discount=0.9,
        ),
    ),
}
# fmt: on
_GAMMA = _PROBING.discount


def _trained(work: Work, name: str, seed: int = 0) -> Any:
    weights = work.call("recurrent_ppo", jax.random.key(seed), *PROBLEMS[name])
    require_weights(weights, PROBLEMS[name].network, "recurrent_ppo")
    return weights


def _read(work: Work, views: str, name: str = "probes") -> tuple[np.ndarray, np.ndarray]:
    """The trained value, and the chance of action 1, at each step of an episode of these views."""
    network, weights = PROBLEMS[name].network, work.once(_trained, name)
    memory, values, chances = network.empty_memory(1), [], []
    for seen in showing(views):
        memory, logits, value = network.step(weights, memory, seen[None])
        values.append(value[0])
        chances.append(softmax(logits[0])[1])
    return np.array(values), np.array(chances)


def _values(
    views: str, expected: Any, task: str, advice: str, within: float = 0.15
) -> Callable[[Work], None]:
    def check(work: Work) -> None:
        found = _read(work, views)[0]
        require(
            np.abs(found - expected).max() < within,
            f"{task} The values should be near {shown(np.round(expected, 2))}, and yours are "
            f"{shown(found.round(2))}. {advice}",
        )

    return check


def _chances_of_better_action(work: Work, name: str) -> np.ndarray:
    return np.abs(_read(work, "kl", name)[1] - (0, 1))


def _policy(work: Work) -> None:
    chances = _chances_of_better_action(work, "probes")
    require(
        chances.min() > 0.9,
        "One action pays 2 and the other -2. In two such states, the better action's chance should "
        f"pass 0.9, and yours are {shown(chances.round(2))}. Check the sign of the policy loss, "
        "and that each action keeps its own row's advantage.",
    )


def _entropy(work: Work) -> None:
    chances = _read(work, "mnop")[1]
    require(
        np.abs(chances - 0.5).max() < 0.2,
        "Both actions pay 0, and one starts with a chance of 0.02. In four such states, the "
        f"entropy bonus should bring it near 0.5, and yours are {shown(chances.round(2))}.",
    )


def _clip(work: Work) -> None:
    chances = _chances_of_better_action(work, "clip")
    require(
        0.57 < chances.min() <= chances.max() < 0.77,
        "One update of 50 epochs, from a chance of 0.5. The clip stops the gradient at 0.6, and "
        "Adam coasts a little further, so the better action should end between 0.57 and 0.77. "
        f"Yours end at {shown(chances.round(2))}. "
        + (
            "Is the ratio clipped, and taken against the probabilities that played the rollout?"
            if chances.max() >= 0.77
            else "Does each epoch take an Adam step downhill, at the settings' rate?"
        ),
    )


def _minimum(work: Work) -> None:
    back = work.once(_trained, "minimum")["back"]
    require(
        back > 0,
        "During an update, the better action's ratio is thrown below 1 - ε, and the worse one's "
        "above 1 + ε. The loss must pull them back, and yours "
        + (
            "pushes them on. Check the sign of the policy loss."
            if back < 0
            else "does not. Take the minimum of the clipped term and the unclipped one."
        ),
    )


def _learns(work: Work, seed: int, name: str, enough: float, advice: str) -> str:
    found = PROBLEMS[name].mean_return(_trained(work, name, seed))
    words = f"The mean return is {found:.3g}, and {enough} is enough."
    require(found >= enough, f"{words} {advice}")
    return words


def _discounted(*rewards: float) -> np.ndarray:
    return np.array([np.polyval(rewards[t:][::-1], _GAMMA) for t in range(len(rewards))])


# A step on a rollout's last row sees no further reward, whatever λ is.
_THROUGH_LAMBDA = 6 * _GAMMA * _PROBING.gae_lambda * (1 - 1 / _PROBING.rollout)

_ONE_STEP = _values(
    "ab",
    [1, -2],
    "Two episodes of one step pay 1 and -2.",
    "The critic's target is the old value plus the advantage. After a termination nothing follows.",
)
_DISCOUNT = _values(
    "cdef",
    _discounted(0, 0, 0, 2),
    f"A reward of 2 comes on the fourth step, and γ is {_GAMMA}.",
    "Does a rollout's last row get the value of what follows it? That fourth step is both "
    "terminated and truncated, and then the termination counts.",
)
_TIME_LIMIT = _values(
    "g",
    [0.4 / (1 - _GAMMA)],
    f"Every step pays 0.4 for ever, γ is {_GAMMA}, and a time limit cuts each episode off.",
    "A truncated step is followed by the value of its final observation, and the sum of advantages "
    "stops there.",
)
_LAMBDA = _values(
    "hi",
    [_THROUGH_LAMBDA, -_THROUGH_LAMBDA],
    "Two first steps lead to one observation, whose value is 0. Then one episode pays 6 and the "
    "other -6, which reaches the first step only through GAE's sum.",
    "Each later error should fade by γλ.",
    within=0.3,  # the only probe whose targets are noisy
)
_COUNT = _values(
    "XXXX",
    _discounted(2, -2, 2, -2),
    "Four steps look alike, and the memory counts them. Episodes run on across rollouts.",
    "In the rollout and in the replay, clear the memory on an episode's first step. Carry it from "
    "one rollout to the next, and replay from the memory that the rollout began with.",
)
_COUNT_AT_LIMIT = _values(
    "YYYY",
    _discounted(0, 0, 0, 0, OVER)[:LIMIT],
    f"Four steps pay nothing, and are cut off. Read with the episode's own memory, the final "
    f"observation is worth {OVER:g}.",
    "Read it with the memory that the last step left, before that is cleared.",
)


def _value(work: Work) -> None:
    _ONE_STEP(work)
    # Standardised targets end in the same place, but they get there by another road.
    found = _read(work, "m", "clip")[0][0]
    require(
        abs(found) < 0.03,
        f"An episode pays 0, and its value starts at 0. One update moves yours to {found:.2f}. "
        "Make the critic's target from the advantage before that is standardised.",
    )


def _long_episodes(work: Work) -> None:
    found, expected = _read(work, "c", "long episodes")[0][0], 2 * _GAMMA**3
    require(
        abs(found - expected) < 0.15,
        f"A reward of 2 comes on the fourth step, and a rollout has two. The first value should be "
        f"near {expected:.2f}, and yours is {found:.2f}. Each rollout must carry on from where the "
        "last one stopped.",
    )


def _through_time(work: Work) -> None:
    found = _read(work, "+Z")[0][1]
    require(
        abs(found - 2) < 0.3,
        "A cue must be written to the memory on one step, for the critic to read on the next. The "
        f"value there should be near 2, and yours is {found:.2f}. The loss must compute the "
        "memories again, with the weights that it is given, so that a gradient can flow back.",
    )


_UNSEEN = (
    "If the probes pass, look at what they cannot see. Does each step of each environment get a "
    "new key? Is the gradient's norm clipped? Are the advantages standardised?"
)
_CARTPOLE = with_tries(_learns, "CartPole", 350, _UNSEEN)
_MAZE = with_tries(_learns, "T-maze", 0.9, "With no memory of the cue it is 0.5.")

# Most marks are for a policy that learns: a critic alone earns under 30.
ASSIGNMENT = Assignment(
    "assignment 1",
    ("recurrent_ppo",),
    {
        "probes": (
            Part("value", 3, _value),
            Part("discount", 3, _DISCOUNT),
            Part("time limit", 3, _TIME_LIMIT),
            Part("lambda", 3, _LAMBDA),
            Part("policy", 10, _policy),
            Part("entropy", 3, _entropy),
            Part("clip", 8, _clip),
            Part("minimum", 7, _minimum),
        ),
        "CartPole": (Part("long episodes", 2, _long_episodes), Part("balancing", 23, _CARTPOLE)),
        "memory": (
            Part("clearing and replay", 5, _COUNT),
            Part("memory at a time limit", 3, _COUNT_AT_LIMIT),
            Part("gradient through time", 3, _through_time),
            Part("T-maze", 24, _MAZE),
        ),
    },
)
