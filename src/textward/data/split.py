"""Labelled texts, and seeded, stratified samples of them."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from textward.errors import TextwardError
from textward.storage import digest


class Example(NamedTuple):
    text: str
    label: int


@dataclass(frozen=True)
class Split:
    """Examples, kept by column, since models take a list of texts."""

    texts: list[str]
    labels: list[int]

    def __len__(self) -> int:
        return len(self.texts)

    def __iter__(self) -> Iterator[Example]:
        return map(Example, self.texts, self.labels)

    def __add__(self, other: "Split") -> "Split":
        return Split(self.texts + other.texts, self.labels + other.labels)

    def take(self, rows: Iterable[int]) -> "Split":
        rows = list(rows)
        return Split([self.texts[row] for row in rows], [self.labels[row] for row in rows])

    def order(self, seed: int) -> list[int]:
        """The rows shuffled so that any stretch has the classes in proportion.

        Each class starts at a random point, so every row has the same chance of being in a stretch, however rare its
        class.
        """
        rng = np.random.default_rng(seed)
        classes = _shuffled_classes(np.asarray(self.labels), rng)
        place = np.empty(len(self))
        for rows in classes:
            place[rows] = (np.arange(len(rows)) + rng.random()) / len(rows)
        return np.argsort(place, kind="stable").tolist()

    def sample(self, size: int | None, seed: int) -> "Split":
        """A stratified sample (all rows for None). A smaller one with the same seed is its beginning."""
        return self.take(self.order(seed)[:size])

    def fingerprint(self) -> str:
        texts = hashlib.sha256()
        for text in self.texts:
            texts.update(text.encode(errors="surrogatepass") + b"\xff")
        return digest([texts.hexdigest(), self.labels])


def _shuffled_classes(labels: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    return [rng.permutation(np.flatnonzero(labels == label)) for label in np.unique(labels)]


def training_order(labels: np.ndarray, seed: int) -> np.ndarray:
    """Like `Split.order`, but starting with one row of each class. That suits training, and would bias a figure."""
    place = np.empty(len(labels))
    for rows in _shuffled_classes(labels, np.random.default_rng(seed)):
        place[rows] = (np.arange(len(rows)) + 0.5) / len(rows)
        place[rows[0]] = 0
    return np.argsort(place, kind="stable")


def text_key(text: str) -> int:
    """Equal, within one process, for texts that differ only in letter case or in the spaces around them."""
    return hash(text.strip().lower())


def held_out(labels: np.ndarray, keys: np.ndarray, share: float, seed: int) -> np.ndarray:
    """Marks the rows of a stratified `share` of the different texts. Rows with one key stay together.

    Every class keeps a row among the rest.
    """
    order = training_order(labels, seed)
    is_first = np.zeros(len(keys), bool)
    is_first[np.unique(keys, return_index=True)[1]] = True
    must_stay = np.isin(keys, keys[order[: len(np.unique(labels))]])
    candidates = order[(is_first & ~must_stay)[order]]
    if not len(candidates):
        raise TextwardError(f"{is_first.sum()} different texts are too few to split into training and held-out data.")
    count = max(1, round(share * is_first.sum()))
    return np.isin(keys, keys[candidates[-count:]])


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
