"""Reads a data set from users' files, the package, the TEXTWARD_DATA folder or the Hugging Face Hub."""

import json
import lzma
import os
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from importlib.resources import files
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import numpy as np
import yaml
from pydantic import FiniteFloat

from textward.data.columns import Columns, read_texts, tidy
from textward.data.corpus import Corpus
from textward.data.labelled_rows import LabelledRows
from textward.data.labels import class_numbers, cut_off, infer_classes, same_names
from textward.data.readers import read_parquet
from textward.data.split import Split, held_out, training_order
from textward.data.table import RawTable
from textward.errors import TextwardError, first_line, unknown
from textward.settings import Count, Natural, PositiveShare
from textward.storage import Json

SPLITS = ("train", "validation", "test")
EMBEDDED = Path(__file__).parent / "embedded"
CARVED = "held out from train"
# The settings that decide which rows are held out.
SPLIT_SETTINGS = ("validation_share", "test_share", "split_seed", "train_size", "train_skip")


def preset(name: str) -> Json:
    """A built-in data set's settings, from its file in `configs/data`."""
    configs = {file.name.removesuffix(".yaml"): file for file in (files("textward.configs") / "data").iterdir()}
    if name not in configs:
        raise unknown("data set", name, configs)
    return yaml.safe_load(configs[name].read_text(encoding="utf-8"))


@dataclass(frozen=True)
class Copy:
    """One copy of a data set, as it was read."""

    splits: dict[str, LabelledRows]
    source: str
    values: dict[str, str] | None = None  # the class for each label, where they differ
    origins: dict[str, str] = field(default_factory=dict)


