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

FORMAT_VERSION = 1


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
            "rows": {part: len(rows) for part, rows in corpus.splits.items()},
            "origins": corpus.origins,
            "train_test_overlap": corpus.overlap(),
            "fingerprint": corpus.fingerprint,
        },
        "config": config,
        "warnings": [],
    }


def read_record(path: Path) -> dict[str, Any]:
    try:
        record = json.loads(path.read_bytes())
        newer = record["format_version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError) as error:
        raise TextwardError(f"{path} is damaged ({first_line(error)}). Delete it and run again.") from error
    if newer:
        raise TextwardError(f"{path} has a newer format than this textward reads. Upgrade textward.")
    return record
