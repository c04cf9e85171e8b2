"""What a detector is."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from textward.detectors.thresholds import at_false_positive_rate, best_f1
from textward.errors import TextwardError
from textward.models import Classifier
from textward.progress import progress_bar
from textward.settings import Method
from textward.text import as_texts

_FALSE_POSITIVE_RATE = 0.05
_TEXTS_AT_ONCE = 32


@dataclass(kw_only=True, eq=False)
class Detector(Method):
    """Gives texts a suspicion score from how `model` treats them. A subclass writes `score_batch`."""

    supplied = ("model",)

    model: Classifier = field(kw_only=False)
    threshold: float | None = field(default=None, init=False)

    def score_batch(self, texts: list[str]) -> np.ndarray:
        """The scores of a few texts, inside a float32 session of the model."""
        raise NotImplementedError

    def score(self, texts: Iterable[str], progress: str | None = None) -> np.ndarray:
        """A score a text; higher means more suspicious."""
        texts = as_texts(texts)
        scores = np.empty(len(texts))
        order = sorted(range(len(texts)), key=lambda row: len(texts[row]))
        with self.model.session(), progress_bar(progress, len(texts)) as bar:
            for start in range(0, len(texts), _TEXTS_AT_ONCE):
                rows = order[start : start + _TEXTS_AT_ONCE]
                scores[rows] = self.score_batch([texts[row] for row in rows])
                bar.update(len(rows))
        return scores

    def fit(self, clean_texts: Iterable[str], adversarial_texts: Iterable[str] | None = None) -> Self:
        """Set the threshold: for the best F1 if given attacked texts, or else to flag 5% of the clean ones."""
        clean = self.score(clean_texts)
        adversarial = None if adversarial_texts is None else self.score(adversarial_texts)
        if not len(clean) or (adversarial is not None and not len(adversarial)):
            raise TextwardError("fit got an empty list. Give clean texts, and either attacked texts or None.")
        if adversarial is None:
            self.threshold = at_false_positive_rate(clean, _FALSE_POSITIVE_RATE)
        else:
            self.threshold = best_f1(clean, adversarial)
        return self

    def flag(self, texts: Iterable[str]) -> np.ndarray:
        """Whether each text's score is above the threshold."""
        if self.threshold is None:
            raise TextwardError("The detector has no threshold yet. Call fit first.")
        return self.score(texts) > self.threshold
