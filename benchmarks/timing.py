"""What every benchmark shares."""

import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

# A child starts with its parent's peak memory, so a small process stands between the two.
_MEASURED_RUN = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Row(NamedTuple):
    """One line of the table. ``ours`` and ``baseline`` are seconds."""

    what: str
    ours: float
    against: str = ""
    baseline: float | None = None
    megabytes: float | None = None


class Usage(NamedTuple):
    seconds: float
    megabytes: float


def best_of(repeats: int, work: Callable[[], object]) -> float:
    """The shortest of several wall times."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def run_python(arguments: Sequence[object]) -> Usage:
    """Wall time and peak memory (on Linux) of a fresh interpreter."""
    command = [sys.executable, "-c", _MEASURED_RUN, sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"python {arguments} failed:\n{done.stderr}")
    seconds, kilobytes = map(float, done.stdout.split())
    return Usage(seconds, kilobytes / 1024)


def folder_of(photographs: Sequence[Path], folder: Path) -> Path:
    """A new folder of copies, named 0, 1, 2 and so on."""
    folder.mkdir(parents=True)
    for number, path in enumerate(photographs):
        shutil.copy(path, folder / f"{number}{path.suffix}")
    return folder
