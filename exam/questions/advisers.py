"""Chapter 7: weighing oracles who disagree, and telling an agent's training from its skills."""

from fractions import Fraction
from math import prod
from types import SimpleNamespace as Values

from exam.draws import Draws
from exam.rounding import apart

# The ideal learner's four trials with three kinds of symbol, to one decimal place.
ALONE = [Fraction(x) for x in ("0.5", "1.3", "2.4", "3.3")]


def draw(draws: Draws) -> Values:
    names = "ABCDEF"[: draws.whole(4, 6)]
    failed, of_pair, of_one = draws.some(names, 3)
    misled, *rest = draws.numbers("0.2 0.5 0.6 0.75 0.8 0.9", 4)
    # One oracle stands against two poorer ones, so that neither a count nor the best p decides.
    oracles = zip([misled, *sorted(rest)], [failed, of_pair, of_pair, of_one], strict=True)
    known = draws.whole(8, 16)
    falling = [Fraction(x) for x in (known, known / 2, 2, 1)]
    pattern = draws.one([ALONE, [Fraction(known)] * 4, falling])
    return Values(
        names=list(names),
        failed=failed,
        oracles=[Values(p=p, says=says) for p, says in sorted(oracles)],
        known=known,
        alone=ALONE,
        # Any policy that ignores advice has the same mean in trial 1, that of a blind guess.
        scores=[max(x - draws.number("0 0.1 0.2"), ALONE[0]) for x in pattern],
    )


def solve(given: Values) -> Values:
    factors = [1 + len(given.names) * x.p / (1 - x.p) for x in given.oracles]
    heard = {
        name: prod(w for w, x in zip(factors, given.oracles, strict=True) if x.says == name)
        for name in given.names
    }
    odds = heard | {given.failed: 0}
    total, best = sum(odds.values()), max(odds, key=odds.__getitem__)
    copies, keeps = (x > given.known - 1 for x in (given.scores[0], given.scores[-1]))
    return Values(
        factors=factors,
        odds=odds,
        total=total,
        beliefs={name: Fraction(x) / total for name, x in odds.items()},
        best=best,
        training=1 if not copies else 2 if keeps else 3,
        failure_ignored=Fraction(odds[best]) / sum(heard.values()),
    )


def fair(given: Values, answers: Values) -> bool:
    second, first = sorted(answers.odds.values())[-2:]
    return first >= Fraction("1.2") * second and apart(
        answers.beliefs[answers.best], answers.failure_ignored
    )
