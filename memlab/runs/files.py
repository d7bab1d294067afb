"""Atomic files of JSON or of nested arrays. Nothing is ever pickled."""

import hashlib
import io
import json
import os
import re
import tempfile
import time
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from memlab.errors import RunError, SettingsError, in_brief

PARTIAL = ".partial"
_PAUSES = (0.05, 0.1, 0.2, 0.4, 0.8, 1.6)  # seconds between tries at a file that is in use
_CLUTTER = re.compile(r"\._.*|\.DS_Store|\.gitkeep|Thumbs\.db|desktop\.ini|__MACOSX|__pycache__")


def as_path(name: str, value: Any) -> Path:
    """The path that a user gave for the setting `name`. A leading ~ is their home folder."""
    if not isinstance(value, str | os.PathLike) or "\0" in str(value):
        raise SettingsError(f"{name} must be a path, as text or a Path; got {in_brief(value)}")
    return Path(os.path.expanduser(value))  # noqa: PTH111  (Path's own raises for an unknown user)


def digest(data: Any) -> str:
    """A short name for JSON data."""
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:16]


def is_clutter(path: Path) -> bool:
    """Whether a program left it there, as Jupyter leaves its hidden folder of checkpoints."""
    return bool(_CLUTTER.fullmatch(path.name)) or (path.name[0] == "." and path.is_dir())


@contextmanager
def explaining(action: str) -> Iterator[None]:
    """Turn the system's refusal, such as of an unreadable folder, into one line."""
    try:
        yield
    except OSError as error:
        raise RunError(f"cannot {action}: {error.strerror}") from error


def write_atomically(path: Path, content: bytes) -> None:
    """A reader finds the old file or the new one, never part of either."""
    partial = path.with_name(f"{path.name}.{os.getpid()}{PARTIAL}")
    try:
        with explaining(f"write {path}"):
            path.parent.mkdir(parents=True, exist_ok=True)
            with partial.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            _replace(partial, path)
    finally:
        with suppress(OSError):
            partial.unlink()


def _replace(new: Path, old: Path) -> None:
    """Windows refuses while another program, such as a virus scanner, has either file open."""
    for pause in _PAUSES:
        try:
            new.replace(old)
            return
        except PermissionError:
            time.sleep(pause)
    new.replace(old)


def write_json(path: Path, data: Any) -> None:
    write_atomically(path, (json.dumps(data, indent=1, allow_nan=False) + "\n").encode())


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except PermissionError as error:
        raise RunError(f"cannot read {path}: {error.strerror}") from error
    except (OSError, ValueError, RecursionError) as error:
        raise RunError(f"{path} is missing or damaged: {error}") from error


def write_arrays(path: Path, nested: dict[str, Any], compress: bool = False) -> None:
    """Nested keys are joined with slashes."""
    buffer = io.BytesIO()
    # This is np.savez, which cannot be told to refuse pickles before NumPy 2.2.
    method = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, array in flatten(nested):
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                np.save(file, array, allow_pickle=False)
    write_atomically(path, buffer.getvalue())


def read_arrays(path: Path) -> dict[str, Any]:
    nested: dict[str, Any] = {}
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
            for name in arrays:
                *parents, leaf = name.split("/")
                branch = nested
                for parent in parents:
                    branch = branch.setdefault(parent, {})
                branch[leaf] = arrays[name]
    except (OSError, ValueError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise RunError(f"{path} is missing or damaged: {error}") from error
    return nested


def flatten(nested: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in nested.items():
        if isinstance(value, dict):
            yield from flatten(value, f"{prefix}{name}/")
        else:
            yield prefix + name, value


def as_cell(value: Any) -> Any:
    """A spreadsheet would take text that starts with one of these for a formula."""
    if not isinstance(value, str):
        return value
    text = " ".join(value.splitlines())
    return f"'{text}" if text.lstrip().startswith(tuple("=+-@")) else text


def write_csv(path: Path, text: str) -> None:
    """Without the signature, Excel reads the file in the system's own code page."""
    write_atomically(path, text.encode("utf-8-sig", "backslashreplace"))


def writable(name: str, value: Any, *endings: str) -> Path:
    """Find out now, and not after an hour of work. It leaves nothing behind."""
    if (out := as_path(name, value)).suffix.lower() not in endings:
        raise SettingsError(f"{name} must end in {' or '.join(endings)}; got {out}")
    with explaining(f"write {out}"):
        if out.exists():
            out.open("a").close()
        else:
            tempfile.TemporaryFile(dir=next(x for x in out.parents if x.exists())).close()
    return out


def writable_csv(name: str, value: Any) -> Path:
    return writable(name, value, ".csv")
