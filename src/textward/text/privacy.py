"""What a checkpoint may hold of its training texts: only what many different texts share."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain

import numpy as np
import regex

from textward.text.scanner import fold, tokens

MIN_TEXTS = 5  # different texts that must hold a word, or a pair of words, before it is stored
_IDENTIFYING = regex.compile(r"\p{N}.*\p{N}|@|://|^www\.")  # numbers of several digits, handles and addresses

Words = tuple[str, ...]


def shared_words(texts: Iterable[str], min_texts: int = MIN_TEXTS) -> dict[Words, int]:
    """The different texts, cut down to the folded tokens that may be stored. Each has the row where it first occurs.

    Texts that are equal once cut down count as one, so neither a repeated row nor a form letter vouches for its own
    words. The result is the same whichever rare tokens the texts hold, and wherever they stand.
    """
    rows: dict[Words, int] = {}
    for row, text in enumerate(texts):
        rows.setdefault(tuple(map(fold, tokens(text))), row)
    while True:
        text_counts = Counter(chain.from_iterable(map(set, rows)))
        kept = {word for word, count in text_counts.items() if count >= min_texts and not _IDENTIFYING.search(word)}
        shortened: dict[Words, int] = {}
        for words, row in rows.items():
            shortened.setdefault(tuple(filter(kept.__contains__, words)), row)
        if len(shortened) == len(rows):  # no texts have merged, so the counts still hold
            shortened.pop((), None)
            return shortened
        rows = shortened


def rounded(counts: np.ndarray) -> np.ndarray:
    """Counts in steps of about 40%, so that one more text seldom changes any of them."""
    steps = np.round(2 * np.log2(counts.clip(min=1)))
    return np.where(counts > 0, np.round(2 ** (steps / 2)), 0).astype(np.int32)


def shared_counts(texts: Iterable[str], min_texts: int = MIN_TEXTS) -> Counter[str]:
    """The `rounded` count of each token that may be stored, in alphabetical order."""
    counts = Counter(chain.from_iterable(shared_words(texts, min_texts)))
    words = sorted(counts)
    coarse = rounded(np.array([counts[word] for word in words]))
    return Counter(dict(zip(words, coarse.tolist(), strict=True)))
