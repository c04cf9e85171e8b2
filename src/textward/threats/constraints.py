"""What a changed text must still be. Each constraint answers for a list of variants at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from textward.lexicons import wordnet
from textward.lexicons.tagging import UNIVERSAL, tag_in_place
from textward.models.helpers import LanguageModel, SentenceEncoder
from textward.text import Swap, Swaps
from textward.threats.context import BLOCK, Asking, Context

WINDOW = 15  # words around a change
# How much further apart MiniLM puts two texts than the Universal Sentence Encoder: benchmarks/similarity_threshold.py.
_STRETCH = 1.43


def from_use(cosine: float) -> float:
    """The threshold that stands in for a cosine of the Universal Sentence Encoder."""
    return round(max(0.0, 1 - _STRETCH * (1 - cosine)), 2)


class Constraint:
    """A subclass writes `fits` if it judges each swap alone, in the original text, and otherwise `allows`."""

    by_swap: ClassVar[bool] = True

    def fits(self, words: Sequence[str], index: int, new: str) -> bool:
        raise NotImplementedError

    def allows(self, context: Context, variants: Sequence[Swaps]) -> Asking[Sequence[bool]]:
        yield from ()
        return [all(self.fits(context.document.words, *swap) for swap in reversed(swaps)) for swaps in variants]


@dataclass(frozen=True)
class SamePartOfSpeech(Constraint):
    nouns_are_verbs: bool

    def fits(self, words: Sequence[str], index: int, new: str) -> bool:
        tags = {UNIVERSAL.get(tag, tag) for tag in (tag_in_place(words, index, word) for word in (words[index], new))}
        return len(tags) == 1 or (self.nouns_are_verbs and tags == {"NOUN", "VERB"})


@dataclass(frozen=True)
class NoAntonym(Constraint):
    """The new word is not the old one's opposite, in any form."""

    def fits(self, words: Sequence[str], index: int, new: str) -> bool:
        return wordnet().antonyms(words[index]).isdisjoint(wordnet().lemmas(new))


@dataclass(frozen=True)
class Fluent(Constraint):
    """A language model must find each new word, after the original's words before it, nearly as likely as the old."""

    model: str
    max_drop: float  # in log-probability

    def allows(self, context: Context, variants: Sequence[Swaps]) -> Asking[Sequence[bool]]:
        drops: dict[Swap, float] = context.memo.setdefault(self, {})
        wanted: dict[int, dict[int, list[str]]] = {}
        for index, new in dict.fromkeys(swap for swaps in variants for swap in swaps if swap not in drops):
            wanted.setdefault(index // BLOCK, {}).setdefault(index, [context.document.words[index]]).append(new)
        items = [
            (text, tuple((spans[index % BLOCK], tuple(words)) for index, words in places.items()))
            for (text, spans), places in zip(map(context.block, wanted), wanted.values(), strict=True)
        ]
        replies = yield from context.ask(LanguageModel, self.model, items)
        for places, reply in zip(wanted.values(), replies, strict=True):
            for (index, words), values in zip(places.items(), reply, strict=True):
                drops.update(((index, word), -value) for word, value in zip(words, values, strict=True))
        return [all(drops[swap] < self.max_drop for swap in swaps) for swaps in variants]


def _common_start(old: str, new: str) -> int:
    differences = (place for place, (ours, theirs) in enumerate(zip(old, new, strict=False)) if ours != theirs)
    return next(differences, min(len(old), len(new)))


@dataclass(frozen=True)
class FewCharacters(Constraint):
    """Counts what lies between a word's unchanged ends. For one typo, that is the Levenshtein distance."""

    by_swap = False

    most: int

    def allows(self, context: Context, variants: Sequence[Swaps]) -> Asking[Sequence[bool]]:
        yield from ()

        def changed(old: str, new: str) -> int:
            head = _common_start(old, new)
            tail = _common_start(old[head:][::-1], new[head:][::-1])
            return max(len(old), len(new)) - head - tail

        words = context.document.words
        return [sum(changed(words[index], new) for index, new in swaps) <= self.most for swaps in variants]


@dataclass(frozen=True)
class Similar(Constraint):
    """The cosine between sentence embeddings must be at least `threshold`.

    Args:
        scope: `text` compares the whole texts. `newest` compares the window around the newest swap with the original's,
            and `step` with what it was before that swap; both pass a text that is shorter than a window.
    """

    by_swap = False

    encoder: str
    threshold: float
    scope: Literal["text", "newest", "step"]

    def _pairs(self, context: Context, swaps: Swaps) -> list[tuple[str, str]]:
        document = context.document
        if self.scope == "text":
            return [(document.excerpt((), 0, context.visible), document.excerpt(swaps, 0, context.visible))]
        if not swaps or len(document.words) < WINDOW:
            return []
        before = swaps[:-1] if self.scope == "step" else ()
        newest, _ = swaps[-1]
        window = document.around(newest, WINDOW)
        return [(document.excerpt(before, *window), document.excerpt(swaps, *window))]

    def cosines(self, context: Context, variants: Sequence[Swaps]) -> Asking[np.ndarray]:
        pairs = [self._pairs(context, swaps) for swaps in variants]
        texts = [text for found in pairs for pair in found for text in pair]
        embeddings = yield from context.ask(SentenceEncoder, self.encoder, texts)
        vectors = dict(zip(texts, embeddings, strict=True))
        return np.array([min((vectors[old] @ vectors[new] for old, new in found), default=1.0) for found in pairs])

    def allows(self, context: Context, variants: Sequence[Swaps]) -> Asking[Sequence[bool]]:
        cosines = yield from self.cosines(context, variants)
        return (cosines >= self.threshold).tolist()


def allowed(constraints: Sequence[Constraint], context: Context, variants: Sequence[Swaps]) -> Asking[list[int]]:
    """The places of the variants that pass. Each constraint sees only what the earlier ones have passed."""
    places = list(range(len(variants)))
    for constraint in constraints:
        verdicts = yield from constraint.allows(context, [variants[place] for place in places])
        places = [place for place, verdict in zip(places, verdicts, strict=True) if verdict]
    return places
