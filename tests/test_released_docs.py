"""What the last release's docs showed still works, or the changelog has its upgrade step."""

import re
import subprocess
import sys
from pathlib import Path
from pkgutil import resolve_name

import pytest

ROOT = Path(__file__).parents[1]
CHANGELOG = (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
RENAMED = {
    old: new
    for olds, new in re.findall(
        r"^\| (`memlab\..*`) \| `(memlab[\w.]*)` \|$", CHANGELOG, re.MULTILINE
    )
    for old in re.findall(r"`([\w.]+)`", olds)
}


def exists(name):
    try:
        resolve_name(name)
    except (ImportError, AttributeError):
        return False
    return True


def upgraded(name):
    old = max((x for x in RENAMED if f"{name}.".startswith(f"{x}.")), key=len, default=None)
    return RENAMED[old] + name.removeprefix(old) if old else name


def test_every_name_on_its_api_page_or_in_its_exercises_is_there_or_has_a_new_one():
    names = (ROOT / "tests/saved/released-names.txt").read_text().split()
    assert len(names) > 150
    assert [name for name in names if not exists(upgraded(name))] == []


def test_a_renamed_name_leaves_no_forwarder():
    assert [old for old, new in RENAMED.items() if exists(old) or not exists(new)] == []


@pytest.mark.slow
def test_its_examples_run_as_they_were_written(tmp_path):
    examples = ROOT / "tests/saved/released-examples.txt"
    subprocess.run([sys.executable, examples], cwd=tmp_path, check=True)
    assert (tmp_path / "generations.png").stat().st_size > 10_000
