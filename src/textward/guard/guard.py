"""A model with its repairs and its detector."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from textward import api
from textward.attacks.adaptive import Evasion
from textward.detectors import Detector, Finding, stored
from textward.errors import TextwardError
from textward.guard.reading import Judgement, Reader
from textward.models import Classifier, checkpoint
from textward.models.neural import NeuralClassifier
from textward.text import as_texts

TEXTS_AT_ONCE = 1024
_FLAGGED = np.log([1e-9, 1 - 1e-9])  # to a filter, a flagged text is as good as raised


@dataclass(frozen=True)
class Verdict:
    label: str
    probability: float  # of that label
    suspicion: float | None  # the detector's score, if there is a detector
    flagged: bool  # whether the text looks disguised or attacked
    suspect_words: list[str] | None  # if the detector flagged it, the most suspicious first
    reasons: list[str]  # what the guard found, in words


class Guard:
    """Labels texts as a person would read them, and flags those that look disguised or attacked.

    Args:
        model: a model, or anything that `textward.load` takes.
        detector: a fitted detector, or the name of one in the checkpoint, or `none`. None: the first there, if any.
    """

    def __init__(self, model: Classifier | str | Path, detector: Detector | str | None = None) -> None:
        self.model = model if isinstance(model, Classifier) else api.load(model)
        self.read = Reader(self.model)
        self.detector: Detector | None = None
        if isinstance(detector, Detector):
            if detector.model is not self.model or detector.threshold is None:
                raise TextwardError("Give the guard a detector that was made for this model, and then fitted.")
            self.detector = detector
        elif detector != "none" and (detector or stored.names(self.model)):
            self.detector = stored.stored(self.model, detector)

    def __call__(self, texts: Iterable[str]) -> list[Verdict]:
        return list(self.stream(as_texts(texts)))

    def stream(self, texts: Iterable[str]) -> Iterator[Verdict]:
        """A verdict for each text, in order, holding only a batch of them in memory."""
        if isinstance(texts, str):
            as_texts(texts)
        rest = iter(texts)
        while batch := as_texts(islice(rest, TEXTS_AT_ONCE)):
            judged = self.judge(batch)
            classes = self.model.decision.classes(np.array([judgement.log_proba for judgement, _ in judged]))
            for text, (judgement, finding), number in zip(batch, judged, classes.tolist(), strict=True):
                yield Verdict(
                    label=self.model.labels[number],
                    probability=math.exp(judgement.log_proba[number]),
                    suspicion=finding.score if finding else None,
                    flagged=judgement.flagged,
                    suspect_words=self._suspect_words(text, finding) if finding else None,
                    reasons=judgement.reasons,
                )

    def judge(self, texts: Sequence[str]) -> list[tuple[Judgement, Finding | None]]:
        """What reading each text gives, with the detector's flag added, and the detector's own finding."""
        judgements = self.read(texts)
        if self.detector is None:
            return [(judgement, None) for judgement in judgements]
        findings = self.detector.inspect(texts)
        for judgement, finding in zip(judgements, findings, strict=True):
            if self._is_suspicious(finding):
                judgement.flagged = True
                judgement.reasons.append(f"{self.detector.name} finds the text suspicious")
        return list(zip(judgements, findings, strict=True))

    def _is_suspicious(self, finding: Finding) -> bool:
        assert self.detector is not None and self.detector.threshold is not None
        return bool(finding.score > self.detector.threshold)

    def _suspect_words(self, text: str, finding: Finding) -> list[str]:
        if not (self.detector and self._is_suspicious(finding)):
            return []
        words = self.detector.view(self.model.seen(text)).words
        return [words[index] for index in finding.suspects]

    def as_model(self) -> "GuardedModel":
        return GuardedModel(self)

    def save(self, path: str | Path) -> None:
        """Write a new checkpoint that holds the model and the detector."""
        if self.detector is None or Path(path).exists():
            raise TextwardError(f"Cannot save to {path}: it needs a detector, and a name that is not taken.")
        if not (isinstance(self.model, NeuralClassifier) and stored.storable(self.detector)):
            raise TextwardError(
                "Only textward's own detectors can be saved, and only with a model that is not a black box."
            )
        stored.store(self.model, [self.detector])
        checkpoint.save(self.model, path)


class GuardedModel(Classifier):
    """A guard as an attacker meets it: a black box, on which a success must also go unflagged."""

    def __init__(self, guard: Guard) -> None:
        self.guard = guard
        self.labels = guard.model.labels
        self.filter = guard.model.filter
        self.device = guard.model.device
        self.evasion = None if self.filter else Evasion(self._flags, threshold=0.5, spread=0.5)

    def _flags(self, texts: list[str]) -> np.ndarray:
        return np.array([verdict.flagged for verdict in self.guard(texts)], float)

    def _log_proba(self, inputs: Sequence[str], fast: bool) -> np.ndarray:
        if not self.filter:
            return np.array([judgement.log_proba for judgement in self.guard.read(inputs)])
        judged = self.guard.judge(inputs)
        return np.array([_FLAGGED if judgement.flagged else judgement.log_proba for judgement, _ in judged])
