"""What commands that give a result share: `--json` and `--figure`."""

import sys
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from typing import Any

import memlab
from memlab import studies
from memlab.cli import report
from memlab.frame.results import Result
from memlab.frame.storage import as_path, explaining, writable

_FIGURE_TYPES = (".png", ".svg", ".pdf")
path_argument = partial(as_path, "path")


def add_outputs(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument(
        "--figure", type=path_argument, metavar="FILE", help="draw it: .png, .svg or .pdf"
    )


def present(result: Result | studies.Study, arguments: Namespace) -> None:
    print(report.as_json(result) if arguments.json else report.as_text(result), flush=True)
    _save_figure(result, arguments.figure)


def check_figure_path(path: Path | None) -> None:
    if path is not None:
        writable("figure", path, *_FIGURE_TYPES)


def _save_figure(drawn: Any, path: Path | None) -> None:
    if path is None:
        return
    with explaining(f"write the figure {path}"):
        path.parent.mkdir(parents=True, exist_ok=True)
        memlab.plot(drawn).savefig(path)
    print(f"The figure is saved as {path}", file=sys.stderr)
