"""Pretrained models that help an attack: they propose words, and judge meaning."""

import copy
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
import torch
from torch import nn

from textward.errors import TextwardError
from textward.lexicons import wordnet
from textward.models.batching import run_padded
from textward.models.pretrained import fetch
from textward.models.tokenizer import Row, unpack
from textward.models.transformer import FastLinear, cpu_batch_tokens
from textward.text.scanner import is_word

T = TypeVar("T")
Span = tuple[int, int]

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MASKED_LM = "google-bert/bert-base-uncased"


def pieces_in(offsets: Sequence[Span], span: Span) -> list[int]:
    return [place for place, (_, end) in enumerate(offsets) if span[0] < end <= span[1]]


class Helper:
    """Answers a list of items in batches. `fast` asks for bfloat16."""

    auto_class: ClassVar[str]

    def __init__(self, name: str, device: str) -> None:
        with torch.random.fork_rng(devices=[]), torch.inference_mode(False):
            model, self.tokenizer, missing = fetch(name, self.auto_class)
        if missing := [weight for weight in missing if "pooler" not in weight]:
            raise TextwardError(f"{name} cannot serve as {type(self).__name__}: it lacks {missing[0]}.")
        for part in model.modules():
            if type(part) is nn.Linear:
                part.__class__ = FastLinear
        model.config.use_cache = False
        self.device = torch.device(device)
        self.model = model.to(self.device).eval().requires_grad_(False)

    @classmethod
    @lru_cache(maxsize=6)
    def load(cls, name: str, device: str) -> Self:
        return cls(name, device)

    @cached_property
    def _coarse(self) -> Any:
        return copy.deepcopy(self.model).bfloat16()

    def _map(self, rows: Sequence[Row], fast: bool, read: Callable[[int, torch.Tensor], T]) -> list[T]:
        """`read` of each row's number and its outputs, tokens x width."""
        model = self._coarse if fast else self.model
        found = {}

        @torch.no_grad()
        def work(batch: list[int], ids: torch.Tensor, lengths: torch.Tensor) -> None:
            mask = torch.arange(ids.shape[1], device=ids.device) < lengths[:, None]
            outputs = model(input_ids=ids, attention_mask=mask.long())[0]
            for row, output, length in zip(batch, outputs, lengths.tolist(), strict=True):
                found[row] = read(row, output[:length])

        if rows:
            run_padded(rows, self.tokenizer.pad_id, self.device, cpu_batch_tokens(self.model), work)
        return [found[row] for row in range(len(rows))]

    def __call__(self, items: Sequence[Any], fast: bool) -> list[Any]:
        raise NotImplementedError


class SentenceEncoder(Helper):
    """A text's unit vector: the mean over its tokens, as sentence-transformers pools."""

    auto_class = "AutoModel"

    def __call__(self, items: Sequence[str], fast: bool) -> list[np.ndarray]:
        means = self._map(self.tokenizer.encode(items), fast, lambda _, states: states.float().mean(0).cpu().numpy())
        return [mean / np.linalg.norm(mean) for mean in means]


class MaskedLM(Helper):
    """The `count` likeliest words at each span of a text. An item is `(text, spans, count, masked)`.

    A `masked` item has one span, which is hidden from the model.
    """

    auto_class = "AutoModelForMaskedLM"

    def __call__(self, items: Sequence[tuple[str, Sequence[Span], int, bool]], fast: bool) -> list[list[list[str]]]:
        mask = self.tokenizer.special["mask_token"]
        texts = []
        spans = []
        for text, wanted, _, masked in items:
            start, end = wanted[0]
            texts.append(text[:start] + mask + text[end:] if masked else text)
            spans.append([(start, start + len(mask))] if masked else wanted)
        rows, offsets = self.tokenizer.encode_with_offsets(texts)

        def read(row: int, logits: torch.Tensor) -> list[list[str]]:
            return [self._words(logits[pieces_in(offsets[row], span)], items[row][2]) for span in spans[row]]

        return self._map(rows, fast, read)

    def _words(self, logits: torch.Tensor, count: int) -> list[str]:
        """A beam over a word's pieces, so that a long word gets no more candidates than a short one."""
        width = 4 * count  # many of the likeliest are punctuation or halves of words
        beam: list[list[int]] = [[]]
        totals = torch.zeros(1)
        for piece in logits.float().cpu():
            values, ids = piece.topk(min(width, len(piece)))
            totals, places = (totals[:, None] + values).flatten().topk(min(width, len(beam) * len(ids)))
            tokens = ids.tolist()
            beam = [[*beam[place // len(tokens)], tokens[place % len(tokens)]] for place in places.tolist()]
        words = (text.strip() for text in self.tokenizer.decode(beam))
        if len(logits) > 1:  # pieces that are likely one by one seldom make a word together
            words = (word for word in words if wordnet().lemmas(word))
        return list(dict.fromkeys(word for word in words if is_word(word)))[:count]


class LanguageModel(Helper):
    """For `(text, [(span, words)])`, each word's log-probability at its span, less that of the first word.

    A word counts as its first piece. Where nothing comes before the span, all are equal.
    """

    auto_class = "AutoModelForCausalLM"

    def __call__(self, items: Sequence[tuple[str, Sequence[tuple[Span, Sequence[str]]]]], fast: bool) -> list[Any]:
        rows, offsets = self.tokenizer.encode_with_offsets([text for text, _ in items])

        def read(row: int, logits: torch.Tensor) -> list[np.ndarray]:
            found = []
            for span, words in items[row][1]:
                place = min(pieces_in(offsets[row], span), default=0)
                ids = [int(unpack([pieces])[0]) for pieces in self.tokenizer.encode_words(words)]
                values = logits[place - 1, ids].float().cpu().numpy()
                found.append(values - values[0] if place else np.zeros(len(words)))
            return found

        return self._map(rows, False, read)  # its logits are too large for bfloat16 to tell apart


class EntityTagger(Helper):
    """For `(text, spans)`, each span's tag, such as `B-PER`, and that tag's probability."""

    auto_class = "AutoModelForTokenClassification"

    def __call__(self, items: Sequence[tuple[str, Sequence[Span]]], fast: bool) -> list[list[tuple[str, float]]]:
        rows, offsets = self.tokenizer.encode_with_offsets([text for text, _ in items])

        def read(row: int, logits: torch.Tensor) -> list[tuple[str, float]]:
            confidence, tags = (part.tolist() for part in logits.float().softmax(1).max(1))
            firsts = [min(pieces_in(offsets[row], span), default=None) for span in items[row][1]]
            return [("O", 1.0) if p is None else (self.model.config.id2label[tags[p]], confidence[p]) for p in firsts]

        return self._map(rows, fast, read)
