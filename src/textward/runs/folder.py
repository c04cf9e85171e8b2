"""A run's output folder, which no other run may write to."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from filelock import FileLock, Timeout

from textward import ranks
from textward.errors import TextwardError
from textward.storage import remove_scratch, write_text

_OWNER = ".run"  # holds the key of the run that owns the folder
_LOCK = ".lock"
OUTPUTS = (
    *("report.html", "results.json", "config.yaml", "metrics.csv", "model.ckpt", "last.ckpt"),
    *("attacks", "tables", "figures"),
)


def folder_for(name: str, key: str, output_dir: Path | None, several: bool) -> Path:
    """Where `several` jobs share one `output_dir`, each gets a folder inside it."""
    if output_dir is not None and not several:
        return output_dir
    return (output_dir or Path("runs")) / f"{re.sub(r'[^A-Za-z0-9_.]+', '-', name)[:80]}-{key[:8]}"


@contextmanager
def locked(folder: Path, wait: bool, option: str = "output_dir") -> Iterator[None]:
    """Hold `folder` against other runs. `option` is the one that chose it."""
    with _held(folder, wait, option) if ranks.is_first() else nullcontext():
        ranks.wait()
        yield
        ranks.wait()


@contextmanager
def _held(folder: Path, wait: bool, option: str) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / _LOCK)
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        if not wait:
            raise TextwardError(f"Another process is writing to {folder}. Wait, or choose another {option}.") from None
        print(f"Waiting for another run to finish {folder}", file=sys.stderr)
        held = lock.acquire()
    with held:
        remove_scratch(folder)
        yield


@contextmanager
def claimed(folder: Path, key: str, wait: bool = False) -> Iterator[None]:
    """Hold `folder` for the run that has this key, unless it belongs to another."""
    _refuse_if_taken(folder, key)
    with locked(folder, wait):
        _refuse_if_taken(folder, key)
        ranks.on_first(write_text, folder / _OWNER, key)
        yield


def outputs(folder: Path) -> list[Path]:
    return [folder / output for output in OUTPUTS if (folder / output).exists()]


def _refuse_if_taken(folder: Path, key: str) -> None:
    if folder.is_file():
        raise TextwardError(f"output_dir={folder} is a file. Name a folder.")
    if (folder / _OWNER).exists():
        if (folder / _OWNER).read_text(encoding="utf-8") != key:
            raise TextwardError(f"{folder} holds a run with other settings or inputs. Choose another output_dir.")
    elif taken := outputs(folder):
        raise TextwardError(f"{folder} already holds {taken[0].name}, from something else. Choose another output_dir.")
