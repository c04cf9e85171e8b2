"""The tokenizer of word-level networks."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice, repeat
from typing import Any, Self

import numpy as np

from textward.models.classifier import View
from textward.models.tokenizer import ID_BYTES, Row, pack, row_lengths
from textward.storage import Json
from textward.text import Document, Swaps
from textward.text.privacy import shared_counts
from textward.text.scanner import fold, token_matches, tokens

PAD, UNKNOWN = 0, 1


class Vocabulary:
    """One id a token. An edit splices ids into the encoded document instead of tokenising it again."""

    pad_id = PAD
    unknown_token = "[UNK]"

    def __init__(self, words: Sequence[str], max_length: int) -> None:
        self.words = list(words)
        self.max_length = max_length
        self.ids = {word: number for number, word in enumerate(words, UNKNOWN + 1)}
        self._encode_word = lru_cache(maxsize=1 << 17)(self._word_row)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.words, self.max_length)

    def __len__(self) -> int:
        return len(self.words) + 2

    @classmethod
    def build(cls, texts: Iterable[str], size: int, min_count: int, max_length: int) -> Self:
        """The commonest of the tokens that `min_count` different texts share, in alphabetical order."""
        commonest = shared_counts(texts, min_count).most_common(size)
        return cls(sorted(word for word, _ in commonest), max_length)

    def _row(self, found: Sequence[str]) -> Row:
        return pack(map(self.ids.get, map(fold, found), repeat(UNKNOWN)))

    def _word_row(self, word: str) -> Row:
        if word.isascii() and word.isalpha():  # nearly all are, and need no scanning
            return pack([self.ids.get(word.lower(), UNKNOWN)])
        return self._row(tokens(word))

    def encode(self, texts: Sequence[str]) -> list[Row]:
        return [self._row(tokens(text)[: self.max_length]) for text in texts]

    def encode_words(self, words: Sequence[str]) -> list[Row]:
        return [self._encode_word(word) or pack([PAD]) for word in words]

    def seen(self, text: str) -> str:
        if len(text) <= self.max_length:
            return text
        beyond = next(islice(token_matches(text), self.max_length, None), None)
        return text[: beyond.start()] if beyond else text

    def view(self, text: str, full: bool = False) -> View:
        document = Document(text, words="tokens" if full else "editable")
        visible = bisect_left(document.places, self.max_length)
        return View(document, visible, self._row(document.tokens))

    def encode_variants(self, view: View, variants: Sequence[Swaps]) -> list[Row]:
        row = view.row
        places = view.document.places
        window = self.max_length * ID_BYTES
        rows = []
        for swaps in variants:
            pieces: list[Row] = []
            kept_from = 0
            for index, new in sorted(swaps):
                start = places[index] * ID_BYTES
                pieces += (row[kept_from:start], self._encode_word(new))
                kept_from = start + ID_BYTES
            pieces.append(row[kept_from : kept_from + window])
            rows.append(b"".join(pieces)[:window])
        return rows

    def align(self, view: View, swaps: Swaps) -> tuple[Row, np.ndarray]:
        places = view.document.places
        owners = np.full(len(view.document.tokens), -1)
        owners[places] = np.arange(len(places))
        widths = np.ones_like(owners)
        widths[[places[index] for index, _ in swaps]] = row_lengths([self._encode_word(new) for _, new in swaps])
        return self.encode_variants(view, [swaps])[0], owners.repeat(widths)[: self.max_length]

    def state(self) -> Json:
        return {"words": self.words, "max_length": self.max_length}
