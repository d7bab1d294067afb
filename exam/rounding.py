"""How numbers are printed, and how near an answer must be."""

from fractions import Fraction

TOLERANCE = Fraction("0.005")


def exact_to(decimals: int, number: Fraction) -> bool:
    return 10**decimals % number.denominator == 0


def rounded(number: Fraction | float, decimals: int) -> Fraction:
    """A half goes away from zero, as it does by hand."""
    units = int(abs(Fraction(number)) * 10**decimals + Fraction(1, 2))
    return Fraction(units if number >= 0 else -units, 10**decimals)


def in_print(number: Fraction | float) -> str:
    """Exact if four decimals are enough, and otherwise rounded to three."""
    exact = Fraction(number)
    shown = exact if exact_to(4, exact) else rounded(exact, 3)
    return f"{float(shown):.4f}".rstrip("0").rstrip(".").replace("-", "−")


def apart(right: Fraction | float, *wrong: Fraction | float) -> bool:
    """Whether a marker could tell each wrong answer from the right one, after rounding."""
    return all(abs(Fraction(right) - Fraction(x)) > 3 * TOLERANCE for x in wrong)
