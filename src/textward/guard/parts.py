"""Cuts a text into parts, so that no stretch of it is diluted by the rest or lies beyond the model's window."""

import re

from textward.models import Classifier

MIN_WORDS = 3  # in a part. A shorter sentence says too little to be judged alone.

# A sentence may lack its full stop, so a capitalised word before a plain one begins the next.
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n\s*|(?<=[^.\s]) (?=[A-Z][a-z]* [a-z])")
_SHORTEST_HALF = 16  # characters


def _halves(text: str) -> list[str]:
    """They overlap, so that a phrase at the cut is whole in one of them."""
    overlap = min(len(text) // 8, 100)
    middle = len(text) // 2
    end = text.find(" ", middle + overlap // 2, middle + overlap)
    start = text.rfind(" ", middle - overlap, middle - overlap // 2)
    return [text[: end if end > 0 else middle + overlap], text[start + 1 if start > 0 else middle - overlap :]]


def windows(model: Classifier, text: str) -> list[str]:
    """Stretches that the model sees whole, and that together cover the text."""
    if len(text) < _SHORTEST_HALF or model.sees_all_of(text):
        return [text]
    return [window for half in _halves(text) for window in windows(model, half)]


def sentences(text: str) -> list[str]:
    """A short one is joined to the next, and the last to the one before it."""
    found: list[str] = []
    words = MIN_WORDS
    for sentence in filter(None, _SENTENCE_END.split(text.strip())):
        if words < MIN_WORDS:
            found[-1] += f" {sentence}"
            words += len(sentence.split())
        else:
            found.append(sentence)
            words = len(sentence.split())
    if words < MIN_WORDS and len(found) > 1:
        found[-2:] = [" ".join(found[-2:])]
    return found
