"""A whole command with an empty cache and with a warm one, against its imports alone."""

import os
import subprocess
import sys
import time
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.timing import spread

ROUNDS = 5


def command_seconds(cache: str, *arguments: str) -> float:
    variables = os.environ | {"XDG_CACHE_HOME": cache, "MPLCONFIGDIR": cache}
    began = time.perf_counter()
    subprocess.run([sys.executable, *arguments], env=variables, check=True, capture_output=True)
    return time.perf_counter() - began


def main() -> None:
    with TemporaryDirectory() as cache:
        demo = "-m", "memlab", "demo", "--figure", f"{cache}/demo.png"
        cold = command_seconds(cache, *demo)
        imports, runs = [], []
        for _ in range(ROUNDS):
            imports.append(command_seconds(cache, "-c", "import memlab.runs.building"))
            runs.append(command_seconds(cache, *demo))
    print(f"memlab demo, empty cache: {cold:.1f} s")
    print(f"memlab demo, warm cache: {spread(runs)} s")
    print(f"imports alone: {spread(imports)} s; the run is {median(runs) / median(imports):.1f}x")
