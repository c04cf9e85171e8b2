"""Our detector: undo the words that do not fit, and see what is left of the prediction."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress
from typing import TypedDict

import numpy as np

from textward import ranks
from textward.data import Split
from textward.detectors.base import Detector, Finding
from textward.lexicons import typos, wordnet
from textward.lexicons.counts import Tables, WordCounts, hashes, padded_hashes, raw_hashes
from textward.models import View
from textward.models.classifier import GainQuery
from textward.models.decision import TopClass
from textward.text import Swap, Swaps
from textward.text.scanner import fold, match_case

_LIKELIER = 1.3  # by how much, in log-probability, a word must fit better to be restored
_MISSPELT = 10  # a word seen more often than this is not taken for a typo
_WEIGHTS = [1.0, 0.6, 1.0, 0.3, 0.6, 0.2, 0.6]  # of the signals, each in standard deviations of clean texts
# What a stored detector of format 1 was fitted with.
_FORMAT_1_LIKELIER = 2.0
_FORMAT_1_WEIGHTS = [1.0, 0.6, 1.3, 0.3]


class _Memory(TypedDict):
    counts: Tables
    centre: list[float]
    scale: list[float]
    likelier: float
    weights: list[float]


@dataclass(frozen=True)
class _Reading:
    """What the word counts say of a text."""

    view: View
    options: list[Swap]  # restorations
    gains: np.ndarray  # how much better each fits
    surprise: float  # the mean, over words that are not stop words
    pair_evidence: np.ndarray  # for each class
    word_evidence: np.ndarray
    non_words: float  # how many words neither the counts nor WordNet know


def _is_english(word: str) -> bool:
    return word in wordnet().stop_words or bool(wordnet().lemmas(word))


def _support(evidence: list[np.ndarray], classes: np.ndarray) -> np.ndarray:
    """For each text, how far the evidence for a class exceeds that for any other."""
    return TopClass().lead(np.array(evidence), classes)


def _strongest(options: list[Swap], merits: np.ndarray) -> Swaps:
    """For each word, its option with the highest positive merit. The best come first."""
    chosen: dict[int, str] = {}
    for place in np.argsort(-merits, kind="stable")[: (merits > 0).sum()]:
        chosen.setdefault(*options[place])
    return tuple(chosen.items())


@dataclass(kw_only=True, eq=False)
class Restore(Detector):
    """Descends from FGWS (Mozes et al., EACL 2021).

    A word is restored where a synonym or a respelling fits its neighbours far better: once for all such words, and,
    given gradients, once for only those that would weaken the prediction. Seven signals add up: how little of the
    margin is left, how much was lost, how little the text's familiar word pairs support the predicted class, how
    surprising its words are, how little its single words support the class, how many are no words at all, and how much
    better the best restoration fits. The third to the sixth need no synonyms, so they hold against those that WordNet
    lacks.
    """

    learns = True

    def learn(self, training: Split, progress: str | None) -> None:
        self._adopt(WordCounts.of(training.texts, training.labels, len(self.model.labels)))
        self._likelier = _LIKELIER
        self._weights = _WEIGHTS
        self._centre = np.zeros(len(_WEIGHTS))
        self._scale = np.ones(len(_WEIGHTS))

    def _adopt(self, counts: WordCounts) -> None:
        self._counts = counts
        self._origins = lru_cache(maxsize=1 << 16)(self._find_origins)

    def _find_origins(self, word: str) -> tuple[list[str], np.ndarray]:
        """The words of the corpus that `word` may have replaced, and their hashes."""
        if word in wordnet().stop_words:
            return [], hashes([])
        synonyms = wordnet().synonyms(word)
        own, *seen = self._counts.frequency(hashes([word, *synonyms]))
        found = [synonym for synonym, count in zip(synonyms, seen, strict=True) if count]
        if own <= _MISSPELT and 3 <= len(word) <= 20:
            slips = typos.all_slips(word)
            found += [
                slips[place] for place in np.flatnonzero(self._counts.frequency(raw_hashes(slips)) >= max(3, 20 * own))
            ]
        return found, hashes(found)

    def _read(self, text: str) -> _Reading:
        view = self.view(text)
        words = list(map(fold, view.words))
        row = padded_hashes(view.document.tokens)
        places = np.array(view.document.places[: view.visible], int)  # in the row, these are the tokens before
        fit = self._counts.fit(row[places], row[places + 1], row[places + 2])
        origins = list(map(self._origins, words))
        owners = np.repeat(np.arange(len(words)), [len(found) for found, _ in origins] or 0)
        offered = np.concatenate([row[:0], *(found for _, found in origins)])
        gains = self._counts.fit(row[places[owners]], offered, row[places[owners] + 2]) - fit[owners]
        kept = np.flatnonzero(gains > self._likelier)
        names = [name for found, _ in origins for name in found]
        options = [
            (index, match_case(names[place], view.document.words[index]))
            for place, index in zip(kept, owners[kept].tolist(), strict=True)
        ]
        content = fit[[word not in wordnet().stop_words for word in words]] if words else fit
        unseen = compress(view.words, self._counts.frequency(row[places + 1]) == 0)
        non_words = sum(word.islower() and word.isalpha() and not _is_english(word) for word in unseen)  # not names
        size = np.sqrt(len(row))
        return _Reading(
            view=view,
            options=options,
            gains=gains[kept],
            surprise=-content.mean() if len(content) else 0.0,
            pair_evidence=self._counts.pair_evidence(row) / size,
            word_evidence=self._counts.word_evidence(row) / size,
            non_words=non_words / size,
        )

    def _signals(self, texts: list[str]) -> tuple[np.ndarray, list[Swaps]]:
        """Texts x signals, and the restorations that name each text's suspect words."""
        readings = list(map(self._read, texts))
        log_proba = self.model.log_proba([self.model.encode_variants(reading.view, [()])[0] for reading in readings])
        predicted = self.model.decision.classes(log_proba)
        rounds = [[_strongest(reading.options, reading.gains) for reading in readings]]
        if self.model.has_gradients:
            rows = [row for row, reading in enumerate(readings) if reading.options]
            queries = [GainQuery(readings[row].view, (), int(predicted[row]), readings[row].options) for row in rows]
            rounds.append([()] * len(texts))
            for row, drops in zip(rows, self.model.gains(queries) if rows else (), strict=True):
                rounds[1][row] = _strongest(readings[row].options, drops * readings[row].gains.clip(max=6))
        inputs = [
            self.model.encode_variants(r.view, [swaps])[0]
            for made in rounds
            for r, swaps in zip(readings, made, strict=True)
        ]
        margins = self.model.decision.margin(self.model.log_proba(inputs), np.tile(predicted, len(rounds)))
        left = margins.reshape(len(rounds), -1).mean(0)
        signals = [
            -left,
            self.model.decision.margin(log_proba, predicted) - left,
            -_support([reading.pair_evidence for reading in readings], predicted),
            [reading.surprise for reading in readings],
            -_support([reading.word_evidence for reading in readings], predicted),
            [reading.non_words for reading in readings],
            [reading.gains.max(initial=0) for reading in readings],
        ]
        return np.column_stack(signals[: len(self._weights)]), rounds[-1]

    def _combined(self, signals: np.ndarray) -> np.ndarray:
        return (signals - self._centre) / self._scale @ self._weights

    def inspect_batch(self, texts: list[str]) -> list[Finding]:
        signals, restored = self._signals(texts)
        return [
            Finding(score, list(dict(swaps)))
            for score, swaps in zip(self._combined(signals).tolist(), restored, strict=True)
        ]

    def tune(self, clean: list[str], adversarial: list[str] | None, progress: str | None) -> np.ndarray:
        def signals_of(texts: Sequence[str]) -> list[np.ndarray]:
            return self.in_batches(texts, lambda batch: list(self._signals(batch)[0]), progress)

        signals = np.array(ranks.shared(clean, signals_of))
        self._centre = signals.mean(0)
        self._scale = np.where(signals.std(0) > 1e-6, signals.std(0), 1.0)
        return self._combined(signals)

    def memory(self) -> _Memory:
        return {
            "counts": self._counts.state(),
            "centre": self._centre.tolist(),
            "scale": self._scale.tolist(),
            "likelier": self._likelier,
            "weights": self._weights,
        }

    def recall(self, memory: _Memory) -> None:
        self._adopt(WordCounts.from_state(memory["counts"]))
        self._likelier = memory.get("likelier", _FORMAT_1_LIKELIER)
        self._weights = memory.get("weights", _FORMAT_1_WEIGHTS)
        self._centre = np.array(memory["centre"])
        self._scale = np.array(memory["scale"])
