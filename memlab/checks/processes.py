"""A process that runs somebody else's code: what it and its children use, and how they all end."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import psutil

GLANCE = 0.25  # seconds between looks at it


class Watched:
    """Use it in a `with`, which leaves nothing of it running."""

    def __init__(self, command: list[str], **options: Any) -> None:
        nowhere: Any = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        self._process = subprocess.Popen(command, start_new_session=True, **nowhere, **options)
        self._family = {psutil.Process(self._process.pid): 0.0}  # and each one's CPU seconds
        self.computed = self.waited = 0.0  # seconds of CPU time, and of using none
        self.memory = 0  # bytes

    def __enter__(self) -> "Watched":
        return self

    def __exit__(self, *_: Any) -> None:
        end_family(self._process.pid, self._family)
        self._process.wait()

    def glance(self) -> int | None:
        """Wait a moment, and count what it used. Return its exit code, if it has ended."""
        with suppress(subprocess.TimeoutExpired):
            return self._process.wait(GLANCE)
        self.memory, before = 0, self.computed
        first, *_ = self._family
        with suppress(psutil.Error):
            for one in (first, *first.children(recursive=True)):
                self._family[one] = sum(one.cpu_times()[:2])
                self.memory += one.memory_info().rss
        self.computed = sum(self._family.values())
        # Not the clock's time, which a busy machine stretches and a sleeping laptop skips.
        self.waited += GLANCE * (self.computed == before)
        return None


def end_family(group: int, members: Iterable[psutil.Process]) -> None:
    """Members may have left the process group, and Windows has none."""
    for one in members:
        with suppress(psutil.Error):
            one.kill()
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, signal.SIGKILL)
