"""Clocks, and the table that the survey prints."""

import gc
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from unittest import mock

from textward.runs.allocator import release_freed_memory

HEADER = (
    "| Feature | Input | Command, s | Its peak, GB | Python, s | Baseline | Baseline, s | Speed-up |\n"
    + "|---" * 8
    + "|"
)
# A child's peak would include this process's, which it inherits, so the child reports its own.
_REPORTING = """import atexit, pathlib, runpy, sys
atexit.register(lambda: print(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]))
runpy.run_module("textward", run_name="__main__")"""


def seconds(work: Callable[..., Any], *arguments: Any, **settings: Any) -> float:
    gc.collect()  # or this work would pay for clearing up after the last
    release_freed_memory()
    start = time.perf_counter()
    work(*arguments, **settings)
    return time.perf_counter() - start


def command(*arguments: object) -> tuple[float, float]:
    """The seconds and the gigabytes that a new process takes. Linux only."""
    start = time.perf_counter()
    done = subprocess.run([sys.executable, "-c", _REPORTING, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr[-2000:])
    return time.perf_counter() - start, int(done.stdout.split()[-1]) / 1e6


@contextmanager
def clocked(owner: Any, name: str) -> Iterator[list[float]]:
    """The seconds of each call of a function, inside the block."""
    spent, function = [], getattr(owner, name)

    def timed(*arguments: Any, **settings: Any) -> Any:
        start = time.perf_counter()
        try:
            return function(*arguments, **settings)
        finally:
            spent.append(time.perf_counter() - start)

    with mock.patch.object(owner, name, timed):
        yield spent


def row(
    feature: str,
    given: str,
    run: tuple[float, float] | None = None,
    python: float | None = None,
    baseline: str = "",
    theirs: float | None = None,
) -> None:
    def shown(value: float | None) -> str:
        return "" if value is None else f"{value:.3g}"

    ours = python or (run and run[0])
    ratio = f"{theirs / ours:.1f}x" if theirs and ours else ""
    cells = [feature, given, *map(shown, (*(run or (None, None)), python)), baseline, shown(theirs), ratio]
    print(f"| {' | '.join(cells)} |", flush=True)
