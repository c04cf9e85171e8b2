"""Reads a data set's splits from the package, from the TEXTWARD_DATA folder, or from the Hugging Face Hub."""

import json
import lzma
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from textward.data.split import Split, as_labels
from textward.errors import TextwardError, first_line
from textward.storage import digest

SPLITS = ("train", "validation", "test")
EMBEDDED = Path(__file__).parent / "embedded"

Source = Literal["auto", "embedded", "local", "hub"]


@dataclass(frozen=True)
class Corpus:
    splits: dict[str, Split]
    labels: tuple[str, ...]
    source: str  # which copy this is

    @cached_property
    def fingerprint(self) -> str:
        return digest([self.labels, {name: split.fingerprint() for name, split in self.splits.items()}])


def read_corpus(name: str, labels: Sequence[str], hub_id: str | None, source: Source = "auto") -> Corpus:
    """`auto` takes the TEXTWARD_DATA folder if it is set, and otherwise the Hub. Embedded data needs neither."""
    root = os.environ.get("TEXTWARD_DATA")
    folder, embedded = Path(root or "").expanduser() / name, EMBEDDED / f"{name}.json.xz"
    if source == "auto" and embedded.exists() and not (root and folder.exists()):
        source = "embedded"
    elif source == "auto":
        source = "local" if root else "hub"
    if source == "embedded":
        if not embedded.exists():
            raise TextwardError(f"The package does not embed {name}. Use data.source=auto.")
        tables, origin = json.loads(lzma.decompress(embedded.read_bytes())), "embedded"
    elif source == "local":
        tables, origin = _read_folder(folder), f"TEXTWARD_DATA/{name}"
    else:
        tables, origin = _read_hub(name, hub_id), f"Hugging Face Hub, {hub_id}"
    splits = {split: _as_split(table, labels, f"the {split} split of {name}") for split, table in tables.items()}
    return Corpus(splits, tuple(labels), origin)


def _read_folder(folder: Path) -> dict[str, Any]:
    import pyarrow
    from pyarrow import parquet

    tables = {}
    for split in SPLITS:
        path = folder / f"{split}.parquet"
        if path.is_file():
            try:
                with parquet.ParquetFile(path) as file:
                    tables[split] = file.read().to_pydict()
            except (pyarrow.ArrowException, OSError) as error:
                raise TextwardError(f"{path} is damaged ({first_line(error)}). Copy it again.") from error
        elif split != "validation":
            raise TextwardError(
                f"There is no {path}. Point TEXTWARD_DATA at a folder that holds {folder.name}/{split}.parquet, "
                "or unset it to use the Hugging Face Hub."
            )
    return tables


def _read_hub(name: str, hub_id: str | None) -> dict[str, Any]:
    import datasets

    if not hub_id:
        raise TextwardError(f"The data set {name} has no Hub id. Set data.hub_id, or TEXTWARD_DATA.")
    try:
        loaded = datasets.load_dataset(hub_id)
    except Exception as error:  # each version of the Hub's client has its own kinds of network error
        raise TextwardError(
            f"Could not load {hub_id} from the Hugging Face Hub ({first_line(error)}). Check the connection and "
            f"the id, or point TEXTWARD_DATA at a folder that holds {name}/train.parquet and test.parquet."
        ) from error
    return {split: loaded[split].to_dict() for split in SPLITS if split in loaded}


def _as_split(table: Mapping[str, list[Any]], labels: Sequence[str], where: str) -> Split:
    for column in ("text", "label"):
        if column not in table:
            raise TextwardError(f"There is no column '{column}' in {where}, only: {', '.join(table)}. Rename one.")
    if not table["text"]:
        raise TextwardError(f"There are no rows in {where}.")
    for row, text in enumerate(table["text"], 1):
        if not isinstance(text, str):
            raise TextwardError(f"Row {row} of {where} has {text!r:.40} for its text. Fill it in or remove the row.")
    return Split(table["text"], as_labels(table["label"], labels, f"Row {{}} of {where}", first=1))
