"""The tokenizer of transformers."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import tokenizers

from textward.models.classifier import View
from textward.models.tokenizer import ID_BYTES, Row, pack
from textward.storage import Json
from textward.text import Document, Swaps


def _encodable(text: str) -> str:
    """Half an emoji, as a cut tweet ends with, becomes `?`: tokenizers refuses lone surrogates."""
    return text.encode(errors="replace").decode()


class Subwords:
    """A `tokenizers` tokenizer, given as its JSON. `special` maps roles such as `pad_token` to tokens.

    `truncation_side` is the end of a long text that is cut off.
    """

    def __init__(
        self, definition: str, special: dict[str, str], max_length: int, truncation_side: str = "right"
    ) -> None:
        self.definition = definition
        self.special = special
        self.max_length = max_length
        self.truncation_side = truncation_side
        self._backend = tokenizers.Tokenizer.from_str(definition)
        self._backend.no_padding()
        self._backend.enable_truncation(max_length, direction=truncation_side)
        self.pad_id: int = self._backend.token_to_id(special["pad_token"]) or 0
        self.unknown_token = special.get("unk_token", "")  # with none, saliency deletes the word
        self._encode_word = lru_cache(maxsize=1 << 17)(self._pieces)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(self.state().values())

    def _pieces(self, word: str) -> Row:
        return pack(self._backend.encode(f" {word}", add_special_tokens=False).ids or [self.pad_id])

    def __contains__(self, word: object) -> bool:
        """Whether a word of letters, or each half of a hyphenated one, is one whole piece."""
        parts = str(word).split("-")
        return all(part.isascii() and part.isalpha() and len(self._encode_word(part)) == ID_BYTES for part in parts)

    def encode(self, texts: Sequence[str]) -> list[Row]:
        rows = []
        for start in range(0, len(texts), 1024):  # encodings are far larger than their ids
            encodings = self._backend.encode_batch_fast([_encodable(text) for text in texts[start : start + 1024]])
            rows += [pack(encoding.ids) for encoding in encodings]
        return rows

    def encode_with_offsets(self, texts: Sequence[str]) -> tuple[list[Row], list[list[tuple[int, int]]]]:
        encodings = self._backend.encode_batch([_encodable(text) for text in texts])
        return [pack(encoding.ids) for encoding in encodings], [encoding.offsets for encoding in encodings]

    def decode(self, rows: Sequence[Sequence[int]]) -> list[str]:
        """Special tokens become nothing."""
        return self._backend.decode_batch(rows)

    def encode_words(self, words: Sequence[str]) -> list[Row]:
        return list(map(self._encode_word, words))

    def _as_read(self, character: str) -> str:
        """Nothing if the tokenizer drops it, and an ASCII character if it reads it as one."""
        if character.isascii() and (character.isprintable() or character.isspace()):
            return character
        normalizer = self._backend.normalizer
        read = normalizer.normalize_str(_encodable(character)) if normalizer else character
        return read if read.isascii() else character

    def seen(self, text: str) -> str:
        encoding = self._backend.encode(_encodable(text))
        spans = [span for span in encoding.offsets if span[1]]
        shortened = text
        if spans and len(encoding) == self.max_length:
            shortened = text[spans[0][0] :] if self.truncation_side == "left" else text[: spans[-1][1]]
        plain = shortened.translate({ord(character): self._as_read(character) for character in set(shortened)})
        same = (found for found in (plain, shortened) if found == text or self.encode([found]) == [pack(encoding.ids)])
        return next(same, text)

    def view(self, text: str, full: bool = False) -> View:
        seen = [span for span in self._backend.encode(_encodable(text)).offsets if span[1]]  # not special tokens
        start = seen[0][0] if seen and self.truncation_side == "left" else 0
        document = Document(text, start, "all" if full else "editable")
        end = max((end for _, end in seen), default=0)
        return View(document, bisect_left(document.spans, (end, 0)))

    def _enough_of(self, view: View, swaps: Swaps) -> str:
        """Enough to fill the window, since every word but a deleted one gives a token."""
        if self.truncation_side == "left":
            return view.document.apply(swaps)
        return view.document.excerpt(swaps, 0, self.max_length + sum(not new.strip() for _, new in swaps) + 1)

    def encode_variants(self, view: View, variants: Sequence[Swaps]) -> list[Row]:
        return self.encode([self._enough_of(view, swaps) for swaps in variants])

    def align(self, view: View, swaps: Swaps) -> tuple[Row, np.ndarray]:
        encoding = self._backend.encode(_encodable(self._enough_of(view, swaps)))
        starts, ends = np.array(view.document.spans_after(swaps) or [(len(view.document.text), 0)]).T
        # By its last character, since a piece may begin with the space before its word. Special tokens have none.
        last = np.array([end - 1 for _, end in encoding.offsets], int)
        words = np.searchsorted(starts, last, side="right") - 1
        return pack(encoding.ids), np.where((words >= 0) & (last < ends[words]), words, -1)

    def state(self) -> Json:
        return {
            "definition": self.definition,
            "special": self.special,
            "max_length": self.max_length,
            "truncation_side": self.truncation_side,
        }
