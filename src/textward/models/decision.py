"""How a model's scores become a verdict."""

from typing import Protocol

import numpy as np

Classes = np.ndarray | int  # one class for each row, or the same for all


class Decision(Protocol):
    """Each method takes log-probabilities, texts x classes, and gives a number for each text."""

    def classes(self, log_proba: np.ndarray) -> np.ndarray:
        """The verdicts."""

    def lead(self, log_proba: np.ndarray, classes: Classes) -> np.ndarray:
        """How far a class is ahead of any other verdict. It is positive only where that class is the verdict."""

    def margin(self, log_proba: np.ndarray, classes: Classes) -> np.ndarray:
        """A smooth form of `lead`, for searches and detectors to follow."""


def _own_and_others(scores: np.ndarray, classes: Classes) -> tuple[np.ndarray, np.ndarray]:
    places = (np.arange(len(scores)), classes)
    others = scores.copy()
    others[places] = -np.inf
    return scores[places], others


class TopClass:
    """The likeliest class wins. The margin is its log-odds."""

    def classes(self, log_proba: np.ndarray) -> np.ndarray:
        return log_proba.argmax(1)

    def lead(self, log_proba: np.ndarray, classes: Classes) -> np.ndarray:
        own, others = _own_and_others(log_proba, classes)
        return own - others.max(1)

    def margin(self, log_proba: np.ndarray, classes: Classes) -> np.ndarray:
        own, others = _own_and_others(log_proba, classes)
        return own - np.logaddexp.reduce(others, axis=1)
