"""A black box: any function from texts to probabilities."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from textward.errors import TextwardError, first_line
from textward.models.classifier import Classifier
from textward.models.filter import Filter

_SUM_TOLERANCE = 0.02  # half-precision and rounded probabilities do not add up exactly


class FunctionClassifier(Classifier):
    """Calls `function` on lists of at most `batch_size` texts of like length."""

    def __init__(
        self,
        function: Callable[[list[str]], Any],
        labels: Sequence[str],
        batch_size: int = 64,
        positive: str | None = None,
        threshold: float | None = None,
    ) -> None:
        fewest = 2 if positive is None else 0
        if isinstance(labels, str) or len(set(labels)) < max(fewest, len(labels)):
            raise TextwardError(
                f"labels must list two or more different class names, not {labels!r}. For a function that returns one "
                "score, give positive=NAME."
            )
        if batch_size < 1:
            raise TextwardError(f"batch_size must be at least 1, not {batch_size}.")
        self.function = function
        self.filter = Filter.of(tuple(map(str, labels)), positive, threshold)
        self.labels = self.filter.labels if self.filter else tuple(map(str, labels))
        self.batch_size = batch_size

    def _log_proba(self, inputs: Sequence[str], fast: bool) -> np.ndarray:
        probabilities = np.empty((len(inputs), len(self.labels)))
        order = sorted(range(len(inputs)), key=lambda row: len(inputs[row]))
        for start in range(0, len(order), self.batch_size):
            rows = order[start : start + self.batch_size]
            probabilities[rows] = self._call([inputs[row] for row in rows])
        return np.log(probabilities.clip(min=1e-45))

    def _call(self, texts: list[str]) -> np.ndarray:
        returned = self.function(texts)
        if isinstance(returned, torch.Tensor):
            returned = returned.detach().cpu().double().numpy()
        try:
            scores = np.asarray(returned, dtype=float)
        except (TypeError, ValueError) as error:
            raise TextwardError(f"The model must return an array of probabilities ({first_line(error)}).") from error
        if self.filter:
            return self.filter.two_probabilities(_filter_scores(scores, len(texts), self.filter))
        return _class_scores(scores, len(texts), len(self.labels))


def _require_shape(scores: np.ndarray, texts: int, classes: int) -> None:
    if scores.shape != (texts, classes):
        raise TextwardError(
            f"The model returned the shape {scores.shape} for {texts} texts and {classes} classes. Return a row a "
            "text, with a probability for every class in labels."
        )


def _filter_scores(scores: np.ndarray, texts: int, filter: Filter) -> np.ndarray:
    """A column for each class that the model scores. Given only the positive one's, the others stay 0."""
    if scores.shape in ((texts,), (texts, 1)):
        scores = scores.reshape(texts, 1) * (np.arange(len(filter.scored)) == filter.place)
    _require_shape(scores, texts, len(filter.scored))
    if ((scores < 0) | (scores > 1)).any():
        raise TextwardError(
            "The model's scores are not probabilities. If they are logits, apply a sigmoid or a softmax."
        )
    return scores


def _class_scores(scores: np.ndarray, texts: int, classes: int) -> np.ndarray:
    in_range = not ((scores < 0) | (scores > 1)).any()
    if in_range and classes == 2 and scores.shape in ((texts,), (texts, 1)):
        raise TextwardError(
            f"The model returned the shape {scores.shape}: one score a text. Say which class that is for, with "
            "positive=NAME."
        )
    _require_shape(scores, texts, classes)
    adds_up = not (abs(scores.sum(1) - 1) > _SUM_TOLERANCE).any()
    if in_range and not adds_up:
        raise TextwardError(
            "The model's scores do not add up to 1, so they may be a sigmoid for each label. Say which label matters, "
            "with positive=NAME."
        )
    if (scores < 0).any() or not adds_up:
        raise TextwardError("The model's scores are not probabilities. If they are logits, apply a softmax.")
    return scores
