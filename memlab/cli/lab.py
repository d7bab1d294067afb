"""The commands for notebooks: `memlab lab`, `memlab progress` and `memlab grade`."""

import io
import os
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from importlib.util import find_spec
from pathlib import Path

from memlab.errors import MemlabError
from memlab.runs.files import as_path, writable_csv, write_atomically
from memlab.settings.allowed import Number

_NOTEBOOKS = Path(__file__).parents[1] / "notebooks"
_CHECKOUT = Path(__file__).parents[2]


def require_jupyter() -> None:
    if not all(map(find_spec, ("jupyterlab", "anywidget", "jupytext"))):
        raise MemlabError('this needs the lab extra. In memlab\'s folder: pip install ".[lab]"')


def notebooks() -> dict[str, bytes]:
    """Every notebook, by its path in the student's folder."""
    from memlab.cli.notebooks import for_students  # `--help` should not wait for jupytext

    # A wheel carries the exercises and the book's pages beside the labs.
    in_wheel = (_NOTEBOOKS / "book").is_dir()
    book = (_NOTEBOOKS if in_wheel else _CHECKOUT) / "book"
    exercises = _NOTEBOOKS if in_wheel else _CHECKOUT / "exercises"
    ready = (_NOTEBOOKS / "labs.ipynb", *exercises.glob("*.ipynb"))
    copied = {path.name: path.read_bytes() for path in ready}
    return copied | for_students(book, exercises=copied)


def copy_notebooks(folder: Path) -> None:
    """A notebook that is already there is the student's work, and is left alone."""
    for name, content in notebooks().items():
        if not (folder / name).exists():
            write_atomically(folder / name, content)


def launch(folder: Path, jupyter_options: list[str]) -> None:
    require_jupyter()
    copy_notebooks(folder)
    command = [sys.executable, "-m", "jupyterlab", str(folder / "labs.ipynb"), *jupyter_options]
    if os.name == "posix":  # JupyterLab takes this process over, and with it Ctrl-C
        os.execv(sys.executable, command)
    raise SystemExit(subprocess.call(command))


def add_lab(parser: ArgumentParser) -> None:
    parser.add_argument("--folder", default="work", help="for your own copies (work)")
    parser.add_argument("jupyter", nargs="*", metavar="OPTION", help="for JupyterLab, after a --")
    parser.set_defaults(command=lambda x: launch(as_path("folder", x.folder), x.jupyter))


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
