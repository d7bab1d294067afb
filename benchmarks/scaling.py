"""Time and peak memory at ten times the steps, the length and the population."""

import json
import re
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import jax

from benchmarks.timing import in_new_process, timed
from memlab import InContext
from memlab.runs.in_progress import RunInProgress

CHANGES: list[dict[str, int]] = [{}, {"steps": 5_000_000}, {"length": 240}, {"population": 30}]


def _measure(settings: InContext) -> dict[str, Any]:
    jax.config.update("jax_enable_compilation_cache", False)
    running, seconds = RunInProgress([settings]), Counter[str]()
    while not running.finished:
        seconds.update({running.activity: timed(running.advance)[0]})
    # Linux only. getrusage would report the parent's peak, when that is the higher.
    [kilobytes] = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return {**seconds, "megabytes": int(kilobytes) / 1024}


def main() -> None:
    for change in CHANGES:
        found = in_new_process(sys.executable, __name__, json.dumps(change))
        megabytes = found.pop("megabytes")
        times = ", ".join(f"{activity} {seconds:.1f} s" for activity, seconds in found.items())
        print(f"{change or 'defaults'!s:<20} {times}, peak {megabytes:.0f} MB")


if __name__ == "__main__":
    print(json.dumps(_measure(InContext(**json.loads(sys.argv[1])))))
