"""Intervals across training seeds."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit


class Interval(NamedTuple):
    mean: Any
    half_width: Any  # NaN with one seed, which says nothing about the spread

    @property
    def low(self) -> Any:
        return self.mean - self.half_width

    @property
    def high(self) -> Any:
        return self.mean + self.half_width


def mean_interval(by_seed: ArrayLike) -> Interval:
    """The mean over the first axis, and Student's 95% interval for it: mean ± t s / √n."""
    values = np.asarray(by_seed, float)
    seeds, mean = len(values), values.mean(axis=0)
    if seeds == 1:
        return Interval(mean, mean * np.nan)
    return Interval(mean, stdtrit(seeds - 1, 0.975) * values.std(axis=0, ddof=1) / np.sqrt(seeds))


def in_words(by_seed: ArrayLike) -> str:
    seeds, (mean, half_width) = np.size(by_seed), mean_interval(by_seed)
    decimals = 1 if abs(mean) >= 10 else 2
    if seeds == 1:
        return f"{mean:.{decimals}f} (one seed)"
    return f"{mean:.{decimals}f} ± {half_width:.{decimals}f} (95% interval, {seeds} seeds)"
