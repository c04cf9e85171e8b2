"""A tokenizer that first replaces words by their codes, as SEM needs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from textward.models.classifier import View
from textward.models.tokenizer import Row, Tokenizer
from textward.storage import Json
from textward.text import Document, Swaps
from textward.text.scanner import fold, match_case


class Coded:
    """`codes` maps folded words to the words that stand for them. Documents and edits keep the text as written."""

    def __init__(self, inner: Tokenizer, codes: Mapping[str, str]) -> None:
        self.inner = inner
        self.codes = dict(codes)
        self.pad_id = inner.pad_id
        self.unknown_token = inner.unknown_token
        self.max_length = inner.max_length
        self._coded_word = lru_cache(maxsize=1 << 17)(self._coded)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.inner, self.codes)

    def _swaps(self, document: Document) -> dict[int, str]:
        codes = map(self.codes.get, map(fold, document.words))
        return {index: match_case(code, document.words[index]) for index, code in enumerate(codes) if code}

    def _coded(self, text: str) -> str:
        document = Document(text)
        return document.apply(self._swaps(document).items())

    def _with(self, view: View, swaps: Swaps) -> Swaps:
        return tuple((view.codes | {index: self._coded_word(new) for index, new in swaps}).items())

    def encode(self, texts: Sequence[str]) -> list[Row]:
        return self.inner.encode(list(map(self._coded, texts)))

    def encode_words(self, words: Sequence[str]) -> list[Row]:
        return self.inner.encode_words(list(map(self._coded_word, words)))

    def seen(self, text: str) -> str:
        shortened = self.inner.seen(text)
        return shortened if self.encode([shortened]) == self.encode([text]) else text  # codes can move the window

    def view(self, text: str, full: bool = False) -> View:
        view = self.inner.view(text, full)
        view.codes = self._swaps(view.document)
        # Codes may have more or fewer pieces than their words, which moves the end of the window.
        return replace(view, visible=int(self.align(view, ())[1].max(initial=-1)) + 1)

    def encode_variants(self, view: View, variants: Sequence[Swaps]) -> list[Row]:
        return self.inner.encode_variants(view, [self._with(view, swaps) for swaps in variants])

    def align(self, view: View, swaps: Swaps) -> tuple[Row, np.ndarray]:
        return self.inner.align(view, self._with(view, swaps))

    def state(self) -> Json:
        return self.inner.state() | {"codes": self.codes}
