"""Draw the questions for a seed, and join them into a paper and a scheme."""

import hashlib
from pathlib import Path
from types import ModuleType, SimpleNamespace

from exam import templates
from exam.draws import Draws
from exam.questions import QUESTIONS
from exam.rounding import TOLERANCE
from exam.templates import ExamError, Question

HERE = Path(__file__).parent
SEED_DIGITS = 30
SEED_RULE = f"the seed must be a whole number, 0 or more, of at most {SEED_DIGITS} digits"
TRIES = 10_000

Drawn = tuple[SimpleNamespace, SimpleNamespace]


def _fair_draw(module: ModuleType, draws: Draws) -> Drawn:
    for _ in range(TRIES):
        given = module.draw(draws)
        answers = module.solve(given)
        if module.fair(given, answers):
            return given, answers
    raise ExamError(f"{module.__name__}: none of {TRIES} draws was fair, so widen its ranges")


def drawn(seed: int) -> dict[str, Drawn]:
    """What each question gives the student, and its answers, by the question's name."""
    if type(seed) is not int or not 0 <= seed < 10**SEED_DIGITS:
        raise ExamError(f"{SEED_RULE}, not {seed!r}")
    draws = Draws(seed)
    return {x.__name__.rpartition(".")[2]: _fair_draw(x, draws.branch()) for x in QUESTIONS}


def _questions(seed: int) -> list[Question]:
    return [
        templates.question(HERE / "questions" / f"{name}.md", vars(given), vars(answers))
        for name, (given, answers) in drawn(seed).items()
    ]


def _label(questions: list[Question]) -> str:
    # It is made from the text and not the seed, so it tells no more about the seed than that does.
    text = "".join(x.paper + x.scheme for x in questions)
    return hashlib.sha256(text.encode()).hexdigest()[:6].upper()


def _page(name: str, questions: list[Question], **values: object) -> str:
    values |= {"questions": questions, "label": _label(questions), "tolerance": TOLERANCE}
    return templates.fill((HERE / name).read_text(encoding="utf-8"), values, name) + "\n"


def label(seed: int) -> str:
    """The version that is printed on both the paper and its scheme."""
    return _label(_questions(seed))


def paper(seed: int) -> str:
    """The exam, in MyST Markdown."""
    return _page("paper.md", _questions(seed), sample=seed == 0)


def scheme(seed: int) -> str:
    """Its marking scheme, in MyST Markdown."""
    return _page("scheme.md", _questions(seed), seed=str(seed))
