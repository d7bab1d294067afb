"""`memlab grade`, for a teacher, and `memlab progress`, for a student."""

import io
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from memlab.cli.lab import require_jupyter
from memlab.frame.allowed import Number
from memlab.frame.storage import as_path, writable_csv


def add_grade(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="FOLDER", help="or a .zip file; searched to any depth")
    limit = "CPU time for each statement or exercise (60), and each stage of an assignment (300)"
    parser.add_argument("--timeout", type=Number.read, metavar="SECONDS", help=limit)
    parser.add_argument("--out", metavar="FILE", help="write a .csv that Excel opens, not stdout")
    parser.set_defaults(command=_grade, carry_on=lambda _: " The same command carries on.")


def add_progress(parser: ArgumentParser) -> None:
    where = "with your notebooks (default: work if there is one, or else this folder)"
    parser.add_argument("folder", nargs="?", metavar="FOLDER", help=where)
    parser.set_defaults(command=_progress)


def _grade(arguments: Namespace) -> None:
    given = arguments.timeout
    timeout = None if given is None else Number(1, 86_400).check("timeout", given)
    folder = as_path("folder", arguments.folder)
    out = None if arguments.out is None else writable_csv("out", arguments.out)
    _prepare()
    from memlab.checks.grading import grade

    grade(folder, timeout, out)
    if out:
        print(f"The marks are saved as {out}", file=sys.stderr)


def _progress(arguments: Namespace) -> None:
    _prepare()
    from memlab.checks import progress

    progress(arguments.folder or ("work" if Path("work").is_dir() else "."))


def _prepare() -> None:
    require_jupyter()
    if isinstance(sys.stdout, io.TextIOWrapper):  # names come in every script, whatever the locale
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
