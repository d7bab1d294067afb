"""The labs' speed and memory, beside those of the last release. It needs git's history."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.timing import spread

RELEASE = "6df8dab"
HERE = Path(__file__).parent


def _measure(library: str | Path) -> dict[str, list[float]]:
    with TemporaryDirectory() as cache:  # an empty one, since compiling is what takes the memory
        variables = os.environ | {"PYTHONPATH": str(library), "JAX_COMPILATION_CACHE_DIR": cache}
        command = [sys.executable, str(HERE / "labs_in_use.py")]
        return json.loads(subprocess.check_output(command, env=variables))


def main() -> None:
    with TemporaryDirectory() as folder:
        archive = Path(folder, "release.zip")
        subprocess.check_call(["git", "archive", "-o", archive, RELEASE, "memlab"], cwd=HERE.parent)
        shutil.unpack_archive(archive, folder)
        then, now = _measure(folder), _measure(HERE.parent)
    print(f"| | {RELEASE} | Now | Ratio |")
    for row in now:
        ratio = median(then[row]) / median(now[row])
        print(f"| {row} | {spread(then[row])} | {spread(now[row])} | {ratio:.1f} |")
