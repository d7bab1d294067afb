"""Chapters 5 and 6: the ideal learner as an alarm, and a bandit in which exploring has a cost."""

from fractions import Fraction
from types import SimpleNamespace as Values

from exam.draws import Draws
from exam.rounding import apart, rounded


def _gain(symbols: int, ruled_out: int) -> Fraction:
    return Fraction(1, symbols - ruled_out) * (1 + Fraction(1, symbols - 1))


def _second_trial(symbols: int) -> Fraction:
    return Fraction(1, symbols - 1) + _gain(symbols, 1)


def draw(draws: Draws) -> Values:
    symbols = draws.whole(4, 7)
    gap = draws.one([-1, 1]) * draws.number("0.08 0.1 0.12")
    belief = draws.number("0.2 0.25 0.4 0.6")
    good, bad = draws.number("0.8 0.9"), draws.number("0.05 0.1")
    cost_of_a_try = draws.number("0.03 0.04 0.05 0.12 0.15 0.18")
    return Values(
        symbols=symbols,
        known=draws.whole(3, 9),
        ruled_out=draws.whole(2, symbols - 2),
        reported=rounded(_second_trial(symbols) + gap, 2),
        half_width=Fraction("0.02"),
        belief=belief,
        good=good,
        bad=bad,
        safe=rounded(belief * good + (1 - belief) * bad + cost_of_a_try, 2),
    )


def solve(given: Values) -> Values:
    def pay(belief: Fraction) -> Fraction:
        return belief * given.good + (1 - belief) * given.bad

    win = pay(given.belief)
    after_win = given.belief * given.good / win
    after_loss = given.belief * (1 - given.good) / (1 - win)
    pay_after_win, pay_after_loss = pay(after_win), pay(after_loss)
    later = win * max(pay_after_win, given.safe) + (1 - win) * max(pay_after_loss, given.safe)
    safe_first = given.safe + max(win, given.safe)
    return Values(
        next_score=given.known + _gain(given.symbols, given.ruled_out),
        no_luck=given.known + Fraction(1, given.symbols - given.ruled_out),
        ceiling=_second_trial(given.symbols),
        leak=given.reported > _second_trial(given.symbols),
        win=win,
        after_win=after_win,
        after_loss=after_loss,
        pay_after_win=pay_after_win,
        pay_after_loss=pay_after_loss,
        risky_first=win + later,
        safe_first=safe_first,
        explores=win + later > safe_first,
    )


def fair(given: Values, answers: Values) -> bool:
    margin = Fraction("0.03")
    return (
        # A first try must cost something, and a win must change the next choice.
        answers.win + margin <= given.safe <= answers.pay_after_win - margin
        and abs(answers.risky_first - answers.safe_first) >= margin
        and apart(answers.next_score, answers.no_luck)
        and apart(answers.risky_first, 2 * answers.win)
    )
