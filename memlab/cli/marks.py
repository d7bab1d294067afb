"""`memlab grade`, for a teacher, and `memlab progress`, for a student."""

import io
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from memlab.cli.lab import require_jupyter
from memlab.frame.allowed import Number
from memlab.frame.storage import as_path, writable_csv, write_csv


def add_grade(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="FOLDER", help="or a .zip file; searched to any depth")
    limit = "the time limit for each notebook, or each stage of an assignment (default 120)"
    parser.add_argument("--timeout", type=Number.read, default=120, metavar="SECONDS", help=limit)
    parser.add_argument("--out", metavar="FILE", help="write a .csv that Excel opens, not stdout")
    parser.set_defaults(command=_grade)


def add_progress(parser: ArgumentParser) -> None:
    where = "with your notebooks (default: work if there is one, or else this folder)"
    parser.add_argument("folder", nargs="?", metavar="FOLDER", help=where)
    parser.set_defaults(command=_progress)


def _grade(arguments: Namespace) -> None:
    seconds = Number(1, 86_400).check("timeout", arguments.timeout)
    folder = as_path("folder", arguments.folder)
    out = None if arguments.out is None else writable_csv("out", arguments.out)
    _prepare()
    from memlab.checks.grading import grade

    if out is None:
        grade(folder, seconds, sys.stdout)
        return
    table = io.StringIO()
    try:
        grade(folder, seconds, table, leave_out=out)
        write_csv(out, table.getvalue())
    except BaseException:
        print(table.getvalue(), end="")  # the marks so far
        raise
    print(f"The marks are saved as {out}", file=sys.stderr)


def _progress(arguments: Namespace) -> None:
    _prepare()
    from memlab.checks import progress

    progress(arguments.folder or ("work" if Path("work").is_dir() else "."))


def _prepare() -> None:
    require_jupyter()
    if isinstance(sys.stdout, io.TextIOWrapper):  # names come in every script, whatever the locale
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
