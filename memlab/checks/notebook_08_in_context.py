"""Checks for notebook 8: generations in context."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from scipy.special import softmax

from memlab.checks.comparing import compare, noise, same
from memlab.checks.judging import Answer, exercise, require, shown


def best_last(tables: Any, scores: Any) -> Any:
    return tables[np.argsort(scores)]


def best_first(tables: Any, scores: Any) -> Any:
    return best_last(tables, scores)[::-1]


def unsorted(tables: Any, scores: Any) -> Any:
    return tables


def elder_mistakes(right: Answer) -> dict[str, Answer]:
    return {
        "gives every generation the first elders.": partial(right, choose=None),
        "leaves the elders unsorted.": partial(right, choose=unsorted),
        "puts the best elder first. It should be last.": partial(right, choose=best_first),
    }


def random_tables(*shape: int) -> Any:
    return softmax(noise(*shape), axis=-1).round(4).tolist()


def teaching(elders: Any) -> Any:
    """A mean in which later elders count for more, so that the place of each one matters."""
    shares = np.arange(1, len(elders) + 1) ** 2
    return jnp.tensordot(shares / shares.sum(), elders, 1)


@exercise()
def choose_elders(answer: Answer) -> None:
    small = [[[0.0, 1.0]], [[0.1, 0.9]], [[0.2, 0.8]]]
    mistakes: dict[str, Answer] = {
        "puts the best first. It should be last, where the best oracle was.": best_first,
        "leaves the tables in their old order.": unsorted,
        "sorts the numbers, and not the members.": lambda tables, _: np.sort(tables, axis=0),
    }
    cases = [
        (small, [5, 9, 2]),
        (small, [2.7, 2.1, 2.4]),
        (random_tables(5, 2, 3), [3.0, 0.0, 17.5, 1.25, 3.5]),
    ]
    compare(answer, best_last, cases, mistakes)
    tables = np.array(small)
    tied = answer(*jax.device_put((tables, np.array([4, 1, 4]))))
    require(
        any(same(tied, tables[order]) for order in ([1, 0, 2], [1, 2, 0])),
        f"With tables = {shown(tables)} and scores = [4, 1, 4], it gave {shown(tied)}.\n"
        "Members that tie can come in either order, but each must keep a place.",
    )


@exercise()
def elder_inputs(answer: Answer) -> None:
    def right(
        sequence: Any,
        symbols: int,
        advisers: int,
        start: int = 0,
        ended: int = 0,
        reward: int = 1,
        flag: int = 0,
    ) -> Any:
        steps = len(sequence) - 1
        actions = np.eye(symbols)[sequence[start : start + steps]]
        rest = [ended, reward, *[0] * (advisers * symbols), flag]
        return np.hstack([actions, np.tile(rest, (steps, 1))])

    mistakes: dict[str, Answer] = {
        "shows the elder the very symbol that it is to guess: a leak.": partial(right, start=1),
        "gives a last reward of 0. It should be +1: the learner was right.": partial(
            right, reward=0
        ),
        "sets the visible flag to 1. It should be 0 with no advice.": partial(right, flag=1),
        "has the trial-ended flag and the reward swapped.": partial(right, ended=1, reward=0),
    }
    cases = [([1, 0], 2, 1), ([2, 0, 1, 1], 3, 2), ([0, 0, 3], 5, 3)]
    compare(answer, right, cases, mistakes, static=[1, 2])


@exercise()
def run_generations(answer: Answer) -> None:
    def live(elders: Any, key: Any) -> Any:
        """a toy generation: members learn most from the last elder, and each has its own luck"""
        luck = 4 * jax.random.uniform(key, elders.shape) ** 2
        tables = teaching(elders) + luck
        return tables, tables[:, 0, 0] + 2 * luck[:, -1, -1]

    def right(
        live: Answer,
        first_elders: Any,
        keys: Any,
        choose: Answer | None = best_last,
        summary: Answer = np.mean,
    ) -> Any:
        elders, means = first_elders, []
        for key in keys:
            tables, scores = jax.device_get(live(elders, key))
            elders = choose(tables, scores) if choose else elders
            means.append(summary(scores))
        return np.array(means)

    def case(first_elders: Any, generations: int) -> Any:
        return live, first_elders, jax.random.split(jax.random.key(1), generations)

    mistakes: dict[str, Answer] = {
        **elder_mistakes(right),
        "uses one key for every generation.": lambda f, e, keys: right(f, e, [keys[0]] * len(keys)),
        "gives the best member's score. It should give the mean.": partial(right, summary=np.max),
        "gives the median score. It should give the mean.": partial(right, summary=np.median),
        "gives the sum of the scores. It should give the mean.": partial(right, summary=np.sum),
    }
    cases = [case([[[0.5]], [[0.0]], [[1.0]]], 2), case(random_tables(4, 2, 3), 5)]
    compare(answer, right, cases, mistakes, static=[0])
