"""What in-context accumulation gives: scores by generation, and the record of a lineage."""

from typing import Any, NamedTuple

import numpy as np

from memlab import registry
from memlab.accumulation.baselines import best_oracle_score, ideal_scores, oracle_score
from memlab.errors import SettingsError
from memlab.experiments.in_context.settings import InContext
from memlab.frame.results import Cost, Numbers, Result, out_of, text_bars
from memlab.frame.settings import require_effect

_LARGEST_FAMILY_IN_A_STUDY = 200


def best_training_oracle_score(settings: InContext) -> float:
    s = _exact(settings)
    up_to_date = 1 - s.outdated_oracles
    if s.fixed_oracles is not None:
        return float(oracle_score(max(s.fixed_oracles) * up_to_date, s.symbols, s.length))
    return best_oracle_score(s.oracle_prob, s.advisers, s.symbols, s.length, up_to_date)


def _exact(settings: InContext) -> InContext:
    if not settings.has_exact_baselines:
        raise SettingsError(
            "task and succession must be memlab's own, and change 0, for a baseline to be exact"
        )
    return settings


class Family(NamedTuple):
    """Who learned from whom, in one lineage. Every member watches all of the elders."""

    scores: Numbers  # [generations, members], in the last trial; NaN for a member never born
    elders: Numbers  # [generations, advisers]: the members who advise the next, most trusted last

    @property
    def places(self) -> Numbers:
        """Where to draw each member: at its generation's number, beside any with its score."""
        ties = self.scores[:, :, None] == self.scores[:, None]
        count, before = ties.sum(axis=-1), np.tril(ties, -1).sum(axis=-1)
        offset = (before - (count - 1) / 2) * 0.6 / np.maximum(count, 7)
        return np.arange(1, len(ties) + 1)[:, None] + offset


class InContextResult(Result):
    """The scores of the generations, and the one trained agent that they all are."""

    settings: InContext

    @property
    def score_by_trial(self) -> Numbers:
        """`[generations, trials]`, averaged over members and sequences."""
        return self.measured["score_by_trial"]

    @property
    def score_by_generation(self) -> Numbers:
        """The score in each generation's last trial, which is played alone."""
        return self.score_by_trial[:, -1]

    @property
    def best_score_by_generation(self) -> Numbers:
        """The same for each generation's best member."""
        return self._measured_now("best_score")

    @property
    def family(self) -> Family:
        """The first of the lineages that were measured."""
        scores = self._measured_now("family_scores")[:, : max(self.settings.sizes)]
        return Family(scores, self._measured_now("family_elders"))

    @property
    def cost(self) -> Cost:
        """The trials of one lineage. Training comes before them, and is not counted."""
        s = self.settings
        return Cost(s.generations * s.trials, sum(s.sizes) * s.trials)

    def measure(self, **changes: Any) -> "InContextResult":
        """Run the generations again with other settings, and the same trained weights.

        `population`, `population_by_generation`, `generations`, `sequences`, `selection`,
        `succession`, `eval_visibility`, `copy_noise` and `change` can all be changed.
        """
        from memlab.frame.in_progress import measure_again

        s = self.settings
        settings = s.resized(**changes).refreshed()
        require_effect([settings.in_use(*changes)])
        then, now = s.training_only().as_dict(), settings.training_only().as_dict()
        for name in (name for name in now if now[name] != then[name]):
            raise SettingsError(
                f"{name} must be {then[name]!r}, as in training; got {now[name]!r}. Use memlab.run"
            )
        return measure_again(self, settings)  # type: ignore[return-value]

    def _measured_now(self, name: str) -> Numbers:
        """A run that an older memlab saved lacks some measurements, but it has its weights."""
        if name not in self.measured:
            self.measured.update(self.measure().measured | self.measured)
        return self.measured[name]

    @property
    def standard_error(self) -> Numbers:
        """Of `score_by_generation`, across sequences. It says nothing of other training seeds."""
        return self.measured["standard_error"]

    @property
    def ideal_score_by_trial(self) -> Numbers:
        """The ideal learner, given the trials of all the generations in one life."""
        s = _exact(self.settings)
        return ideal_scores(s.symbols, s.length, s.generations * s.trials)

    @property
    def best_oracle_score(self) -> float:
        """The expected score of the best of the training oracles, playing alone."""
        return best_training_oracle_score(self.settings)

    def summary(self) -> dict[str, Any]:
        trials = self.settings.trials
        scores = {
            "score_by_generation": self.score_by_generation.tolist(),
            "standard_error": self.standard_error.tolist(),
            "score_by_trial": self.score_by_trial.tolist(),
            **self.cost._asdict(),
            **self._reference_summary(),
        }
        if not self.settings.has_exact_baselines:
            return scores
        return scores | {
            "ideal_score_by_generation": self.ideal_score_by_trial[trials - 1 :: trials].tolist(),
            "best_oracle_score": self.best_oracle_score,
        }

    def lines(self) -> list[str]:
        s = self.settings
        worlds = "sequences" if s.on_the_sequence else "worlds"
        lines = [
            f"Score in the last trial{out_of(s)}, over {s.sequences} {worlds}",
            *text_bars("generation", self.score_by_generation, s.top_score),
            "",
            str(self.cost),
            *self._reference_lines(),
        ]
        if s.has_exact_baselines:
            one_life, as_long = self.ideal_score_by_trial[[s.trials - 1, -1]]
            lines += [
                f"An ideal learner alone scores {one_life:.2f} in one life of {s.trials} trials, "
                f"and {as_long:.2f} in equal time.",
            ]
        return lines

    def lineage(self, seed: int = 0) -> Any:
        """Run the generations in one world, which `seed` chooses, and keep every step."""
        return registry.find(self.settings).part("record").record_lineage(self, seed)

    def for_study(self) -> dict[str, Numbers]:
        kept = {"scores": self.score_by_generation, "score_by_trial": self.score_by_trial}
        if self.settings.elders:
            kept["best_scores"] = self.best_score_by_generation
            if (family := self.family).scores.size <= _LARGEST_FAMILY_IN_A_STUDY:
                kept |= {"family_scores": family.scores, "family_elders": family.elders}
        return kept
