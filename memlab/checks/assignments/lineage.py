"""Assignment 2: in-context accumulation. First scripted members, then trained ones."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import numpy as np
from jax import Array

from memlab.accumulation.in_context import InContextLineage
from memlab.checks.assignments.actor import PLAN, ROLES, STAGE, STEP_UP, Actor, Role
from memlab.checks.assignments.ppo import require_weights
from memlab.checks.assignments.problems import PROBLEMS, given_weights
from memlab.checks.assignments.stages import NOT_YOURS, Assignment, Part, Work, with_tries
from memlab.checks.judging import Wrong, require, shown

_ENV, _, _NETWORK, _SETTINGS = PROBLEMS["sequence"]
_LINEAGES, _GENERATIONS = 128, 8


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
    visibility: float, generation: int, enough: float, advice: str
) -> Callable[[Work], str]:
    def check(work: Work) -> str:
        def attempt(seed: int) -> str:
            found = _our_scores(work.once(_trained, seed), visibility)[generation - 1]
            where = f"In generation {generation} of memlab's lineage" if visibility else "Alone"
            words = f"{where}, your learner scores {found:.1f}, and {enough} is enough."
            require(found >= enough, f"{words} {advice}")
            return words

        return with_tries(attempt)

    return check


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


def _climbs_with_own(work: Work) -> str:
    return with_tries(lambda seed: _climbs(work, work.once(_trained, seed)))


_ALONE = _learner(
    0.0,
    1,
    2.9,
    "It has not learned from its own trials. Are its teachers too good, or always there?",
)
_WATCHING = _learner(
    1.0,
    3,
    7.5,
    "It keeps too little of what elders show. Were its teachers worth watching, and seen?",
)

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
        "learner": (Part("alone", 10, _ALONE), Part("watching", 10, _WATCHING)),
        "lineage": (
            Part("with given weights", 20, lambda work: _climbs(work, given_weights())),
            Part("with your weights", 20, _climbs_with_own),
        ),
    },
)