@dataclass(kw_only=True, eq=False)
class DataSource:
    """Describes a data set. Embedded and TEXTWARD_DATA copies always have the columns `text` and `label`.

    Args:
        name: the data set's folder under TEXTWARD_DATA.
        labels: class names, in the order of the data's label numbers. None: take them from the data.
        source: which copy to read. `auto`: the TEXTWARD_DATA folder if that is set, and otherwise the Hub;
            embedded data needs neither.
        train, validation, test: users' files, which take the place of any other copy.
        text_column, label_column: by name, or by position from 0.
        label_values: the class for each label of the Hub's copy or of the files, where they differ.
        label_cutoff: for labels that are scores: from this score up a text has the label 1, and below it 0.
        hub_test_split: the split of the Hub's copy that serves as test data.
        manual: how to get a data set that the Hub cannot serve.
        escaped_newlines: whether the texts write a line break as a backslash and an n.
        validation_share, test_share: the parts of train to hold out, where the data has no such split.
        split_seed: seeds those choices, and `train_size`. Runs with different `seed`s hold out the same rows.
        train_size: train on a stratified subset of this many rows.
        train_skip: leave out the rows that this `train_size` would take, for a second model with other data.
    """

    name: str = "file"
    labels: Sequence[str] | None = None
    source: Literal["auto", "embedded", "local", "hub"] = "auto"
    train: Path | None = None
    validation: Path | None = None
    test: Path | None = None
    encoding: str | None = None
    sheet: str | None = None
    text_column: str | Sequence[str] | None = None
    label_column: str | None = None
    label_values: dict[str, str] | None = None
    label_cutoff: FiniteFloat | None = None
    hub_id: str | None = None
    hub_config: str | None = None
    hub_test_split: str = "test"
    manual: str | None = None
    escaped_newlines: bool = False
    validation_share: PositiveShare = 0.1
    test_share: PositiveShare = 0.1
    split_seed: Natural = 0
    train_size: Count | None = None
    train_skip: Natural = 0

    @property
    def files(self) -> dict[str, Path]:
        return {split: Path(path) for split in SPLITS if (path := getattr(self, split))}

    @cached_property
    def corpus(self) -> Corpus:
        copy = self._read()
        found = copy.splits
        if self.label_cutoff is not None:
            found = {name: cut_off(examples, self.label_cutoff) for name, examples in found.items()}
        classes = self._classes(found, copy)
        labels = {name: class_numbers(found[name], classes, copy.values, bool(self.labels)) for name in found}
        splits = {}
        origins = dict(copy.origins)
        for name, examples in found.items():
            parts = (
                self._divide(labels[name], examples, found) if name == "train" else {name: np.arange(len(labels[name]))}
            )
            texts = iter(examples.texts_at(np.concatenate(list(parts.values())).tolist()))
            for part, rows in parts.items():
                splits[part] = Split(self._cleaned(islice(texts, len(rows))), labels[name][rows].tolist())
                if part != name:
                    origins[part] = CARVED
        return Corpus({name: splits[name] for name in SPLITS if name in splits}, classes, copy.source, origins)

    def _classes(self, found: dict[str, LabelledRows], copy: Copy) -> tuple[str, ...]:
        if self.labels:
            return tuple(map(str, self.labels))
        if self.label_cutoff is not None and not copy.values:
            return ("0", "1")
        if copy.values:
            return tuple(dict.fromkeys(map(str, copy.values.values())))
        first = next(split for split in SPLITS if split in found)
        return tuple(infer_classes(found[first], training=first == "train"))

    def _divide(self, labels: np.ndarray, examples: LabelledRows, present: Collection[str]) -> dict[str, np.ndarray]:
        """The training rows that go to each split that the data lacks, and those that are left to train on."""
        rows = np.arange(len(labels))
        keys = np.asarray(examples.keys)
        parts = {}
        for name, share in (("test", self.test_share), ("validation", self.validation_share)):
            if name not in present:
                held = held_out(labels[rows], keys[rows], share, self.split_seed)
                parts[name] = rows[held]
                rows = rows[~held]
        if self.train_size or self.train_skip:
            rows = rows[training_order(labels[rows], self.split_seed)][self.train_skip :]
            if (self.train_size or 1) > len(rows):
                raise TextwardError(
                    f"data.train_size={self.train_size or 1} is more than the {len(rows):,} training rows."
                )
        return parts | {"train": rows[: self.train_size]}

    def _cleaned(self, texts: Iterable[str]) -> list[str]:
        if self.files:
            texts = map(tidy, texts)
        return [text.replace("\\n", "\n") for text in texts] if self.escaped_newlines else list(texts)

    def texts_alone(self, split: str) -> list[str]:
        """The texts of the user's file for a split, which need have no labels."""
        columns = Columns(self.text_column, labelled=False)
        *_, rows = read_texts(self.files[split], columns, self.encoding, self.sheet)
        return self._cleaned(text for _, text in rows if text)

    def _read(self) -> Copy:
        if self.files:
            return self._read_files()
        root = os.environ.get("TEXTWARD_DATA")
        folder = Path(root or "").expanduser() / self.name
        embedded = EMBEDDED / f"{self.name}.json.xz"
        local = bool(root) and (folder.exists() or not (embedded.exists() or self.manual))
        if self.source == "local" or (self.source == "auto" and local):
            return self._read_local(folder)
        if self.source == "embedded" or (self.source == "auto" and embedded.exists()):
            if not embedded.exists():
                raise TextwardError(f"The package does not embed {self.name}. Use data.source=auto.")
            stored = json.loads(lzma.decompress(embedded.read_bytes()))
            tables = {split: RawTable.from_columns(self._where(split), columns) for split, columns in stored.items()}
            return Copy({split: LabelledRows.read(table, Columns()) for split, table in tables.items()}, "embedded")
        return self._read_hub()

    def _where(self, split: str) -> str:
        return f"the {split} split of {self.name}"

    def _examples(self, split: str, open_table: Callable[[], RawTable], columns: Columns) -> LabelledRows:
        """Where only some training rows are wanted, their texts wait until those are known."""
        later = split == "train" and self.train_size is not None
        return LabelledRows.read(open_table(), columns, open_table if later else None)

    def _read_files(self) -> Copy:
        columns = Columns(self.text_column, self.label_column)
        splits = {
            split: LabelledRows.read(columns.open(path, self.encoding, self.sheet), columns)
            for split, path in self.files.items()
        }
        return Copy(splits, ", ".join(path.name for path in self.files.values()), self.label_values)

    def _read_local(self, folder: Path) -> Copy:
        splits = {}
        for split in SPLITS:
            path = folder / f"{split}.parquet"
            if path.is_file():
                splits[split] = self._examples(split, partial(read_parquet, path, self._where(split)), Columns())
            elif split == "train":
                raise TextwardError(
                    f"There is no {path}. Point TEXTWARD_DATA at a folder that holds {self.name}/train.parquet, "
                    "or unset it to use the Hugging Face Hub."
                )
        return Copy(splits, f"TEXTWARD_DATA/{self.name}")

    def _read_hub(self) -> Copy:
        if not self.hub_id:
            raise TextwardError(self.manual or "Say where the data is: data.train=FILE, or data.hub_id=OWNER/NAME.")
        import datasets

        try:
            loaded = datasets.load_dataset(self.hub_id, self.hub_config)
        except Exception as error:  # each version of the Hub's client has its own kinds of network error
            raise TextwardError(
                f"Could not load {self.hub_id} from the Hugging Face Hub ({first_line(error)}). Check the connection "
                f"and the id, or point TEXTWARD_DATA at a folder that holds {self.name}/train.parquet and test.parquet."
            ) from error
        names = {split: split for split in ("train", "validation") if split != self.hub_test_split}
        names = {ours: theirs for ours, theirs in (names | {"test": self.hub_test_split}).items() if theirs in loaded}
        if not names or (self.hub_test_split != "test" and "test" not in names):
            raise TextwardError(f"{self.hub_id} has the splits {', '.join(loaded)}. Name one in data.hub_test_split.")
        columns = Columns(self.text_column, self.label_column)
        splits = {}
        for ours, theirs in names.items():
            open_table = partial(_hub_table, loaded[theirs], f"the {theirs} split of {self.hub_id}")
            splits[ours] = self._examples(ours, open_table, columns)

        # A ClassLabel column holds positions in its list of names. Users' own classes take the place of other names.
        split, theirs = next(iter(names.items()))
        label_place = columns.places(splits[split].table)[-1]
        stated = getattr(list(loaded[theirs].features.values())[label_place], "names", None)
        values = self.label_values
        if stated and not values and (not self.labels or same_names(self.labels, stated)):
            values = {str(position): name for position, name in enumerate(stated)}
        origins = {ours: f"its {theirs} split" for ours, theirs in names.items() if ours != theirs}
        return Copy(splits, f"Hugging Face Hub, {self.hub_id}", values, origins)


def _hub_table(split: Any, where: str) -> RawTable:
    rows = (row for batch in split.iter(4096) for row in zip(*batch.values(), strict=True))
    return RawTable(where, list(split.features), enumerate(rows, 1))
