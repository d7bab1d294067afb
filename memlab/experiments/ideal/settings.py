"""The settings of the ideal learner."""

from dataclasses import dataclass

from memlab.frame.allowed import Whole, setting
from memlab.frame.sequence_settings import length_setting, symbols_setting
from memlab.frame.settings import Settings


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Ideal(Settings):
    """The exact expected score of a lone learner with perfect memory."""

    kind = "ideal"
    scored_by = "trial"

    symbols: int = symbols_setting(3)
    length: int = length_setting()
    trials: int = setting(32, Whole(1, 1024), "attempts at the sequence")

    @property
    def top_score(self) -> int:
        return self.length
