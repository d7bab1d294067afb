"""Assignment 1: recurrent PPO. Every mark rests on the weights that the student's code returns."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from scipy.special import softmax

from memlab.checks.assignments.probes import LIMIT, OVER, showing
from memlab.checks.assignments.problems import PROBLEMS
from memlab.checks.assignments.stages import Assignment, Part, Work, with_tries
from memlab.checks.judging import require, shown

_PROBING = PROBLEMS["probes"].settings
_GAMMA = _PROBING.discount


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


def _learns(name: str, enough: float, advice: str) -> Callable[[Work], str]:
    def check(work: Work) -> str:
        def attempt(seed: int) -> str:
            found = PROBLEMS[name].mean_return(_trained(work, name, seed))
            words = f"The mean return is {found:.3g}, and {enough} is enough."
            require(found >= enough, f"{words} {advice}")
            return words

        return with_tries(attempt)

    return check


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


_CARTPOLE = _learns(
    "CartPole",
    350,
    "If the probes pass, look at what they cannot see. Does each step of each environment get a "
    "new key? Is the gradient's norm clipped? Are the advantages standardised?",
)
_MAZE = _learns("T-maze", 0.9, "With no memory of the cue it is 0.5.")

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
