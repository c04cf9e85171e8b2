"""A black box: any function from texts to probabilities."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from textward.errors import TextwardError, first_line
from textward.models.classifier import Classifier

_SUM_TOLERANCE = 0.02  # half-precision and rounded probabilities do not add up exactly


class FunctionClassifier(Classifier):
    """Calls `function` on lists of at most `batch_size` texts of like length."""

    def __init__(self, function: Callable[[list[str]], Any], labels: Sequence[str], batch_size: int = 64) -> None:
        if isinstance(labels, str) or len(set(labels)) < max(2, len(labels)):
            raise TextwardError(f"labels must list two or more different class names, not {labels!r}.")
        if batch_size < 1:
            raise TextwardError(f"batch_size must be at least 1, not {batch_size}.")
        self.function = function
        self.labels = tuple(map(str, labels))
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
        in_range = not ((scores < 0) | (scores > 1)).any()
        if in_range and len(self.labels) == 2 and scores.shape in ((len(texts),), (len(texts), 1)):
            raise TextwardError(
                f"The model returned the shape {scores.shape}: one score a text. For a sigmoid's score p, return the "
                "row [1 - p, p]."
            )
        if scores.shape != (len(texts), len(self.labels)):
            raise TextwardError(
                f"The model returned the shape {scores.shape} for {len(texts)} texts and {len(self.labels)} "
                "classes. Return a row a text, with a probability for every class."
            )
        adds_up = not (abs(scores.sum(1) - 1) > _SUM_TOLERANCE).any()
        if in_range and not adds_up:
            raise TextwardError(
                "The model's scores do not add up to 1, so they may be a sigmoid for each label. textward needs one "
                "class a text: take the score p of the label that matters, and return the row [1 - p, p]."
            )
        if (scores < 0).any() or not adds_up:
            raise TextwardError("The model's scores are not probabilities. If they are logits, apply a softmax.")
        return scores
