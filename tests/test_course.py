"""What the sources of the problem sheets and the slides must hold. `tests/book` has them built."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SHEETS = "\n".join(x.read_text("utf-8") for x in sorted(ROOT.glob("book/course/problems-*.md")))
PROBLEMS = re.split(r"^### ", SHEETS, flags=re.MULTILINE)[1:]
DECKS = sorted(ROOT.glob("slides/*.md"))


@pytest.mark.parametrize("chapter", range(1, 17))
def test_a_chapter_has_three_to_five_problems_of_all_three_kinds(chapter):
    kinds = re.findall(rf"^### {chapter}[A-E] ([\w ]+):", SHEETS, re.MULTILINE)
    assert 3 <= len(kinds) <= 5
    assert set(kinds) == {"Derive", "Compute", "Find the flaw"}


@pytest.mark.parametrize("problem", PROBLEMS, ids=lambda text: text.split()[0])
def test_every_numerical_answer_is_claimed_by_the_code_below_it(problem):
    solution, code = problem.split("<summary>Solution</summary>")[1].split("</details>")
    answers = re.findall(r"\*\*(.+?)\*\*", solution.replace("−", "-"))
    claimed = " ".join(re.findall(r'"([-\d. ]+)"', code)).split()
    assert answers or " Compute:" not in problem.splitlines()[0]
    assert set(answers) <= set(claimed)
    assert "claim(" in code or not answers


def test_the_lectures_page_offers_twelve_decks():
    page = (ROOT / "book/course/lectures.md").read_text("utf-8")
    assert re.findall(r'slides/([\w-]+)\.html"', page) == [deck.stem for deck in DECKS]
    assert len(DECKS) == 12


@pytest.mark.parametrize("deck", DECKS, ids=lambda path: path.stem)
def test_a_deck_has_notes_and_predictions_and_no_result_of_its_own(deck):
    text = deck.read_text("utf-8")
    slides = re.split(r"^## ", text, flags=re.MULTILINE)
    assert all(slide.count(":::{notes}") == 1 for slide in slides)
    assert sum(slide.startswith("Predict: ") for slide in slides) >= 3
    own_words = re.sub(r"\$\$.*?\$\$|\$.*?\$|```.*?```|`.*?`|\{book\}[^\n]*", "", text, flags=re.S)
    own_words = re.sub(r"[Ee]xercises? [\d.,]+(?:(?: and| to)? [\d.,]+)*", "", own_words)
    assert re.findall(r"\d+\.\d+", own_words) == []


def words_in(text):
    """What is read as prose: a prediction's words, but no other code, equation or address."""
    asked = re.findall(r"^book\.(?:predict|sketch)\(\n(.*?)^\)", text, re.MULTILINE | re.DOTALL)
    text = re.sub(r"\A---.*?---|^```.*?^```$|\$\$.*?\$\$", "", text, flags=re.M | re.S)
    text = re.sub(r"\]\([^)]*\)|<[^>\n]+>", " ", text)
    text = " ".join([text, *re.findall(r'"(.*?)"', "".join(asked))])
    return sum(bool(re.search(r"\w", word)) for word in text.split())


@pytest.mark.parametrize("chapter", sorted(ROOT.glob("book/chapters/*.md")), ids=lambda x: x.stem)
def test_a_chapter_has_about_two_thousand_words_and_two_optional_sections_at_most(chapter):
    sections = re.split(r"^## ", chapter.read_text("utf-8"), flags=re.MULTILINE)
    main = [section for section in sections if not section.startswith("Going further")]
    assert 1200 < words_in("".join(main)) < 2150
    assert len(sections) - len(main) <= 2
