"""A run's output folder, which no other run may write to."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock, Timeout

from textward.commands.config import RunOptions, plain
from textward.errors import TextwardError
from textward.evaluation.record import read_record
from textward.reports.page import write_report
from textward.reports.terminal import print_summary
from textward.storage import write_json, write_text

_OWNER = ".run"  # holds the key of the run that owns the folder
_LOCK = ".lock"
_OUTPUTS = ("report.html", "results.json", "config.yaml", "metrics.csv", "model.ckpt", "last.ckpt", "attacks")


def run_in_folder(
    name: str,
    key: str,
    options: RunOptions,
    config: Mapping[str, Any],
    sweep: bool,
    work: Callable[[Path], dict[str, Any]],
) -> None:
    """Have `work` make the run's record in its folder, unless it already has, then report it.

    The jobs of a sweep share one `output_dir`, so each gets a folder inside it.
    """
    folder = options.output_dir or Path("runs")
    if sweep or options.output_dir is None:
        folder /= f"{re.sub(r'[^A-Za-z0-9_.]+', '-', name)[:80]}-{key[:8]}"
    _refuse_if_taken(folder, key)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / _LOCK).acquire(blocking=False)
    except Timeout:
        raise TextwardError(f"Another process is writing to {folder}. Wait, or choose another output_dir.") from None
    with held:
        _refuse_if_taken(folder, key)
        write_text(folder / _OWNER, key)
        results = folder / "results.json"
        if results.exists():
            print(f"This run has already finished, in {folder}.")
        else:
            write_text(folder / "config.yaml", yaml.safe_dump(plain(config), sort_keys=False, allow_unicode=True))
            write_json(results, work(folder))
        record = read_record(results)
        write_report(record, folder / "report.html")
    print_summary(record, (folder / output for output in _OUTPUTS if (folder / output).exists()))


def _refuse_if_taken(folder: Path, key: str) -> None:
    if folder.is_file():
        raise TextwardError(f"output_dir={folder} is a file. Name a folder.")
    if (folder / _OWNER).exists():
        if (folder / _OWNER).read_text(encoding="utf-8") != key:
            raise TextwardError(f"{folder} holds a run with other settings or inputs. Choose another output_dir.")
    elif taken := [output for output in _OUTPUTS if (folder / output).exists()]:
        raise TextwardError(f"{folder} already holds {taken[0]}, from something else. Choose another output_dir.")
