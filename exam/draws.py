"""Random choices that are the same for a seed on any machine, and in any version of Python."""

import random
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import TypeVar

Item = TypeVar("Item")


class Draws:
    """Python promises to keep the stream of `random()`, but not that of `choice` or `shuffle`."""

    def __init__(self, seed: int) -> None:
        self._uniform = random.Random(seed).random

    def whole(self, low: int, high: int) -> int:
        """Both ends are included."""
        return low + int(self._uniform() * (high - low + 1))

    def one(self, items: Sequence[Item]) -> Item:
        return items[self.whole(0, len(items) - 1)]

    def some(self, items: Iterable[Item], count: int) -> list[Item]:
        """In a random order, with no repeats."""
        left = list(items)
        return [left.pop(self.whole(0, len(left) - 1)) for _ in range(count)]

    def number(self, choices: str) -> Fraction:
        """One of, say, "0.1 0.25 0.5". Fractions keep every later sum exact."""
        return Fraction(self.one(choices.split()))

    def numbers(self, choices: str, count: int) -> list[Fraction]:
        return [Fraction(x) for x in self.some(choices.split(), count)]

    def branch(self) -> "Draws":
        """A stream of its own, so that a change to one question leaves the others' numbers."""
        return Draws(int(self._uniform() * 2**53))
