"""Labelled texts, and seeded, stratified samples of them."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from textward.errors import TextwardError
from textward.storage import digest


@dataclass(frozen=True)
class Split:
    texts: list[str]
    labels: list[int]

    def __len__(self) -> int:
        return len(self.texts)

    def __add__(self, other: "Split") -> "Split":
        return Split(self.texts + other.texts, self.labels + other.labels)

    def take(self, rows: Iterable[int]) -> "Split":
        rows = list(rows)
        return Split([self.texts[row] for row in rows], [self.labels[row] for row in rows])

    def order(self, seed: int) -> list[int]:
        """The rows shuffled so that any stretch has the classes in proportion, starting with one of each."""
        rng = np.random.default_rng(seed)
        labels = np.asarray(self.labels)
        place = np.empty(len(labels))
        for label in np.unique(labels):
            rows = rng.permutation(np.flatnonzero(labels == label))
            place[rows] = (np.arange(len(rows)) + 0.5) / len(rows)
            place[rows[0]] = 0
        return np.argsort(place, kind="stable").tolist()

    def sample(self, size: int | None, seed: int) -> "Split":
        """A stratified sample (all rows for None). A smaller one with the same seed is its beginning."""
        return self.take(self.order(seed)[:size])

    def carve(self, share: float, seed: int) -> tuple["Split", "Split"]:
        """The rest, and a stratified `share`. Every class keeps a row in the rest."""
        order = self.order(seed)
        cut = max(len(self) - max(1, round(share * len(self))), len(set(self.labels)))
        if cut >= len(self):
            raise TextwardError(f"{len(self)} rows are too few to split into training and held-out data.")
        return self.take(sorted(order[:cut])), self.take(sorted(order[cut:]))

    def fingerprint(self) -> str:
        texts = hashlib.sha256()
        for text in self.texts:
            texts.update(text.encode(errors="surrogatepass") + b"\xff")
        return digest([texts.hexdigest(), self.labels])


def as_labels(values: Iterable[Any], classes: Sequence[str], where: str = "labels[{}]", first: int = 0) -> list[int]:
    """Class numbers, from numbers or class names. `where` and `first` tell how errors name a row."""
    numbers: dict[Any, int] = {key: number for number, name in enumerate(classes) for key in (name, number)}
    labels = []
    for row, value in enumerate(values.tolist() if hasattr(values, "tolist") else values, first):
        if not isinstance(value, Real | str) or value not in numbers:
            listing = ", ".join(f"{number} ({name})" for number, name in enumerate(classes))
            raise TextwardError(
                f"{where.format(row)} has the label {value!r:.40}, but the classes are {listing}. "
                "Correct or remove that row."
            )
        labels.append(numbers[value])
    return labels
