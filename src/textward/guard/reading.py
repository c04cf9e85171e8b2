"""Gives each text one verdict from all the ways in which it can be read: as given, repaired, and in parts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from textward.guard.parts import sentences, windows
from textward.guard.repair import Repaired, Repairer
from textward.models import Classifier
from textward.models.filter import POSITIVE

# In log-odds. Both were chosen on Jigsaw's validation data. Larger ones trade false alarms for misses.
_PAST_THE_THRESHOLD = 0.5
_PAST_NEUTRAL = 4.0
_SHORT = 20  # words, which can dilute a positive sentence only so far: about this many log-odds under the threshold
_MOST_DILUTED = -2.0
_NEUTRAL = (
    "It is a table.",
    "I see that now.",
    "They came on Monday.",
    "This is the second one.",
    "What was the time?",
)
_QUOTED = 80  # characters of a text, in a reason
_LISTED = 5  # repairs of one kind, in a reason


@dataclass(slots=True)
class Judgement:
    log_proba: np.ndarray
    flagged: bool
    reasons: list[str]


def _quoted(text: str) -> str:
    """As Python would show it, so that invisible characters appear."""
    return repr(text if len(text) <= _QUOTED else f"{text[:_QUOTED]}…")


def _repairs_in_words(repaired: Repaired, reading: int = 0) -> list[str]:
    by_kind: dict[str, list[str]] = {}
    for repair in repaired.repairs:
        new = repair.options[min(reading, len(repair.options) - 1)]
        by_kind.setdefault(repair.kind, []).append(f"{_quoted(repair.old)} read as {_quoted(new)}")
    return [f"{kind}: {', '.join(list(dict.fromkeys(found))[:_LISTED])}" for kind, found in by_kind.items()]


class _Part(NamedTuple):
    reading: int | None  # the repaired reading that it is from, if any
    margin: float  # by which its log-odds must pass the threshold's


def _raised_by(text: str, part: _Part, log_proba: np.ndarray, repaired: Repaired) -> Judgement:
    flagged = repaired.certain or part.reading is not None
    reasons = _repairs_in_words(repaired, part.reading or 0) if flagged else []
    if text not in repaired.readings:
        reasons.append(f"one part decided: {_quoted(text)}")
    return Judgement(log_proba, flagged, reasons)


class Reader:
    def __init__(self, model: Classifier) -> None:
        self.model = model
        self.repair = Repairer(model.known_words)

    def __call__(self, texts: Sequence[str]) -> list[Judgement]:
        repaired = list(map(self.repair, texts))
        judgements = self._for_a_filter(texts, repaired) if self.model.filter else self._for_classes(texts, repaired)
        for text, judgement in zip(texts, judgements, strict=True):
            if not text.strip():
                judgement.reasons.append("the text is empty")
        return judgements

    def _scored(self, groups: Sequence[Sequence[str]]) -> list[np.ndarray]:
        log_proba = self.model.predict_log_proba([text for group in groups for text in group])
        ends = np.cumsum(list(map(len, groups))).tolist()
        return [log_proba[end - len(group) : end] for group, end in zip(groups, ends, strict=True)]

    @cached_property
    def _sentence_margin(self) -> float:
        """How far past the threshold one sentence must be to decide alone.

        A text has many sentences, and so many chances of a false alarm. Some models also lean to the positive class
        whenever there are few words to go by.
        """
        neutral = self.model.decision.lead(self.model.predict_log_proba(_NEUTRAL), POSITIVE).mean()
        return max(_PAST_THE_THRESHOLD, float(neutral) + _PAST_NEUTRAL)

    def _other_readings(self, text: str, repaired: Repaired, lead: float) -> dict[str, _Part]:
        """All that a filter must see besides the text itself, whose own log-odds lead the threshold's by `lead`."""
        may_be_diluted = lead > _MOST_DILUTED or len(text.split()) > _SHORT
        parts: dict[str, _Part] = {}
        for reading, whole in [(None, text), *enumerate(repaired.readings)]:
            for window in windows(self.model, whole):
                parts.setdefault(window, _Part(reading, 0.0))
            found = sentences(whole) if may_be_diluted or repaired.certain else []
            for sentence in found if len(found) > 1 else ():
                for window in windows(self.model, sentence):
                    parts.setdefault(window, _Part(reading, self._sentence_margin))
        parts.pop(text, None)
        return parts

    def _for_a_filter(self, texts: Sequence[str], repaired: Sequence[Repaired]) -> list[Judgement]:
        """A text is positive if any part of it is, as given or as repaired."""
        decision = self.model.decision
        whole = self.model.predict_log_proba(texts)
        judgements = [
            Judgement(row, found.certain, _repairs_in_words(found) if found.certain else [])
            for row, found in zip(whole, repaired, strict=True)
        ]
        passed = np.flatnonzero(decision.classes(whole) != POSITIVE).tolist()
        leads = decision.lead(whole, POSITIVE).tolist()
        others = {
            row: parts for row in passed if (parts := self._other_readings(texts[row], repaired[row], leads[row]))
        }
        for (row, parts), log_proba in zip(others.items(), self._scored(list(map(list, others.values()))), strict=True):
            excess = decision.lead(log_proba, POSITIVE) - [part.margin for part in parts.values()]
            worst = int(excess.argmax())
            if excess[worst] >= 0:
                judgements[row] = _raised_by(*list(parts.items())[worst], log_proba[worst], repaired[row])
        return judgements

    def _for_classes(self, texts: Sequence[str], repaired: Sequence[Repaired]) -> list[Judgement]:
        """A disguised text is read as repaired. What may be an honest slip only raises a flag, if it matters."""
        read = [found.readings[0] if found.certain else text for text, found in zip(texts, repaired, strict=True)]
        groups = [windows(self.model, text) for text in read]
        log_proba = np.array(list(map(_pooled, self._scored(groups))))
        classes = self.model.decision.classes(log_proba)
        doubtful = [row for row, found in enumerate(repaired) if found.readings and not found.certain]
        mended = self._scored([windows(self.model, repaired[row].readings[0]) for row in doubtful])
        turned = {
            row
            for row, scores in zip(doubtful, mended, strict=True)
            if self.model.decision.classes(_pooled(scores)[None])[0] != classes[row]
        }
        judgements = []
        for row, found in enumerate(repaired):
            flagged = found.certain or row in turned
            reasons = _repairs_in_words(found) if flagged else []
            if len(groups[row]) > 1:
                reasons.append(f"the model would cut this text short, so it was read in {len(groups[row])} parts")
            judgements.append(Judgement(log_proba[row], flagged, reasons))
        return judgements


def _pooled(log_proba: np.ndarray) -> np.ndarray:
    """The windows' geometric mean."""
    if len(log_proba) == 1:
        return log_proba[0]
    mean = log_proba.mean(0)
    return mean - np.logaddexp.reduce(mean)
