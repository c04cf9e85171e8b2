"""What a network needs of a tokenizer, and the packed rows of ids that pass between them."""

from array import array
from collections.abc import Iterable, Sequence
from typing import Protocol

import numpy as np
import torch

from textward.models.classifier import View
from textward.models.devices import sent
from textward.storage import Json
from textward.text import Swaps

# A text's ids as native 32-bit integers. Bytes splice, hash and compare without a Python loop.
Row = bytes
ID_BYTES = 4


class Tokenizer(Protocol):
    pad_id: int
    unknown_token: str
    max_length: int

    def encode(self, texts: Sequence[str]) -> list[Row]: ...

    def view(self, text: str, full: bool = False) -> View:
        """See `Classifier.full_view`."""

    def seen(self, text: str) -> str:
        """See `Classifier.seen`."""

    def encode_variants(self, view: View, variants: Sequence[Swaps]) -> list[Row]: ...

    def align(self, view: View, swaps: Swaps) -> tuple[Row, np.ndarray]:
        """A variant's row, and for each id the index of the word it belongs to, or -1."""

    def encode_words(self, words: Sequence[str]) -> list[Row]:
        """The ids of each word as it would stand inside a text: at least one."""

    def state(self) -> Json:
        """Plain data from which a checkpoint rebuilds this tokenizer."""


def pack(ids: Iterable[int]) -> Row:
    return array("i", list(ids)).tobytes()  # from an iterator, an array grows one id at a time


def row_lengths(rows: Sequence[Row]) -> np.ndarray:
    return np.fromiter(map(len, rows), np.int64, len(rows)) // ID_BYTES


def unpack(rows: Sequence[Row]) -> np.ndarray:
    """All the rows' ids, end to end."""
    return np.frombuffer(b"".join(rows), np.int32).astype(np.int64)


def flat(rows: Sequence[Row], device: torch.device) -> tuple[torch.Tensor, torch.Tensor]:
    """All the rows' ids end to end, and the rows' lengths."""
    return sent(unpack(rows), device), sent(row_lengths(rows), device)


def pad(rows: Sequence[Row], pad_id: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Ids padded on the right, and lengths. An empty row counts as one padding token."""
    lengths = row_lengths(rows)
    ids = np.full((len(rows), max(1, lengths.max())), pad_id)
    ids[np.arange(ids.shape[1]) < lengths[:, None]] = unpack(rows)
    return torch.from_numpy(ids), torch.from_numpy(lengths.clip(min=1))
