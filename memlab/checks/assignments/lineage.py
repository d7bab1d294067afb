"""Assignment 2: in-context accumulation. First scripted members, then trained ones."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from memlab.accumulation.in_context import InContextLineage
from memlab.agents import Agent, Slots
from memlab.checks.assignments.stages import (
    NOT_YOURS,
    Assignment,
    Network,
    Part,
    Problem,
    Settings,
    Work,
    given_weights,
    require_weights,
    with_tries,
)
from memlab.checks.judging import Wrong, require, shown
from memlab.envs import InContextSequence
from memlab.envs.observation import Observation

_ENV = InContextSequence()
_NETWORK = Network(Agent(Slots(8, 24, 3), actions=3, heads=(32,), shared_head=True), inputs=15)
# fmt: off
_SETTINGS = Settings(
    updates=40, envs=64, rollout=32, epochs=2, minibatches=4,
    learning_rate=0.01, entropy=0.03, discount=0.6,
)
# fmt: on
PROBLEMS = {"sequence": Problem.of(_ENV, _NETWORK, _SETTINGS)}
_LINEAGES, _GENERATIONS = 128, 8

STAGE = InContextSequence(symbols=4, length=16, trials=5, advisers=6)  # no usual size
PLAN = (5, 1, 8, 6, 3)  # its scores by trial, in the role "planned"
STEP_UP = 2
ROLES = ("planned", "random", "follower", "counter")


class Role(NamedTuple):
    """An actor's weights. A follower and a counter watch one adviser in a perfect first trial.

    In its last trial, a follower gets `STEP_UP` further than that adviser's first mistake. A
    counter's score is the number of that adviser's mistakes. Each makes one mistake only, so as an
    elder it is right again after it.
    """

    role: Any  # an index of ROLES
    watched: Any
    sequence: Any


@dataclass(frozen=True)
class Actor:
    """A stand-in for a trained learner, whose scores in a correct lineage are known exactly.

    It is told the sequence, and makes its mistakes on purpose, to report what it has been shown.
    """

    def empty_memory(self, envs: int) -> Array:
        return jnp.zeros((envs, 6))

    def step(self, weights: Role, memory: Array, observation: Array) -> tuple[Array, Array, Array]:
        symbols, last_trial = STAGE.symbols, STAGE.trials - 1
        trial, position, streak, mistakes, misled, played = jnp.unstack(memory.astype(int), axis=-1)
        seen = Observation.from_vector(observation, symbols)
        starting = (seen.trial_ended > 0) | (seen.last_action.sum(axis=-1) == 0)
        followed = (seen.last_action.argmax(axis=-1) == weights.sequence[position]) & (
            seen.last_reward == 1
        )
        trial += seen.trial_ended > 0
        position = jnp.where(starting, 0, position + 1)
        truth, advised = weights.sequence[position], seen.advice[..., -1] > 0
        # A last trial is played alone, and an elder only ever sees right moves.
        misled = ~starting & ((misled > 0) | ~followed) | (advised & (trial == last_trial))
        # A trial opens by showing its own last move, which a made-up observation cannot.
        own_move = jnp.sum(seen.last_action * jax.nn.one_hot(played, symbols), axis=-1) > 0
        misled |= (seen.trial_ended > 0) & ~own_move

        guesses = jax.nn.one_hot(weights.watched * symbols + truth, seen.advice.shape[-1])
        wrong = (trial == 0) & (jnp.sum(guesses * seen.advice, axis=-1) == 0)
        mistakes += wrong
        streak += (trial == 0) & (mistakes == 0)

        is_counter = weights.role == ROLES.index("counter")
        report = jnp.where(is_counter, jnp.minimum(mistakes, STAGE.length - 1), streak + STEP_UP)
        stumble = jnp.select([trial == 0, trial == last_trial], [STAGE.length, report], 0)
        planned = jnp.array([*PLAN, 0])[jnp.minimum(trial, STAGE.trials)]
        stumble = jnp.where(weights.role == ROLES.index("planned"), planned, stumble)
        action = (truth + ((position == stumble) | misled)) % symbols
        logits = 30 * jax.nn.one_hot(action, symbols) * (weights.role != ROLES.index("random"))
        after = jnp.stack([trial, position, streak, mistakes, misled, action], axis=-1)
        return after.astype(memory.dtype), jax.nn.log_softmax(logits), jnp.zeros(trial.shape)


def _compiled(work: Work, env: Any, network: Any, generations: int) -> Callable[[Any], Any]:
    """From weights to the student's scores, `[lineages, generations, members]`."""

    def one(weights: Any, key: Array) -> Array:
        key, draw = jax.random.split(key)
        sequence = env.draw_world(draw)
        if isinstance(weights, Role):
            weights = weights._replace(sequence=sequence)
        scores = work.call("run_lineage", key, env, network, weights, sequence, generations)
        wanted = (generations, env.advisers)
        require(
            getattr(scores, "shape", None) == wanted,
            f"With {generations} generations and {env.advisers} members, run_lineage must return "
            f"one array of shape {wanted}; got {getattr(scores, 'shape', type(scores).__name__)}.",
        )
        return scores

    many = jax.jit(jax.vmap(one, (None, 0)))
    return lambda weights: np.asarray(many(weights, jax.random.split(jax.random.key(0), _LINEAGES)))


