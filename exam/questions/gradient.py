"""Chapter 2: one entry of a bandit's gradient, and what a baseline does to its estimate."""

from fractions import Fraction
from types import SimpleNamespace as Values

from exam.draws import Draws
from exam.rounding import apart, rounded


def _mean(given: Values, values: list[Fraction]) -> Fraction:
    return Fraction(sum(p * x for p, x in zip(given.policy, values, strict=True)))


def _estimates(given: Values, baseline: int) -> list[Fraction]:
    chance = given.policy[given.lever - 1]
    return [(r - baseline) * ((a == given.lever) - chance) for a, r in enumerate(given.rewards, 1)]


def _variance(given: Values, estimates: list[Fraction]) -> Fraction:
    return _mean(given, [x**2 for x in estimates]) - _mean(given, estimates) ** 2


def draw(draws: Draws) -> Values:
    policy = draws.numbers(draws.one(["0.2 0.3 0.5", "0.1 0.3 0.6", "0.1 0.4 0.5"]), 3)
    rewards = draws.some(range(1, 10), 3)
    # The best and the worst levers have signs that need no working.
    lever = 1 + rewards.index(sorted(rewards)[1])
    given = Values(policy=policy, rewards=rewards, lever=lever, baseline=draws.whole(2, 15))
    given.plain_variance = rounded(_variance(given, _estimates(given, 0)), 2)
    return given


def solve(given: Values) -> Values:
    chance, reward = given.policy[given.lever - 1], given.rewards[given.lever - 1]
    objective, estimates = _mean(given, given.rewards), _estimates(given, given.baseline)
    variance = _variance(given, estimates)
    return Values(
        chance=chance,
        reward=reward,
        objective=objective,
        gradient=chance * (reward - objective),
        rises=reward > objective,
        less_baseline=[r - given.baseline for r in given.rewards],
        estimates=estimates,
        mean_square=_mean(given, [x**2 for x in estimates]),
        variance=variance,
        helps=variance < given.plain_variance,
        unweighted=sum(estimates) / 3,
    )


def fair(given: Values, answers: Values) -> bool:
    low, high = sorted([answers.variance, given.plain_variance])
    return (
        given.baseline not in given.rewards
        and abs(answers.gradient) >= Fraction("0.15")
        and high >= Fraction("1.5") * low
        and apart(answers.gradient, answers.unweighted)
    )
