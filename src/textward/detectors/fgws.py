"""Frequency-guided word substitution."""

from dataclasses import dataclass
from typing import TypedDict

import numpy as np

from textward.data import Split
from textward.detectors.base import Detector, Finding
from textward.detectors.importance import confidence_lost
from textward.detectors.thresholds import at_false_positive_rate
from textward.lexicons import wordnet
from textward.lexicons.counts import Tables, WordCounts, hashes
from textward.settings import Share
from textward.text import Swap

_PERCENTILES = np.linspace(0, 1, 11)
_CLEAN_TO_TUNE = 300


class _Memory(TypedDict):
    counts: Tables
    limit: float


@dataclass(kw_only=True, eq=False)
class FGWS(Detector):
    """Mozes et al., EACL 2021.

    Rare words become their commonest synonym, and the score is the confidence that this costs. The synonyms are
    WordNet's alone, where the paper adds GloVe neighbours. A word of only a few training texts counts as unseen, and
    is left out of the percentiles, since the checkpoint may not name it.

    Args:
        rare: a word is rare unless it is commoner than this share of the distinct words. None: 0.7, or, given
            attacked texts, the tenth that catches most of them at the false-positive rate `fpr`.
    """

    learns = True

    rare: Share | None = None

    @property
    def wants_attacks(self) -> bool:
        return self.rare is None or super().wants_attacks

    def learn(self, training: Split, progress: str | None) -> None:
        self._counts = WordCounts.of(training.texts)
        self._limit = self._counts.frequency_at(0.7 if self.rare is None else self.rare)

    def tune(self, clean: list[str], adversarial: list[str] | None, progress: str | None) -> np.ndarray:
        def caught(limit: float) -> float:
            self._limit = limit
            threshold = at_false_positive_rate(self.score(clean[:_CLEAN_TO_TUNE]), self.fpr)
            return float((self.score(adversarial or []) > threshold).mean())

        if adversarial and self.rare is None:
            self._limit = max(dict.fromkeys(map(self._counts.frequency_at, _PERCENTILES)), key=caught)
        return super().tune(clean, adversarial, progress)

    def _swaps(self, words: list[str]) -> list[Swap]:
        swaps = []
        frequencies = self._counts.frequency(hashes(words))
        for index in np.flatnonzero(frequencies <= self._limit).tolist():
            if synonyms := wordnet().candidates(words[index]):
                found = self._counts.frequency(hashes(synonyms))
                if found.max() > frequencies[index]:
                    swaps.append((index, synonyms[found.argmax()]))
        return swaps

    def inspect_batch(self, texts: list[str]) -> list[Finding]:
        views = [self.view(text) for text in texts]
        swaps = [self._swaps(view.words) for view in views]
        mended = [view.document.apply(made) for view, made in zip(views, swaps, strict=True)]
        scores = confidence_lost(self.model, texts, mended)
        return [Finding(score, list(dict(made))) for score, made in zip(scores, swaps, strict=True)]

    def memory(self) -> _Memory:
        return {"counts": self._counts.state(), "limit": self._limit}

    def recall(self, memory: _Memory) -> None:
        self._counts = WordCounts.from_state(memory["counts"])
        self._limit = memory["limit"]
