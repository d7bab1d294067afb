"""Find the saved file that a student is working in. A kernel is not always told which it is."""

import json
import os
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from memlab.checks.hand_ins import why_not_graded
from memlab.checks.notebooks import code_cells
from memlab.checks.statements import Statement, names_used, statements_of
from memlab.errors import RunError

SECONDS_TO_SAVE = 60


@contextmanager
def file_with(
    functions: Mapping[str, Any], caller: Mapping[str, Any]
) -> Iterator[tuple[Path | None, str]]:
    """The file that defines them under these names, if any, and what to call it.

    `caller` holds the global names of the script or notebook that asks.
    """
    homes = [caller, *(vars(x) for x in _modules_of(functions))]
    homes = [x for x in homes if all(x.get(name) is f for name, f in functions.items())]
    for home in homes:
        shell = home["get_ipython"]() if "get_ipython" in home else None
        run = statements_of(shell.history_manager.input_hist_raw if shell else [])
        if _defines(run, functions) and "google.colab" in sys.modules:
            with _fetched_from_colab() as file:
                yield file, "this notebook"
            return
        if _defines(run, functions):
            found = _saved_notebook(functions, home, run)
        else:
            script = Path(home.get("__file__") or "")
            found = script if _defines(_statements(script), functions) else None
        if found:
            yield found, found.name
            return
    yield None, ""


def _modules_of(functions: Mapping[str, Any]) -> list[Any]:
    names = [getattr(f, "__module__", None) for f in functions.values()]
    return [sys.modules[name] for name in names if name in sys.modules]


def _statements(file: Path) -> list[Statement]:
    return statements_of(code_cells(file)) if file.is_file() and not why_not_graded(file) else []


def _defines(statements: list[Statement], functions: Mapping[str, Any]) -> bool:
    return any(x.binds & functions.keys() for x in statements if not x.borrows)


def _saved_notebook(
    functions: Mapping[str, Any], home: Mapping[str, Any], run: list[Statement]
) -> Path | None:
    """Once it holds the definitions that were last run, or has been saved again."""
    last = {name: x for x in run for name in x.binds}
    used = names_used(functions, list(last.values())) & last.keys()
    # This is VS Code's name for it, or Jupyter's, which is stale if the notebook has been renamed.
    told = Path(home.get("__vsc_ipynb_file__") or os.environ.get("JPY_SESSION_NAME", ""))
    files = [x for x in (told, Path(told.name)) if x.suffix == ".ipynb" and x.is_file()][:1]
    if not any(_defines(_statements(x), functions) for x in files):
        files += [x for x in Path().glob("*.ipynb") if _defines(_statements(x), functions)]
    if not files:
        return None

    def unsaved(file: Path) -> list[str]:
        saved = {x.text for x in _statements(file)}
        return sorted(name for name in used if last[name].text not in saved)

    file = max(files, key=lambda x: (-len(unsaved(x)), x.stat().st_mtime))
    if not (changed := unsaved(file)):
        return file
    print(
        f"Press Ctrl+S (or ⌘S) now. Not saved as you last ran it: {', '.join(changed)}.", flush=True
    )
    asked = {x: x.stat().st_mtime for x in files}
    for _ in range(SECONDS_TO_SAVE):
        time.sleep(1)
        for file in files:
            if file.is_file() and file.stat().st_mtime != asked[file] and _statements(file):
                return file
    raise RunError("only saved work is marked. Save the notebook, and run this cell again")


@contextmanager
def _fetched_from_colab() -> Iterator[Path]:
    """There the notebook is in the browser, and not on the kernel's disk."""
    from google.colab import _message

    notebook = _message.blocking_request("get_ipynb", timeout_sec=SECONDS_TO_SAVE)["ipynb"]
    with NamedTemporaryFile("w", suffix=".ipynb", dir=".") as file:  # beside its helpers
        json.dump(notebook, file)
        file.flush()
        yield Path(file.name)
