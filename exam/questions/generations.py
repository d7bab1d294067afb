"""Chapters 8, 9 and 11: the ratchet, a crowd's two costs, and the exact score of a table."""

from fractions import Fraction
from itertools import accumulate
from operator import mul
from types import SimpleNamespace as Values

from exam.draws import Draws
from exam.rounding import exact_to


def draw(draws: Draws) -> Values:
    generations, trials, slope = draws.whole(6, 12), draws.whole(4, 6), draws.number("0.5 1")
    return Values(
        symbols=draws.whole(4, 5),
        visibility=draws.number("0.7 0.8 0.9"),
        noise=draws.number("0.05 0.1 0.2 0.25"),
        known=draws.whole(3, 7),
        gain=draws.number("1.5 2 2.5 3"),
        extra=draws.whole(1, 3),
        members=draws.one([5, 6, 10, 12]),
        generations=generations,
        trials=trials,
        slope=slope,
        crowd_score=round(generations * trials * slope * draws.number("0.7 0.75 1.25 1.3")),
        chances=draws.numbers("0.95 0.9 0.8 0.7 0.6", 4),
    )


def solve(given: Values) -> Values:
    def fidelity_at(noise: Fraction) -> Fraction:
        passed = given.visibility * (1 - noise)
        return passed + (1 - passed) / given.symbols

    fidelity, clean = fidelity_at(given.noise), fidelity_at(Fraction(0))
    following = fidelity * (1 - fidelity**given.known) / (1 - fidelity) + given.gain
    clean_bound = clean / (1 - clean) + given.gain
    longer_bound = fidelity / (1 - fidelity) + given.gain + given.extra
    time = given.generations * given.trials
    reached = list(accumulate(given.chances[:3], mul))
    return Values(
        passed=given.visibility * (1 - given.noise),
        fidelity=fidelity,
        following=following,
        grows=following > given.known,
        independent=given.known * fidelity + given.gain,
        clean=clean,
        clean_bound=clean_bound,
        longer_bound=longer_bound,
        copying_wins=clean_bound > longer_bound,
        time=time,
        experience=time * given.members,
        wins_in_time=given.crowd_score > time * given.slope,
        reached=reached,
        score=sum(reached),
    )


def fair(given: Values, answers: Values) -> bool:
    margin = Fraction("0.4")
    return (
        # A bound is very sensitive to its fidelity, so no fidelity may need rounding.
        exact_to(3, answers.fidelity)
        and exact_to(3, answers.clean)
        and abs(answers.following - given.known) >= margin
        and abs(answers.clean_bound - answers.longer_bound) >= margin
    )