def _acted(work: Work, role: str, watched: int = STAGE.advisers - 1) -> np.ndarray:
    return work.once(_compiled, STAGE, Actor(), 3)(Role(ROLES.index(role), watched, None))


def _life(work: Work) -> None:
    scores, last = work.once(_acted, "planned"), PLAN[-1]
    if (scores == last).all():
        return
    found = scores[scores != last][0].item()
    guess = {
        PLAN[0]: "That is its first trial's.",
        PLAN[-2]: "That is the trial before.",
        max(PLAN): "That is its best trial's.",
        sum(PLAN): "That is the sum over its trials.",
        last - 1: "That is the return: count only the right symbols.",
        last + 1: "That counts the wrong symbol too.",
        0: "Is the last trial played alone, with the memory of the earlier ones?",
    }.get(found, "Steps after the episode's end must not count.")
    if (scores[:, 0] == last).all():
        guess = "Generation 1 is right. Is every memory empty at birth?"
    raise Wrong(
        f"A scripted member gets {PLAN} symbols right in its five trials, so its score is {last}. "
        f"Yours has {found:g}. {guess}"
    )


def _luck(work: Work) -> None:
    scores = work.once(_acted, "random")
    for axis, who in ((2, "Members"), (1, "Generations")):
        alike = np.mean(np.diff(scores, axis=axis) == 0)
        require(
            alike < 0.75,
            f"{who} who guess at random should tie about 60% of the time, and yours tie in "
            f"{alike:.0%}. Draw each action from the policy, with a key of its own.",
        )


def _first_advisers(work: Work) -> None:
    found = work.once(_acted, "follower")[:, 0].mean() - STEP_UP
    expected = 1 / (STAGE.symbols - 1)
    require(
        abs(found - expected) < 0.12,
        f"With 4 symbols, an adviser who guesses at random gets {expected:.2f} right before its "
        f"first mistake. Generation 1 reports {found:.2f}. Its advisers should be visible, and "
        "should not be the oracles, who know something.",
    )


def _handed_on(work: Work, watched: int = STAGE.advisers - 1) -> tuple[np.ndarray, np.ndarray]:
    """What each generation's members could pass on, and what the next one's got from an elder."""
    scores = work.once(_acted, "follower", watched)
    return scores[:, :-1], scores[:, 1:] - STEP_UP


def _elders(work: Work) -> None:
    had, got = _handed_on(work)
    fits = (got[..., None] == had[..., None, :]).any(axis=-1).all(axis=-1)
    n, generation = np.unravel_index(fits.argmin(), fits.shape)
    require(
        fits.all(),
        "A scripted elder is right exactly as far as it was in its own last trial. Generation "
        f"{generation + 1} scored {shown(had[n, generation])}, but the next saw its last elder get "
        f"{shown(got[n, generation])} right. An elder starts from the memory and the unread "
        "observation with which its last trial began: keep both, and let no step after the life's "
        "end replace them. Then it is fed each right symbol, with a reward of 1. Its table holds "
        "probabilities, not logits.",
    )


def _in_step(work: Work) -> None:
    mistakes = work.once(_acted, "counter")[:, 1:]
    require(
        (mistakes == 1).all() and (work.once(_acted, "counter")[:, 0] > 1).any(),
        "A scripted elder makes one mistake in the whole sequence, if at each position it is fed "
        "the true symbol before, a reward of 1, and no advice. Yours make "
        f"{mistakes.mean():.1f} on average. An elder walks on, past its own mistake.",
    )


