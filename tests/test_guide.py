"""The guide's plan adds up, uses each page's own estimate, and sets nothing before it is taught."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
TIME = r"(\d+:\d\d)"
NUMBERS = {"two": 2, "three": 3, "six": 6, "eight": 8}


def read(path: str) -> str:
    return (ROOT / path).read_text("utf-8")


def minutes(times: list[str]) -> int:
    return sum(60 * int(time[:-3]) + int(time[-2:]) for time in times)


def estimate(page: str) -> float:
    """The minutes that a page of the course says it takes. Of a range, the higher end."""
    said = r"[Ww]e estimate (?:\w+ to )?(\w+)( and a half)? (hours|minutes)"
    [(number, half, unit)] = re.findall(said, read(f"book/course/{page}.md"))
    return (int(NUMBERS.get(number, number)) + bool(half) / 2) * (60 if unit == "hours" else 1)


def planned(link: str, work: str) -> int:
    return minutes(re.findall(rf"{link}\)[\w ]* \({TIME}\)", work))


def weeks_of(link: str) -> list[int]:
    return [int(week) for week, work, _ in PLAN if link in work]


PLAN = re.findall(rf"^\| (\d+) \| (.+) \| {TIME} \|$", read("book/teaching.md"), re.MULTILINE)
WORK = "\n".join(work for _, work, _ in PLAN)
CHAPTERS = sorted(path.stem for path in ROOT.glob("book/chapters/*.md"))


def test_each_week_adds_up_to_ten_hours_at_most():
    assert [int(week) for week, _, _ in PLAN] == list(range(1, 16))
    for week, work, total in PLAN:
        unlisted = 180 * work.count("slides/") + 60 * work.count("(chapters/")
        listed = minutes(re.findall(rf"\({TIME}\)", work))
        assert unlisted + listed == minutes([total]) <= 600, f"week {week}"


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_a_chapter_follows_its_lecture_with_its_own_times(chapter):
    rows = re.findall(r"^\| <a.*", read("book/course/lectures.md"), re.MULTILINE)
    [(week, row)] = [(n, row) for n, row in enumerate(rows, 1) if f"chapters/{chapter}" in row]
    assert weeks_of(re.findall(r"slides/[\w-]+\.html", row)[0]) == [week]
    assert weeks_of(f"chapters/{chapter}") == weeks_of(f"exercises/{chapter}") == [week]

    heading = r"## \d+\.\d+ (?!Challenge).*\n#\n.*about (\d+) minutes"
    exercises = re.findall(heading, read(f"solutions/{chapter}.py"))
    assert planned(rf"exercises/{chapter}\.ipynb", WORK) == sum(map(int, exercises))

    [(sheet, time)] = re.findall(rf"{chapter}\.ipynb.*?(problems-\d)\.md\) \({TIME}", WORK)
    text = read(f"book/course/{sheet}.md")
    assert f"## Chapter {int(chapter[:2])}:" in text
    shares = 1 if "minutes for each chapter" in text else text.count("\n## Chapter ")
    assert minutes([time]) == estimate(sheet) / shares


@pytest.mark.parametrize(
    "page", ["primer-probability", "primer-mdps", "assignment-1", "assignment-2", "projects"]
)
def test_longer_work_gets_the_time_that_it_asks_for(page):
    assert planned(rf"course/{page}\.md", WORK) == estimate(page)


@pytest.mark.parametrize("page", ["assignment-1", "assignment-2", "projects"])
def test_nothing_starts_before_its_reading(page):
    pages = "project*.md" if page == "projects" else f"{page}.md"
    text = "".join(path.read_text("utf-8") for path in ROOT.glob(f"book/course/{pages}"))
    taught = max(weeks_of(link)[0] for link in re.findall(r"chapters/[\w-]+\.md", text))
    assert taught <= weeks_of(f"course/{page}.md")[0]


@pytest.mark.parametrize("project", ["addressing", "elders", "lives"])
def test_a_starter_shows_no_result_before_its_sketch(project):
    above, below = read(f"book/course/project-{project}.md").split("book.sketch(")
    assert not re.search(r"print\(|book\.(figure|table)\(", above)
    assert "book.figure(" in below
