"""Make each page's download button save a student's notebook, with a name of its own.

In a book opened from a folder, a browser ignores a link's wish to be saved, and forbids `fetch`.
It does load scripts, so each notebook is also written as one, which `_static/download.js` loads.
"""

import json
from pathlib import Path
from typing import Any

import nbformat

from memlab.cli.notebooks import keep_what_is_shown

# Exercises keep their names, by which later notebooks find them.
_ENDINGS = {"chapters": "-chapter", "solutions": "-solutions"}


def _offered(source: Path) -> str | None:
    """The notebook's text, unless it leaves a student nothing to run but its set-up cell."""
    if source.suffix != ".ipynb":
        return None
    keep_what_is_shown(notebook := nbformat.read(source, 4))
    has_code = any(cell.cell_type == "code" for cell in notebook.cells[1:])
    return nbformat.writes(notebook) if has_code else None


def _write_downloads(app: Any, failure: Exception | None) -> None:
    for path in [x for x in Path(app.outdir).glob("_sources/**/*.*") if x.suffix != ".js"]:
        if text := _offered(path):
            name = f"{path.stem}{_ENDINGS.get(path.parent.name, '')}.ipynb"
            script = f"saveNotebook(...{json.dumps([name, text])});"
            path.write_text(text, encoding="utf-8")
            path.with_suffix(".ipynb.js").write_text(script, encoding="utf-8")
        else:
            path.unlink()


def _drop_button(app: Any, page: str, template: str, context: dict, tree: Any) -> None:
    if tree is None or _offered(Path(app.env.doc2path(page))):
        return
    for group in context.get("header_buttons", ()):
        if buttons := group.get("buttons"):
            group["buttons"] = [x for x in buttons if x.get("label") != "download-source-button"]


def setup(app: Any) -> dict[str, bool]:
    app.connect("build-finished", _write_downloads)
    app.connect("html-page-context", _drop_button, priority=900)
    return {"parallel_read_safe": True}
