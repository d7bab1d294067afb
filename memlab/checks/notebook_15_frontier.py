"""Checks for notebook 15: attention over candidates."""

from functools import cache, partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from scipy.special import softmax

from memlab.checks.comparing import compare, flags, noise, require_slopes
from memlab.checks.judging import Answer, exercise, require
from memlab.envs.batch import reset_all, step_all
from memlab.frontier.agent import highest_first
from memlab.frontier.task import Coverage, Features, generate

ENOUGH_BLOCKS, PROGRAMS = 28, 256


def _masked_softmax(scores: Any, pending: Any, axis: int = -1) -> Any:
    return softmax(np.where(pending, scores, -1e9), axis)


@exercise()
def masked_policy(answer: Answer) -> None:
    mistakes: dict[str, Answer] = {
        "gives padding a score of 0, which still has a chance.": (
            lambda scores, pending: softmax(scores * pending)
        ),
        "masks after the softmax, so the chances no longer add up to 1.": (
            lambda scores, pending: softmax(scores) * pending
        ),
        "leaves the padding unmasked.": lambda scores, _: softmax(scores),
    }
    cases = [
        ([0.0, 1, 2], flags("110")),
        ([3.0, -1, 0.5], flags("010")),
        (noise(6), flags("011010")),
        (noise(6, seed=1), flags("111111")),
        ([-200.0, 1e12, -201], flags("101")),
        ([-1e12, 151.0, 150], flags("011")),
    ]
    compare(answer, _masked_softmax, cases, mistakes)
    require_slopes(answer, _masked_softmax, cases[0], 0)


@exercise()
def self_attention(answer: Answer) -> None:
    def right(
        queries: Any, keys: Any, values: Any, pending: Any, weights: Answer = _masked_softmax
    ) -> Any:
        return weights(queries @ keys.T / queries.shape[1] ** 0.5, pending) @ values

    mistakes: dict[str, Answer] = {
        "forgets to divide the matches by the square root of the size.": (
            lambda q, *rest: right(q * q.shape[1] ** 0.5, *rest)
        ),
        "divides by the root of the number of places. It should use the size.": (
            lambda q, *rest: right(q * (q.shape[1] / len(q)) ** 0.5, *rest)
        ),
        "reads the padding too.": partial(right, weights=lambda match, _: softmax(match, -1)),
        "masks the readers. It should mask the paths that are read: the columns.": (
            partial(right, weights=lambda match, on: _masked_softmax(match, on[:, None]))
        ),
        "takes the softmax over the readers. It should be over the paths read.": (
            partial(right, weights=partial(_masked_softmax, axis=0))
        ),
        "has queries and keys swapped.": lambda q, k, *rest: right(k, q, *rest),
    }
    small = np.random.RandomState(0).randint(-2, 3, (3, 3, 2)).astype(float).tolist()
    cases = [(*small, flags("110")), (*small, flags("001"))]
    cases += [(*noise(3, 4, 5, seed=n), flags(x)) for n, x in enumerate(("0101", "1111", "1011"))]
    # Every path that may be read is a poor match, and the padding is a good one.
    cases += [([[5.0, 4], [3, 6], [-1, 0]], [[-4.0, -5], [6, 5], [-5, -4]], small[2], flags("101"))]
    compare(answer, right, cases, mistakes)
    require_slopes(answer, right, cases[0], 0, 1, 2)


@exercise()
def pooled(answer: Answer) -> None:
    def right(paths: Any, pending: Any) -> Any:
        return pending @ paths / max(pending.sum(), 1)

    mistakes: dict[str, Answer] = {
        "counts the padding in the mean.": lambda paths, _: paths.mean(axis=0),
        "divides by the number of places. It should count only the paths.": (
            lambda paths, pending: (paths * pending[:, None]).mean(axis=0)
        ),
        "gives the sum. It should give the mean.": lambda paths, pending: pending @ paths,
    }
    small = [[1.0, 2], [3, 6], [50, 50]]
    large = [[0.0, 0, 0], [-1.5, 0, 4], [9, -7, 2], [0.25, -3, 0], [6, 1, -0.5]]
    cases = [(small, flags(mask)) for mask in ("010", "110", "000")]
    cases += [(large, flags(mask)) for mask in ("11010", "01101", "11111")]
    compare(answer, right, cases, mistakes)
    require_slopes(answer, right, cases[1], 0)


@exercise()
def my_priority(answer: Answer) -> None:
    priorities = answer(Features(*jnp.ones((len(Features._fields), 2, 3))))
    require(np.shape(priorities) == (2, 3), "Return one number for each path, shaped as a feature.")
    covered = blocks_covered(answer)
    require(
        covered >= ENOUGH_BLOCKS,
        f"It covers {np.floor(10 * covered) / 10:.1f} blocks, and needs {ENOUGH_BLOCKS}."
        + _advice_on_new_blocks(answer),
    )


def blocks_covered(priority: Answer) -> float:
    """The mean return that `evaluate` gives, without compiling the task again for each answer."""
    key, (observation, state), step = _opening()
    act = highest_first(jax.jit(priority)).act
    covered, running = np.zeros(PROGRAMS), np.ones(PROGRAMS, bool)
    while running.any():
        keys = jax.random.split(key, 2 + PROGRAMS)
        outcome = step(keys[2:], state, act((), observation, keys[1])[1])
        key, observation, state = keys[0], outcome.observation, outcome.env_state
        covered += running * np.asarray(outcome.reward)
        running &= ~np.asarray(outcome.terminated | outcome.truncated)
    return covered.mean()


@cache
def _opening() -> Any:
    env = Coverage()
    params = env.params_for(generate(0, PROGRAMS, 40))
    key, reset_key = jax.random.split(jax.random.key(0))
    start = jax.jit(partial(reset_all, env, params))(jax.random.split(reset_key, PROGRAMS))
    return key, start, jax.jit(partial(step_all, env, params))


def _advice_on_new_blocks(priority: Answer) -> str:
    """From pairs of paths that differ only in whether the next block has been visited."""
    counts = np.random.default_rng(0).integers(1, 9, (len(Features._fields), 64))
    ones: Any = np.ones(64)
    old = Features(*np.log1p(counts))._replace(
        pending=ones, new=0 * ones, exits=ones + counts[0] % 2, budget_left=counts[0] / 8
    )
    new = old._replace(new=ones, visits=0 * ones)
    prefers_new = np.greater(*(priority(jax.device_put(paths)) for paths in (new, old)))
    if prefers_new.all():
        return " What should it choose when no path has a new block ahead?"
    return "" if prefers_new.any() else " It does not prefer a path whose next block is new."
