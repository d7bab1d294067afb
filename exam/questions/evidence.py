"""Chapter 10: a paired interval, and two flaws in a report."""

from fractions import Fraction
from math import ceil, sqrt
from types import SimpleNamespace as Values

from exam.draws import Draws

SEEDS = 5
STUDENT = {4: Fraction("3.18"), 5: Fraction("2.78"), 6: Fraction("2.57")}  # by number of seeds
STEPS = ("budget", "tuning", "search", "stopping", "samples")


def draw(draws: Draws) -> Values:
    mean = draws.one([-1, 1]) * draws.whole(1, 7)
    deviations = [draws.whole(-4, 4) for _ in range(SEEDS - 1)]
    # The last deviation makes the mean a whole number.
    deviations = draws.some([*deviations, -sum(deviations)], SEEDS)
    old = draws.some(range(14, 31), SEEDS)
    return Values(
        old=old,
        new=[x + mean + deviation for x, deviation in zip(old, deviations, strict=True)],
        student=STUDENT,
        target=draws.number("0.5 0.6 0.8"),
        steps=draws.some(STEPS, len(STEPS)),
        flawed=draws.some(STEPS, 2),
        members=draws.whole(3, 5),
        generations=draws.whole(6, 9),
        life=draws.one([2, 3]),
        settings=draws.one([12, 16, 20]),
    )


def solve(given: Values) -> Values:
    differences = [x - y for x, y in zip(given.new, given.old, strict=True)]
    mean = Fraction(sum(differences), SEEDS)
    squares = sum((x - mean) ** 2 for x in differences)
    variance = Fraction(squares, SEEDS - 1)
    half_width = STUDENT[SEEDS] * sqrt(variance / SEEDS)
    return Values(
        differences=differences,
        mean=mean,
        squares=squares,
        deviation=sqrt(variance),
        half_width=half_width,
        verdict="unclear" if abs(mean) < half_width else "better" if mean > 0 else "worse",
        needed=ceil(4 * variance / given.target**2),
        divided_by_n=sqrt(squares / SEEDS),
        no_root=STUDENT[SEEDS] * sqrt(variance),
    )


def fair(given: Values, answers: Values) -> bool:
    return (
        len(set(answers.differences)) >= 4
        and max(abs(x - answers.mean) for x in answers.differences) <= 5
        and not 0.75 < abs(answers.mean) / answers.half_width < 1.3
        # Enough seeds that Student's factor really is near 2.
        and 30 <= answers.needed <= 150
    )
