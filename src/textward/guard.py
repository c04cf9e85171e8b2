"""A model with its detector, for deployment."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from textward import api
from textward.detectors import Detector, stored
from textward.errors import TextwardError
from textward.models import Classifier, checkpoint
from textward.models.neural import NeuralClassifier
from textward.text import as_texts

TEXTS_AT_ONCE = 1024


@dataclass(frozen=True)
class Verdict:
    label: str
    probability: float  # of that label
    suspicion: float | None  # these three are None with no detector
    flagged: bool | None
    suspect_words: list[str] | None  # of a flagged text, the most suspicious first


class Guard:
    """Labels texts, and flags those that look attacked.

    Args:
        model: a model, or anything that `textward.load` takes.
        detector: a fitted detector, or the name of one in the checkpoint. None: the first there. `none`: only label.
    """

    def __init__(self, model: Classifier | str | Path, detector: Detector | str | None = None) -> None:
        self.model = model if isinstance(model, Classifier) else api.load(model)
        self.detector: Detector | None = None
        if isinstance(detector, Detector):
            if detector.model is not self.model or detector.threshold is None:
                raise TextwardError("Give the guard a detector that was made for this model, and then fitted.")
            self.detector = detector
        elif detector != "none":
            self.detector = stored.stored(self.model, detector)

    def __call__(self, texts: Iterable[str]) -> list[Verdict]:
        return list(self.stream(as_texts(texts)))

    def stream(self, texts: Iterable[str]) -> Iterator[Verdict]:
        """A verdict for each text, in order, holding only a batch of them in memory."""
        if isinstance(texts, str):
            as_texts(texts)
        rest = iter(texts)
        while batch := list(islice(rest, TEXTS_AT_ONCE)):
            log_proba = self.model.predict_log_proba(batch)
            predicted = zip(log_proba, self.model.decision.classes(log_proba), strict=True)
            labels = [(self.model.labels[number], float(np.exp(row[number]))) for row, number in predicted]
            if self.detector is None or self.detector.threshold is None:
                yield from (Verdict(*label, None, None, None) for label in labels)
                continue
            for text, label, finding in zip(batch, labels, self.detector.inspect(batch), strict=True):
                flagged = bool(finding.score > self.detector.threshold)
                words = self.model.view(text).words if flagged else []
                yield Verdict(*label, finding.score, flagged, [words[index] for index in finding.suspects if flagged])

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
