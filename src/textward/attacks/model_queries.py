"""What one text's attack asks of the runner, and the count of its queries."""

from collections.abc import Generator, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from textward.models import Classifier, View
from textward.models.classifier import GainQuery
from textward.text import Changes, apply_edits
from textward.threats.context import Ask

_WORDS_IN_A_QUERY = 200_000


@dataclass(frozen=True)
class ScoreQuery:
    inputs: Sequence[Hashable]
    fast: bool


@dataclass(frozen=True)
class DetectorQuery:
    texts: list[str]


Query = ScoreQuery | GainQuery | Ask | DetectorQuery
type Querying[T] = Generator[Query, Any, T]


class OutOfBudget(Exception):
    pass


@dataclass
class QueryCount:
    """One text's queries to the model, which are counted and never repeated."""

    model: Classifier
    view: View
    budget: int | None
    fast: bool  # whether searches have coarser arithmetic than verdicts
    queries: int = 0
    known: dict[int, np.ndarray] = field(default_factory=dict)
    known_suspicion: dict[str, float] = field(default_factory=dict)

    def spend(self, queries: int) -> None:
        if self.budget is not None and self.queries + queries > self.budget:
            raise OutOfBudget
        self.queries += queries

    def text(self, changes: Changes) -> str:
        document = self.view.document
        return apply_edits(document.text, document.in_order(changes))

    def _encode(self, variants: Sequence[Any], edits_spans: bool) -> Sequence[Hashable]:
        """Swaps alone can be spliced into the model's ids, which is faster."""
        if edits_spans:
            return self.model.encode(list(map(self.text, variants)))
        return self.model.encode_variants(self.view, variants)

    def log_proba(self, variants: Sequence[Changes], edits_spans: bool) -> Querying[np.ndarray]:
        """In slices, and remembered by hash, or a long text's variants would take its length squared in memory."""
        keys: list[int] = []
        step = max(16, _WORDS_IN_A_QUERY // max(1, self.view.visible))
        for start in range(0, len(variants), step):
            inputs = self._encode(variants[start : start + step], edits_spans)
            hashes = list(map(hash, inputs))
            keys += hashes
            if new := {key: item for key, item in zip(hashes, inputs, strict=True) if key not in self.known}:
                self.spend(len(new))
                scores = yield ScoreQuery(list(new.values()), self.fast)
                self.known.update(zip(new, scores, strict=True))
        return np.array([self.known[key] for key in keys]).reshape(-1, len(self.model.labels))

    def verdict(self, text: str) -> Querying[np.ndarray]:
        """In float32, and from the text itself, as a user would score it, rather than from spliced ids."""
        self.spend(1)
        [log_proba] = yield ScoreQuery(self.model.encode([text]), fast=False)
        return log_proba

    def suspicion(self, variants: Sequence[Changes]) -> Querying[np.ndarray]:
        """The detector's scores, which count as no queries."""
        texts = list(map(self.text, variants))
        if new := [text for text in dict.fromkeys(texts) if text not in self.known_suspicion]:
            scores = yield DetectorQuery(new)
            self.known_suspicion.update(zip(new, scores, strict=True))
        return np.array([self.known_suspicion[text] for text in texts])
