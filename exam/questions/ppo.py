"""Chapters 3 and 4: advantages across an episode's end, the clip, and a faulty replay."""

from fractions import Fraction
from types import SimpleNamespace as Values

from exam.draws import Draws
from exam.rounding import apart

ROWS, REPLAYED_ROWS = 4, 6
FAULTS = (1, 2, 3)


def _spoilt(fault: int, first: int) -> list[int]:
    """The rows that a replay gets wrong. Faults are numbered as in the template."""
    rows = list(range(REPLAYED_ROWS))
    return {1: rows[:first], 2: rows[first:], 3: rows[first - 1 :]}[fault]


def _advantages(errors: list[Fraction], fade: Fraction, end: int | None) -> list[Fraction]:
    found = [Fraction(0)]
    for t in reversed(range(ROWS)):
        found.insert(0, errors[t] + (t != end) * fade * found[0])
    return found[:-1]


def draw(draws: Draws) -> Values:
    *values, final_value, value_after = draws.some(range(1, 10), ROWS + 2)
    samples = []
    for row in sorted(draws.some(range(ROWS), 2)):
        old = draws.number("0.2 0.3 0.4 0.5")
        samples.append(Values(row=row, old=old, new=old * draws.number("0.5 0.6 1.4 1.5")))
    first, fault = draws.whole(2, 4), draws.one(FAULTS)
    wrong = draws.numbers("0.6 0.7 0.8 1.2 1.3 1.4 1.5", REPLAYED_ROWS)
    return Values(
        discount=draws.number("0.8 0.9"),
        gae_lambda=draws.number("0.5 0.6"),
        rewards=[draws.one([-1, 0, 1, 2]) for _ in range(ROWS)],
        values=values,
        final_value=final_value,
        value_after=value_after,
        end=draws.whole(1, 2),
        truncated=draws.one([False, True]),
        clip=draws.number("0.1 0.2 0.25"),
        samples=samples,
        first=first,
        replayed=[x if t in _spoilt(fault, first) else 1 for t, x in enumerate(wrong)],
    )


def _clipped(sample: Values, advantage: Fraction, clip: Fraction) -> Values:
    ratio = sample.new / sample.old
    kept = min(max(ratio, 1 - clip), 1 + clip)
    return Values(
        row=sample.row,
        advantage=advantage,
        ratio=ratio,
        kept=kept,
        objective=min(ratio * advantage, kept * advantage),
        cut_off=kept * advantage < ratio * advantage,
    )


def solve(given: Values) -> Values:
    end, fade = given.end, given.discount * given.gae_lambda
    following = [*given.values[1:], given.value_after]
    following[end] = given.final_value if given.truncated else 0

    def error(t: int, next_value: int) -> Fraction:
        return given.rewards[t] + given.discount * next_value - given.values[t]

    errors = [error(t, x) for t, x in enumerate(following)]
    advantages = _advantages(errors, fade, end)
    spoilt = [t for t, ratio in enumerate(given.replayed) if ratio != 1]
    fault = next(x for x in FAULTS if _spoilt(x, given.first) == spoilt)
    return Values(
        following=following,
        errors=errors,
        fade=fade,
        advantages=advantages,
        terms=[_clipped(x, advantages[x.row], given.clip) for x in given.samples],
        spoilt=spoilt,
        fault=fault,
        other_faults={x: _spoilt(x, given.first) for x in FAULTS if x != fault},
        other_ending=error(end, given.final_value - following[end]),
        from_next_row=error(end, given.values[end + 1]),
        unstopped=_advantages(errors, fade, None)[end],
    )


def fair(given: Values, answers: Values) -> bool:
    one, other = answers.terms
    return (
        all(abs(x) >= Fraction("0.3") for x in answers.errors + answers.advantages)
        and one.advantage * other.advantage < 0
        and one.ratio != other.ratio
        # Both ratios are outside the clip, so that alone must not decide both rows.
        and one.cut_off != other.cut_off
        and apart(answers.advantages[given.end], answers.unstopped)
    )
