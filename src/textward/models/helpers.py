"""Pretrained models that help an attack: they propose words, and judge meaning."""

import copy
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import nn

from textward.errors import TextwardError
from textward.lexicons import wordnet
from textward.models.batching import run_padded
from textward.models.devices import fetched, sent
from textward.models.pretrained import fetch
from textward.models.tokenizer import Row, row_lengths, unpack
from textward.models.transformer import FastLinear, cpu_batch_tokens
from textward.text.scanner import is_word

Select = Callable[[int, torch.Tensor], torch.Tensor]  # of a row's number and its outputs, tokens x width
Span = tuple[int, int]

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MASKED_LM = "google-bert/bert-base-uncased"
_SPARE = 4  # pieces for each word wanted, since many of the likeliest are punctuation or halves of words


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

    def _map(self, rows: Sequence[Row], fast: bool, select: Select) -> list[torch.Tensor]:
        """For each row, what `select` takes from its outputs. A batch's are brought to the host together."""
        model = self._coarse if fast else self.model
        sizes = row_lengths(rows).clip(min=1)
        found: dict[int, torch.Tensor] = {}

        @torch.no_grad()
        def work(batch: list[int], ids: torch.Tensor, lengths: torch.Tensor) -> None:
            mask = torch.arange(ids.shape[1], device=ids.device) < lengths[:, None]
            outputs = model(input_ids=ids, attention_mask=mask.long())[0]
            selected = [select(row, output[: sizes[row]]) for row, output in zip(batch, outputs, strict=True)]
            found.update(zip(batch, fetched(selected), strict=True))

        if rows:
            run_padded(rows, self.tokenizer.pad_id, self.model, self.device, cpu_batch_tokens(self.model), work)
        return [found[row] for row in range(len(rows))]

    def _indices(self, numbers: Iterable[int]) -> torch.Tensor:
        return sent(np.fromiter(numbers, np.int64), self.device)

    def __call__(self, items: Sequence[Any], fast: bool) -> list[Any]:
        raise NotImplementedError


class SentenceEncoder(Helper):
    """A text's unit vector: the mean over its tokens, as sentence-transformers pools."""

    auto_class = "AutoModel"

    def __call__(self, items: Sequence[str], fast: bool) -> list[np.ndarray]:
        means = self._map(self.tokenizer.encode(items), fast, lambda _, states: states.float().mean(0))
        return [mean.numpy() / np.linalg.norm(mean.numpy()) for mean in means]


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

        pieces = [[pieces_in(found, span) for span in wanted] for found, wanted in zip(offsets, spans, strict=True)]

        def likeliest(row: int, logits: torch.Tensor) -> torch.Tensor:
            """Pieces x (logits, ids) x width. Float32 holds ids exactly."""
            wanted = logits[self._indices(chain.from_iterable(pieces[row]))].float()
            values, ids = wanted.topk(min(_SPARE * items[row][2], wanted.shape[1]))
            return torch.stack([values, ids.float()], 1)

        words = []
        for (_, _, count, _), places, found in zip(items, pieces, self._map(rows, fast, likeliest), strict=True):
            words.append([self._words(part, count) for part in found.split(list(map(len, places)))])
        return words

    def _words(self, likeliest: torch.Tensor, count: int) -> list[str]:
        """A beam over a word's pieces, so that a long word gets no more candidates than a short one."""
        beam: list[list[int]] = [[]]
        totals = likeliest.new_zeros(1)
        for values, ids in likeliest:
            totals, places = (totals[:, None] + values).flatten().topk(min(_SPARE * count, len(beam) * len(ids)))
            tokens = ids.long().tolist()
            beam = [[*beam[place // len(tokens)], tokens[place % len(tokens)]] for place in places.tolist()]
        words = (text.strip() for text in self.tokenizer.decode(beam))
        if len(likeliest) > 1:  # pieces that are likely one by one seldom make a word together
            words = (word for word in words if wordnet().lemmas(word))
        return list(dict.fromkeys(word for word in words if is_word(word)))[:count]


class LanguageModel(Helper):
    """For `(text, [(span, words)])`, each word's log-probability at its span, less that of the first word.

    A word counts as its first piece. Where nothing comes before the span, all are equal.
    """

    auto_class = "AutoModelForCausalLM"

    def __call__(self, items: Sequence[tuple[str, Sequence[tuple[Span, Sequence[str]]]]], fast: bool) -> list[Any]:
        rows, offsets = self.tokenizer.encode_with_offsets([text for text, _ in items])

        def of_words(row: int, logits: torch.Tensor) -> torch.Tensor:
            """For one span after another."""
            found = []
            for span, words in items[row][1]:
                place = min(pieces_in(offsets[row], span), default=0)
                ids = self._indices(unpack([pieces])[0] for pieces in self.tokenizer.encode_words(words))
                values = logits[place - 1][ids].float()
                found.append(values - values[0] if place else torch.zeros_like(values))
            return torch.cat(found)

        replies = self._map(rows, False, of_words)  # its logits are too large for bfloat16 to tell apart
        sizes = ([len(words) for _, words in spans] for _, spans in items)
        return [[part.numpy() for part in reply.split(size)] for reply, size in zip(replies, sizes, strict=True)]


class EntityTagger(Helper):
    """For `(text, spans)`, each span's tag, such as `B-PER`, and that tag's probability."""

    auto_class = "AutoModelForTokenClassification"

    def __call__(self, items: Sequence[tuple[str, Sequence[Span]]], fast: bool) -> list[list[tuple[str, float]]]:
        rows, offsets = self.tokenizer.encode_with_offsets([text for text, _ in items])

        replies = self._map(rows, fast, lambda _, logits: logits.float().softmax(1))
        names = self.model.config.id2label
        tagged = []
        for (_, spans), pieces, probabilities in zip(items, offsets, replies, strict=True):
            confidence, tags = (part.tolist() for part in probabilities.max(1))
            firsts = [min(pieces_in(pieces, span), default=None) for span in spans]
            tagged.append(
                [("O", 1.0) if first is None else (names[tags[first]], confidence[first]) for first in firsts]
            )
        return tagged
