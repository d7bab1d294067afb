"""Build the decks into the built book. They take their figures from its chapters, as last run."""

import sys
from pathlib import Path

from sphinx.cmd.build import main

ROOT = Path(__file__).parents[1]


def build_slides(
    source: Path = ROOT / "slides", out: Path = ROOT / "book/_build/html/slides"
) -> int:
    """Sphinx's exit code."""
    options = ["--builder", "revealjs", "--fresh-env", "--fail-on-warning", "--keep-going"]
    folders = ["--conf-dir", ROOT / "slides", "--doctree-dir", out / ".doctrees", source, out]
    return main([*options, "--quiet", *map(str, folders)])


if __name__ == "__main__":
    sys.exit(build_slides())