def _order(work: Work) -> None:
    try:
        _elders(work)
    except Wrong:
        raise Wrong("Their order shows only when the elders work. Repair those first.") from None
    for watched, place, pick in ((STAGE.advisers - 1, "last", np.max), (0, "first", np.min)):
        had, got = _handed_on(work, watched)
        fits = (got == pick(had, axis=-1, keepdims=True)).all(axis=-1)
        where = np.unravel_index(fits.argmin(), fits.shape)
        require(
            fits.all(),
            f"Every member becomes an elder, sorted by score with the best last. After scores of "
            f"{shown(had[where])}, the {place} elder should get {pick(had[where]):g} right, and "
            f"yours got {got[where][0]:g}.",
        )


@jax.jit
def _our_scores(weights: Any, visibility: float) -> Array:
    """The mean score of each generation, in memlab's own lineage."""
    lineage = InContextLineage(_ENV, _NETWORK.agent, _ENV.advisers)
    run = partial(
        lineage.generations, {"params": weights}, count=_GENERATIONS, visibility=visibility
    )
    scores = jax.vmap(lambda key: run(key)[1].scores[:, -1])
    return scores(jax.random.split(jax.random.key(1), _LINEAGES)).mean(axis=(0, 2))


def _trained(work: Work, seed: int) -> Any:
    weights = work.call("train_learner", jax.random.key(seed), _ENV, _NETWORK, _SETTINGS)
    require_weights(weights, _NETWORK, "train_learner")
    same = jax.tree.map(np.array_equal, weights, given_weights())
    require(not jax.tree.all(same), NOT_YOURS)
    return weights


def _learner(
    work: Work, seed: int, visibility: float, generation: int, enough: float, advice: str
) -> str:
    found = _our_scores(work.once(_trained, seed), visibility)[generation - 1]
    where = f"In generation {generation} of memlab's lineage" if visibility else "Alone"
    words = f"{where}, your learner scores {found:.1f}, and {enough} is enough."
    require(found >= enough, f"{words} {advice}")
    return words


def _alone(work: Work, seed: int) -> str:
    advice = "It has not learned from its own trials. Are its teachers too good, or always there?"
    return _learner(work, seed, visibility=0.0, generation=1, enough=2.9, advice=advice)


def _watching(work: Work, seed: int) -> str:
    advice = "It keeps too little of what elders show. Were its teachers worth watching, and seen?"
    return _learner(work, seed, visibility=1.0, generation=3, enough=7.5, advice=advice)


def _climbs(work: Work, weights: Any) -> str:
    run = work.once(_compiled, _ENV, _NETWORK, _GENERATIONS)
    found, ours = run(weights).mean(axis=(0, 2)), np.asarray(_our_scores(weights, 1.0))
    words = f"Your generations score {shown(found.astype(float).round(1))}."
    require(
        (np.abs(found - ours) < 0.3 + 0.12 * ours).all(),
        f"{words} With the same weights, memlab's score {shown(ours.astype(float).round(1))}. "
        "Each of yours must be within 12% of that, plus 0.3. If the probes pass, check that no "
        "size is written into your code, and that all generations share one sequence.",
    )
    require(found[-1] >= 15, f"{words} The last should reach 15: the learner needs more work.")
    blank = run(jax.tree.map(np.zeros_like, weights)).mean()
    require(blank < 1, f"With weights of zero, members guess and score 0.5. Yours get {blank:.1f}.")
    return words


def _climbs_with_own(work: Work, seed: int) -> str:
    return _climbs(work, work.once(_trained, seed))


ASSIGNMENT = Assignment(
    "assignment 2",
    ("train_learner", "run_lineage"),
    {
        "probes": (
            Part("a life", 10, _life),
            Part("luck", 5, _luck),
            Part("first advisers", 5, _first_advisers),
            Part("elders", 10, _elders),
            Part("walking in step", 5, _in_step),
            Part("order", 5, _order),
        ),
        "learner": (
            Part("alone", 10, with_tries(_alone)),
            Part("watching", 10, with_tries(_watching)),
        ),
        "lineage": (
            Part("with given weights", 20, lambda work: _climbs(work, given_weights())),
            Part("with your weights", 20, with_tries(_climbs_with_own)),
        ),
    },
)
