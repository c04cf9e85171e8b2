"""The chance that people would accept a swap in its sentence, by a logistic model fitted on SWORDS' votes."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from textward import lexicons
from textward.lexicons import wordnet
from textward.models.slots import Passage, Slot, SlotReader
from textward.text import Document, Swap, Swaps
from textward.text.scanner import fold, match_case
from textward.threats.constraints import Constraint
from textward.threats.context import Asking, Context
from textward.threats.sources import Source

WEIGHTS = Path(lexicons.__file__).parent / "embedded" / "naturalness.json"
MIN_NATURALNESS = 0.4  # chosen on SWORDS' development set, by scripts/fit_naturalness.py
_WORDS = 25  # around a swap
_CHARACTERS = 200  # on either side, so that the passage fits the judge's window twice


def _passage(document: Document, index: int) -> Passage:
    first, stop = document.around(index, _WORDS)
    start, end = document.spans[index]
    left = document.spans[first][0] if first else document.start
    right = document.spans[stop - 1][1] if stop < len(document.words) else len(document.text)
    text = document.text
    return text[max(left, start - _CHARACTERS) : start], text[start:end], text[end : min(right, end + _CHARACTERS)]


def _slots(context: Context, judge: str, indices: Sequence[int]) -> Asking[dict[int, tuple[Slot, Slot]]]:
    distinct = list(dict.fromkeys(indices))
    found = yield from context.ask(SlotReader, judge, [_passage(context.document, index) for index in distinct])
    return dict(zip(distinct, found, strict=True))


def _signals(old: str, new: str, hidden: Slot, in_view: Slot) -> dict[str, float]:
    pieces = hidden.pieces(new)
    hidden_fit, hidden_rank = hidden.standing(new)
    in_view_fit, in_view_rank = in_view.standing(new)
    of_old = set(wordnet().synonyms(old))
    of_new = set(wordnet().synonyms(new))
    return {
        "fit when hidden": hidden_fit,
        "rank when hidden": np.log1p(hidden_rank),
        "fit in view": in_view_fit,
        "rank in view": np.log1p(in_view_rank),
        "several pieces": len(pieces) > 1,
        "fit of several pieces": hidden_fit * (len(pieces) > 1),
        "rarity": np.log1p(max(pieces)),  # the judge's vocabulary lists common pieces first
        "synonyms of the old word": np.log1p(len(of_old)),
        "synonyms of the new word": np.log1p(len(of_new)),
        "shared synonyms": len(of_old & of_new) / (1 + len(of_old | of_new)),
        "is a synonym": not of_old.isdisjoint(wordnet().lemmas(new)),
    }


def signals(context: Context, judge: str, swaps: Sequence[Swap]) -> Asking[list[dict[str, float]]]:
    """What the model weighs. Each swap is taken alone, in the original text."""
    slots = yield from _slots(context, judge, [index for index, _ in swaps])
    return [_signals(context.document.words[index], fold(new), *slots[index]) for index, new in swaps]


@cache
def _fitted() -> tuple[dict[str, float], float]:
    stored = json.loads(WEIGHTS.read_bytes())
    return stored["weights"], stored["intercept"]


def naturalness(context: Context, judge: str, swaps: Sequence[Swap]) -> Asking[list[float]]:
    weights, intercept = _fitted()
    rows = yield from signals(context, judge, swaps)
    log_odds = np.array([intercept + sum(weights[name] * value for name, value in row.items()) for row in rows])
    return (1 / (1 + np.exp(-log_odds))).tolist()


@dataclass(frozen=True)
class Natural(Constraint):
    """Every swap must have at least the chance `least` of being accepted."""

    judge: str
    least: float

    def allows(self, context: Context, variants: Sequence[Swaps]) -> Asking[Sequence[bool]]:
        known: dict[Swap, float] = context.memo.setdefault((self, context.fast), {})
        new = list(dict.fromkeys(swap for swaps in variants for swap in swaps if swap not in known))
        chances = yield from naturalness(context, self.judge, new)
        known.update(zip(new, chances, strict=True))
        return [all(known[swap] >= self.least for swap in swaps) for swaps in variants]


@dataclass
class Suggested(Source):
    """The judge's own likeliest words. They cost nothing more than judging the place does."""

    change = "swap words for those that a masked language model predicts"
    guesses = True

    name: str
    count: int = 20

    def covers(self, word: str) -> bool:
        return bool(wordnet().candidates(word))  # or no word of the judge's could be linked to it

    def most(self, word: str) -> int:
        return self.count

    def offer(self, context: Context, indices: Sequence[int], swaps: Swaps) -> Asking[list[Sequence[str]]]:
        slots = yield from _slots(context, self.name, indices)
        words = context.document.words
        return [[match_case(new, words[index]) for new in slots[index][0].likeliest(self.count)] for index in indices]
