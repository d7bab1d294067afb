"""Put a figure's data in a web page, with the script that draws it. It needs no other file."""

import json
import math
import re
from functools import cache
from pathlib import Path
from typing import Any
from uuid import uuid4

_SCRIPTS = Path(__file__).parent / "scripts"
_IN_A_WHEEL = Path(__file__).parents[1] / "notebooks" / "book" / "live"
BOOK_SCRIPTS = _IN_A_WHEEL if _IN_A_WHEEL.is_dir() else Path(__file__).parents[2] / "book" / "live"
_IMPORT = re.compile(r'^import .* from "(.+/)(.+)";\n', re.MULTILINE)
_NO_SCRIPTS = "This figure needs JavaScript. In Jupyter, run its cell, or trust the notebook."


@cache
def source(*files: str | Path) -> str:
    """These files as one, after those that they import: a page on `file://` can import nothing."""
    texts: dict[Path, str] = {}

    def add(path: Path) -> None:
        text = path.read_text(encoding="utf-8")
        for folder, needed in _IMPORT.findall(text):
            add((path.parent if folder == "./" else _SCRIPTS) / needed)
        texts[path] = _IMPORT.sub("", text)

    for name in files:
        add(_SCRIPTS / name)
    return "".join(texts.values())


def as_data(thing: Any) -> Any:
    """JSON data. A named tuple becomes an object that says its `kind`, and NaN becomes null."""
    if isinstance(thing, float):
        return float(f"{thing:.6g}") if math.isfinite(thing) else None
    if hasattr(thing, "_asdict"):
        return as_data({"kind": type(thing).__name__} | thing._asdict())
    if isinstance(thing, dict):
        return {name: as_data(x) for name, x in thing.items()}
    if isinstance(thing, list | tuple | range):
        return list(map(as_data, thing))
    return as_data(thing.tolist()) if hasattr(thing, "tolist") else thing


def embedded(script: str | Path, data: Any, without_scripts: str = _NO_SCRIPTS) -> str:
    """HTML in which the `show` of `script` draws `data`."""
    name = f"memlab-{uuid4().hex}"
    text = json.dumps(as_data(data), separators=(",", ":")).replace("<", r"\u003c")
    return (
        f"<style>{source('figures.css')}</style>"
        f'<div class="memlab" id="{name}">{without_scripts}</div>'
        f'<script type="module">{source(script)}'
        f'for (const root of document.querySelectorAll("#{name}")) show(root, {text});</script>'
    )
