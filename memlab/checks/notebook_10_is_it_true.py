"""Checks for notebook 10: is it true?"""

from functools import partial
from typing import Any

import jax.numpy as jnp
import numpy as np
from scipy import stats
from scipy.special import stdtrit

from memlab.checks.comparing import compare, noise
from memlab.checks.judging import Answer, exercise, likely, require, shown
from memlab.envs import InContextSequence, SequenceParams
from memlab.envs.advisers import uniform_tables


def _interval(values: Any, ddof: int = 1, factor: float = 0, power: float = 0.5) -> Any:
    factor = factor or stdtrit(len(values) - 1, 0.975)
    half_width = factor * np.std(values, ddof=ddof) / len(values) ** power
    return np.mean(values) - half_width, np.mean(values) + half_width


@exercise()
def interval(answer: Answer) -> None:
    mistakes: dict[str, Answer] = {
        "uses 1.96, which is for many seeds. It should use Student's t.": partial(
            _interval, factor=1.96
        ),
        "uses 2.26, which is t for ten seeds only.": partial(_interval, factor=2.26),
        "gives t n degrees of freedom. It should have n - 1.": (
            lambda x: _interval(x, factor=stdtrit(len(x), 0.975))
        ),
        "takes the standard deviation without ddof=1.": partial(_interval, ddof=0),
        "gives the spread of single seeds. It should divide by √n.": partial(_interval, power=0),
        "leaves 5% in each tail. It should leave 2.5%.": (
            lambda x: _interval(x, factor=stdtrit(len(x) - 1, 0.95))
        ),
    }
    samples = [1.0, 2.0, 6.0], [0.5, -3.0], [7.0, 2.5, 7.0, 0.0, 31.0, 4.0], noise(10), noise(41)
    cases = [(np.array(values),) for values in samples]
    compare(answer, _interval, cases, mistakes, jit=False)


@exercise()
def paired_interval(answer: Answer) -> None:
    def right(method: Any, baseline: Any) -> Any:
        return _interval(method - baseline)

    mistakes: dict[str, Answer] = {
        "has the wrong sign. It should be the method minus the baseline.": lambda a, b: right(b, a),
        "subtracts two intervals. It should subtract on each seed first.": (
            lambda a, b: np.subtract(_interval(a), _interval(b))
        ),
        "treats the seeds as unrelated. They should be paired.": (
            lambda a, b: stats.ttest_ind(a, b, equal_var=False).confidence_interval()
        ),
        "joins the far ends of two separate intervals, which is too cautious.": (
            lambda a, b: np.subtract(_interval(a), _interval(b)[::-1])
        ),
    }
    pairs = [[3.0, 12, 21], [1, 11, 18]], [[5.0, 1, 4, 4], [2, 6, 4, 9]], noise(2, 2), noise(2, 35)
    compare(answer, right, [tuple(np.array(pair)) for pair in pairs], mistakes, jit=False)


@exercise()
def lone_params(answer: Answer) -> None:
    usual = InContextSequence(length=2).default_params
    fixed = usual.replace(sequence=jnp.array([2, 1]), oracle_prob=0.75, visibility=0.6)
    elders = uniform_tables(3, 2, 3)
    cases = {
        "oracles": usual,
        "elders": fixed.replace(elders=elders, constant_visibility=True, visibility=0.85),
        "fixed oracles": fixed.replace(
            fixed_oracles=jnp.array([0.2, 0.9, 0.5]), max_steps_in_episode=5
        ),
    }
    results = [(params, answer(params)) for params in cases.values()]
    require(
        all(isinstance(lone, SequenceParams) for _, lone in results),
        "Return the changed parameters. `replace` makes new ones, and leaves the old as they are.",
    )
    named = ""
    if all(lone.visibility == params.visibility for params, lone in results):
        if all(lone.oracle_prob == 0 for _, lone in results):
            named = likely("makes the advisers useless, but still shows them.")
        elif all(lone.elders is None for _, lone in results):
            named = likely("takes the elders away, so the environment shows oracles.")
    for name, (params, lone) in zip(cases, results, strict=True):
        # Under either schedule, this is the chance of seeing advisers in the first trial.
        require(
            lone.visibility <= 0,
            f"Given parameters with {name}, the learner still saw advisers: on a first step, "
            f"with a chance of {shown(lone.visibility)}, not 0.{named}",
        )
        for field in ("sequence", "max_steps_in_episode"):
            before, after = getattr(params, field), getattr(lone, field)
            require(
                np.array_equal(before, after),
                f"{field} was {shown(before)}, and is now {shown(after)}. A baseline must face "
                "the same task.",
            )
