"""The record that `results.json` holds."""

import json
import platform
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from textward import __version__
from textward.data.corpus import Corpus
from textward.errors import TextwardError, first_line

FORMAT_VERSION = 2  # 1 has no `per_class`, `by_words` or `coverage`, and withholds no figure


def new_record(name: str, config: Mapping[str, Any], corpus: Corpus, split: str) -> dict[str, Any]:
    """What produced a run's figures."""
    return {
        "format_version": FORMAT_VERSION,
        "name": name,
        "seed": config["seed"],
        "versions": {
            "textward": __version__,
            "python": platform.python_version(),
            **{package: version(package) for package in ("torch", "lightning", "numpy")},
        },
        "data": {
            "name": config["data"]["name"],
            "source": corpus.source,
            "split": split,
            "labels": corpus.labels,
            "labelled": corpus.labelled,
            "rows": {part: len(rows) for part, rows in corpus.splits.items()},
            "origins": corpus.origins,
            "train_test_overlap": corpus.overlap(),
            "fingerprint": corpus.fingerprint,
        },
        "config": config,
        "warnings": [],
    }


def training_figures(step: int, history: list[dict[str, Any]]) -> dict[str, Any]:
    """The history, and the row of the checkpoint that was kept.

    That row gains `val/tradeoff`, which weighs clean and transfer accuracy equally, to rank a defense's settings.
    """
    kept = dict(next((row for row in history if row["step"] == step), {}))
    if (transfer := kept.get("val/transfer_accuracy")) is not None:
        kept["val/tradeoff"] = (kept["val/accuracy"] + transfer) / 2
    return {"step": step, "kept": kept, "history": history}


def history_by_epoch(record: Mapping[str, Any]) -> list[tuple[float, dict[str, Any]]]:
    """Each row of the training history, with the epochs done by then, as in 1.4."""
    rows = record.get("training", {}).get("history", [])
    steps = max((row["step"] + 1 for row in rows if row["epoch"] == 0), default=1)
    return [(round((row["step"] + 1) / steps, 3), row) for row in rows]


def read_record(path: Path) -> dict[str, Any]:
    try:
        record = json.loads(path.read_bytes())
        newer = record["format_version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError) as error:
        raise TextwardError(f"{path} is damaged, or is not a run's results.json ({first_line(error)}).") from error
    if newer:
        raise TextwardError(f"{path} has a newer format than this textward reads. Upgrade textward.")
    if "data" not in record:
        raise TextwardError(f"{path} is not the results.json of a single run.")
    return record
