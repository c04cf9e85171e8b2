"""A data set's splits, with what results must say of them."""

from dataclasses import dataclass, field
from functools import cached_property

from textward.data.split import Split
from textward.errors import TextwardError
from textward.storage import digest


@dataclass(frozen=True)
class Corpus:
    splits: dict[str, Split]
    labels: tuple[str, ...]
    source: str  # which copy this is
    origins: dict[str, str] = field(default_factory=dict)  # of the splits that are not that copy's own
    labelled: bool = True  # False: a model's predictions stand in for labels

    @cached_property
    def fingerprint(self) -> str:
        return digest([self.labels, {name: split.fingerprint() for name, split in self.splits.items()}])

    def split(self, name: str) -> Split:
        if name not in self.splits:
            raise TextwardError(f"The data has no {name} split. Add data.{name}=FILE.")
        return self.splits[name]

    def overlap(self) -> int | None:
        """How many different texts are in both train and test."""
        if not {"train", "test"} <= self.splits.keys():
            return None
        return len(set(self.splits["train"].texts).intersection(self.splits["test"].texts))
