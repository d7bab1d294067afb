"""Turn a question's template into its text for the paper, and its text for the scheme."""

import re
from collections.abc import Iterable
from fractions import Fraction
from functools import cache
from pathlib import Path
from string import ascii_lowercase
from typing import Any, NamedTuple

import jinja2

from exam.rounding import in_print

MARKER = re.compile(r"^<!-- (text|scheme|part)(?:: (\d+) marks?)? -->$", re.MULTILINE)
STEP = re.compile(r"\[(\d+) (?:method|answer|reason)\]")


class ExamError(ValueError):
    """A mistake that a teacher can put right. The message says how."""


class Question(NamedTuple):
    title: str
    marks: int
    paper: str
    scheme: str


def _shown(value: Any) -> str:
    return in_print(value) if isinstance(value, Fraction | float | int) else str(value)


def _listed(values: Iterable[Any]) -> str:
    *most, last = map(_shown, values)
    return f"{', '.join(most)} and {last}" if most else last


JINJA = jinja2.Environment(
    undefined=jinja2.StrictUndefined, finalize=_shown, trim_blocks=True, lstrip_blocks=True
)
JINJA.filters |= {
    "answer": lambda x: f"**{_shown(x)}**",
    "bracket": lambda x: f"({_shown(x)})" if x < 0 else _shown(x),
    "listed": _listed,
}
_compiled = cache(JINJA.from_string)


def fill(source: str, values: dict[str, Any], where: str) -> str:
    try:
        return _compiled(source).render(values).strip()
    except jinja2.TemplateError as error:
        raise ExamError(f"{where}: {error}") from error


def question(template: Path, given: dict[str, Any], answers: dict[str, Any]) -> Question:
    """Only the scheme's sections are handed the answers, so the paper cannot print one."""
    heading, *pieces = MARKER.split(template.read_text(encoding="utf-8"))
    paper, schemes = [], []
    parts: list[tuple[str, int]] = []
    for kind, marks, source in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        if kind == "scheme":
            schemes.append(fill(source, given | answers, template.name))
            continue
        text = fill(source, given, f"{template.name}, in the paper's text")
        if kind == "part":
            letter, worth = ascii_lowercase[len(parts)], int(marks or 0)
            parts.append((f"**({letter}) [{worth} mark{'s' * (worth != 1)}]**", worth))
            text = f"{parts[-1][0]} {text}"
        paper.append(text)

    asked = [worth for _, worth in parts]
    awarded = [sum(map(int, STEP.findall(text))) for text in schemes]
    if asked != awarded or not asked:
        raise ExamError(
            f"{template.name}: the parts have marks {asked}, but their schemes give {awarded}"
        )
    steps = (STEP.sub(lambda x: "*" + x[0].replace(" ", "\xa0") + "*", text) for text in schemes)
    scheme = (f"{name}\n\n{text}" for (name, _), text in zip(parts, steps, strict=True))
    return Question(heading.strip("# \n"), sum(asked), "\n\n".join(paper), "\n\n".join(scheme))
