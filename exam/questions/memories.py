"""Chapter 13: a Bayes filter, how far a memory and its gradient reach, and a probe's controls."""

from fractions import Fraction
from types import SimpleNamespace as Values

from exam.draws import Draws
from exam.rounding import apart


def draw(draws: Draws) -> Values:
    shuts, opens = draws.numbers("0.1 0.2 0.3", 2)
    symbols = draws.whole(4, 5)
    chance, high = Fraction(1, symbols), draws.number("0.75 0.8 0.85 0.9")
    middle = draws.number("0.4 0.45 0.5")
    probes = [(high, middle, chance), (high, high, chance), (chance,) * 3, (high, high, high)]
    trained, untrained, shuffled = (x + draws.number("-0.01 0 0.01") for x in draws.one(probes))
    rollout, wait = draws.one([16, 20, 32]), draws.whole(6, 12)
    # Two waits in three cross a rollout's start, where "shorter than a rollout" gives the wrong
    # answer. Neither step is so near an edge that counting one too many changes the conclusion.
    across, within = (rollout - wait + 2, rollout - 2), (2, rollout - wait - 2)
    cue = rollout * draws.whole(2, 4) + draws.whole(*draws.one([across, across, within]))
    return Values(
        # The belief and the sensor disagree, so that only the working can say which wins.
        belief=draws.number("0.1 0.2 0.3"),
        shuts=shuts,
        opens=opens,
        if_open=draws.number("0.7 0.8 0.9"),
        if_shut=draws.number("0.2 0.3 0.4 0.5"),
        rollout=rollout,
        cue=cue,
        asked=cue + wait,
        window=draws.whole(4, 16),
        keep=draws.number("0.8 0.85 0.9 0.95"),
        symbols=symbols,
        trained=trained,
        untrained=untrained,
        shuffled=shuffled,
    )


def _finding(given: Values) -> str:
    chance, gap = Fraction(1, given.symbols), Fraction("0.1")
    if given.shuffled > chance + gap:
        return "faulty"
    if given.trained < chance + gap:
        return "absent"
    return "learned" if given.trained > given.untrained + gap else "accident"


def solve(given: Values) -> Values:
    def weighed(belief: Fraction) -> Fraction:
        return belief * given.if_open / (belief * given.if_open + (1 - belief) * given.if_shut)

    predicted = given.belief * (1 - given.shuts) + (1 - given.belief) * given.opens
    wait, start = given.asked - given.cue, given.asked - given.asked % given.rollout
    return Values(
        predicted=predicted,
        updated=weighed(predicted),
        likely_open=weighed(predicted) > Fraction(1, 2),
        unmoved=weighed(given.belief),
        wait=wait,
        in_window=wait < given.window,
        left=given.keep**wait,
        start=start,
        reaches=given.cue >= start,
        chance=Fraction(1, given.symbols),
        finding=_finding(given),
    )


def fair(given: Values, answers: Values) -> bool:
    return (
        abs(answers.updated - Fraction(1, 2)) >= Fraction("0.05")
        and apart(answers.updated, answers.unmoved)
        # Counting a step too many, or too few, must not change a conclusion.
        and abs(answers.wait - given.window) >= 2
    )
