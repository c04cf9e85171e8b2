"""A filter: one class matters, and a score that reaches a threshold raises it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch

from textward.data.classes import class_key
from textward.errors import TextwardError, unknown
from textward.models.decision import Classes

DEFAULT_THRESHOLD = 0.5
POSITIVE = 1  # the number of the class that a filter raises


@dataclass(frozen=True)
class Filter:
    """The `Decision` between two classes: `positive`, and all else that the model scores.

    Args:
        scored: the model's own classes.
        independent: whether each has a sigmoid of its own, as in a multi-label model.
    """

    scored: tuple[str, ...]
    positive: str
    threshold: float
    independent: bool = False

    @classmethod
    def of(
        cls, scored: Sequence[str], positive: str | None, threshold: float | None, independent: bool = False
    ) -> Self | None:
        """From a user's settings. None if they ask for no filter."""
        if positive is None:
            if threshold is not None:
                raise TextwardError("A threshold is for the score of one class. Name it, as in positive=toxic.")
            return None
        threshold = DEFAULT_THRESHOLD if threshold is None else threshold
        if isinstance(threshold, bool) or not isinstance(threshold, int | float) or not 0 < threshold < 1:
            raise TextwardError(f"threshold={threshold!r} must be a probability between 0 and 1.")
        positive = str(positive)
        if len(scored) < 2:  # one score has no need of a name, so it takes the user's
            return cls((positive,), positive, threshold, independent=True)
        matches = [name for name in scored if name == positive]
        matches = matches or [name for name in scored if class_key(name) == class_key(positive)]
        if len(matches) != 1:
            raise unknown("positive class", positive, scored)
        return cls(tuple(scored), matches[0], threshold, independent)

    @property
    def place(self) -> int:
        """Of the positive class, among those that the model scores."""
        return self.scored.index(self.positive)

    @property
    def labels(self) -> tuple[str, str]:
        if len(self.scored) == 2 and not self.independent:
            return self.scored[1 - self.place], self.positive
        return f"not {self.positive}", self.positive

    def two_logits(self, logits: torch.Tensor) -> torch.Tensor:
        """The logits of `labels`, from those of the model's own classes."""
        own = logits[:, self.place]
        others = torch.cat([logits[:, : self.place], logits[:, self.place + 1 :]], dim=1)
        rest = torch.zeros_like(own) if self.independent else others.logsumexp(1)
        return torch.stack([rest, own], dim=1)

    def two_probabilities(self, scores: np.ndarray) -> np.ndarray:
        """The same for a black box. A softmax's other classes keep the digits that `1 - score` would round away."""
        own = scores[:, self.place]
        others = np.delete(scores, self.place, axis=1).sum(1)
        rounded_away = (own > 1 - 1e-5) & (others > 0) & (others < 1e-5)
        return np.column_stack([np.where(rounded_away, others, 1 - own), own])

    def excess(self, log_proba: np.ndarray) -> np.ndarray:
        """How far the positive class's log-odds are above the threshold's."""
        return log_proba[:, POSITIVE] - log_proba[:, 0] - (np.log(self.threshold) - np.log(1 - self.threshold))

    def classes(self, log_proba: np.ndarray) -> np.ndarray:
        return (self.excess(log_proba) >= 0).astype(np.int64)

    def lead(self, log_proba: np.ndarray, classes: Classes) -> np.ndarray:
        return self.excess(log_proba) * np.where(classes == POSITIVE, 1, -1)

    def margin(self, log_proba: np.ndarray, classes: Classes) -> np.ndarray:
        return self.lead(log_proba, classes)
