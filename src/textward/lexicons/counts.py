"""How often words and pairs of words occur in a corpus. Hashes can be reversed, so nothing rare is counted."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

import numpy as np
import torch

from textward.text.privacy import MIN_TEXTS, rounded, shared_words
from textward.text.scanner import fold

Tables = dict[str, list[torch.Tensor]]  # the keys and the values of each

EDGE = 0  # stands before and after a text
_DISCOUNT = 0.75


@lru_cache(maxsize=1 << 18)
def word_hash(word: str) -> int:
    return zlib.crc32(fold(word).encode(errors="replace"))


def hashes(words: Iterable[str]) -> np.ndarray:
    return np.fromiter(map(word_hash, words), np.uint32)


def raw_hashes(words: Iterable[str]) -> np.ndarray:
    """For words that are already folded, and too many and too odd to remember."""
    return np.fromiter(map(zlib.crc32, map(str.encode, words)), np.uint32)


def padded_hashes(words: Iterable[str]) -> np.ndarray:
    return np.pad(hashes(words), 1, constant_values=EDGE)


def _pair(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return first * np.uint32(0x9E3779B1) + second


@dataclass(frozen=True)
class _Table:
    keys: np.ndarray  # sorted
    values: np.ndarray  # a row for each

    def __getitem__(self, keys: np.ndarray) -> np.ndarray:
        if not len(self.keys):
            return np.zeros((len(keys), self.values.shape[1]), np.int32)
        order = keys.argsort()  # searching in order stays in the CPU's cache
        places = np.empty_like(order)
        places[order] = self.keys[:-1].searchsorted(keys[order])
        return self.values.take(places, 0) * (self.keys.take(places) == keys)[:, None]

    @cached_property
    def totals(self) -> "_Table":
        return _Table(self.keys, self.values.sum(1, keepdims=True, dtype=np.int32))

    @classmethod
    def count(cls, keys: np.ndarray, columns: np.ndarray, width: int) -> Self:
        distinct, rows = np.unique(keys, return_inverse=True)
        counts = np.bincount(rows * width + columns, minlength=len(distinct) * width)
        return cls(distinct, rounded(counts.reshape(-1, width)))


class WordCounts:
    """A bigram language model, with absolute discounting, and the same counts by class."""

    def __init__(self, words: _Table, pairs: _Table, followers: _Table) -> None:
        self._words = words
        self._pairs = pairs
        self._followers = followers
        self._by_class = words.values.sum(0, dtype=float) + 1
        self._total = self._by_class.sum()

    @classmethod
    def of(cls, texts: Sequence[str], labels: Sequence[int] | None = None, classes: int = 1) -> Self:
        """The counts of the words and pairs that many different texts share."""
        shared = shared_words(texts)
        rows = [padded_hashes(words) for words in shared]
        first = np.concatenate([hashes([]), *(row[:-1] for row in rows)])
        second = np.concatenate([hashes([]), *(row[1:] for row in rows)])
        owners = np.repeat(np.fromiter(shared.values(), int), [len(row) - 1 for row in rows])
        columns = np.array(labels or [0] * len(texts), int)[owners]
        pairs = _pair(first, second)
        distinct, first_seen, pair_numbers = np.unique(pairs, return_index=True, return_inverse=True)
        once_a_text = np.unique(owners * len(distinct) + pair_numbers) % len(distinct)
        is_common = np.bincount(once_a_text, minlength=len(distinct)) >= MIN_TEXTS
        kept = is_common[pair_numbers]
        # What a word leaves for unseen followers: a discount from each pair that is kept, and all of the others.
        leaders = np.concatenate([first[first_seen[is_common]], first[~kept]])
        return cls(
            words=_Table.count(first, columns, classes),
            pairs=_Table.count(pairs[kept], columns[kept], classes),
            followers=_Table.count(leaders, np.zeros(len(leaders), int), 1),
        )

    def frequency(self, words: np.ndarray) -> np.ndarray:
        return self._words.totals[words][:, 0]

    def frequency_at(self, share: float) -> float:
        """The frequency that this share of the distinct words do not exceed."""
        return float(np.quantile(self._words.values.sum(1), share)) if len(self._words.keys) else 0.0

    def fit(self, before: np.ndarray, words: np.ndarray, after: np.ndarray) -> np.ndarray:
        """The log-probability of each word between its neighbours, up to a term that depends on them alone."""
        trios = np.concatenate([before, words, after])
        firsts = slice(2 * len(words))
        seconds = slice(len(words), None)
        frequency = self.frequency(trios)
        chance = (frequency[seconds] + 0.5) / self._total
        seen = np.maximum(self._pairs.totals[_pair(trios[firsts], trios[seconds])][:, 0] - _DISCOUNT, 0)
        # How much likelier the second of a pair is after the first than anywhere.
        lift = (seen / chance + _DISCOUNT * self._followers[trios[firsts]][:, 0] + 1) / (frequency[firsts] + 1)
        return np.log(chance[: len(words)] * lift[: len(words)] * lift[len(words) :])

    def pair_evidence(self, row: np.ndarray) -> np.ndarray:
        """Naive Bayes log-likelihoods for each class, from a padded text's distinct pairs of words."""
        return self._evidence(self._pairs[np.unique(_pair(row[:-1], row[1:]))])

    def word_evidence(self, row: np.ndarray) -> np.ndarray:
        """The same, from its distinct words."""
        return self._evidence(self._words[np.unique(row)])

    def _evidence(self, counts: np.ndarray) -> np.ndarray:
        prior = self._by_class / self._total
        return np.log(counts / prior + len(prior)).sum(0)

    def state(self) -> Tables:
        tables = {"words": self._words, "pairs": self._pairs, "followers": self._followers}
        return {
            name: [torch.from_numpy(table.keys.view(np.int32)), torch.from_numpy(table.values)]
            for name, table in tables.items()
        }

    @classmethod
    def from_state(cls, state: Tables) -> Self:
        return cls(
            **{name: _Table(keys.numpy().view(np.uint32), values.numpy()) for name, (keys, values) in state.items()}
        )
