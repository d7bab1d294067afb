"""The map study behind two sliders. The book's opening page and chapter 8 both show it."""

from memlab import InContext, studies
from memlab.accumulation.baselines import ideal_scores
from memlab.book.in_page import Series, explorer
from memlab.experiments.in_context.studies import ORACLE_PROBS, VISIBILITIES
from memlab.intervals import in_words, mean_interval


def map_explorer() -> None:
    study, default = studies.load("map"), InContext()
    one_life = ideal_scores(default.symbols, default.length, default.trials)[-1]

    def frame(visibility: float, oracle_prob: float) -> tuple[list[Series], str]:
        scores = study[InContext(visibility=visibility, oracle_prob=oracle_prob)].scores
        series = [
            Series("Generations", mean_interval(scores), "dots"),
            Series(
                "The best that one life of four trials can do alone",
                [one_life] * len(scores.T),
                "dashes",
            ),
        ]
        return series, f"Stored result. The last generation scores {in_words(scores[:, -1])}."

    explorer(
        {
            "Visibility": (VISIBILITIES, default.visibility),
            "Oracle probability": (ORACLE_PROBS, default.oracle_prob),
        },
        frame,
        x=range(1, default.generations + 1),
        axes=("Generation", "Score (correct symbols)"),
        caption="Generations climb when their training teachers were visible and useful, but "
        "copying them was not enough. These are stored runs, not live ones: each curve is a mean "
        "over 10 training seeds, with its 95% interval.",
    )
