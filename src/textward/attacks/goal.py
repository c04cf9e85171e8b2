"""When an attack has succeeded."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from textward.attacks.queries import Answer
from textward.attacks.ties import TOLERANCE

_PAST_THE_GOAL = 1000  # puts any variant that fools the model ahead of all that do not
_HIDING = 3.0  # log-odds that a fooling variant will give up to lower its suspicion by one spread


@dataclass(frozen=True)
class Watch:
    """A detector that a success must slip past: its scores, its threshold, and the spread of clean texts' scores."""

    suspicion: Callable[[list[str]], np.ndarray]
    threshold: float
    spread: float

    def weigh(self, answer: Answer, suspicion: np.ndarray, caution: float) -> Answer:
        """The objective of an adaptive search. Before the model is fooled, excess suspicion costs `caution`."""
        excess = (suspicion - self.threshold) / self.spread
        scores = answer.scores + np.where(answer.met, _PAST_THE_GOAL - _HIDING * excess, -caution * excess.clip(min=0))
        return Answer(scores, answer.met & (excess <= 0))


@dataclass(frozen=True)
class Goal:
    """Have the model predict the class `wanted`, or any but `label`, with `label`'s probability under `ceiling`."""

    label: int
    wanted: int | None
    ceiling: float | None

    @property
    def score(self) -> float:
        """About where the score meets the goal."""
        ceiling = min(0.5, self.ceiling or 0.5)
        return float(np.log((1 - ceiling) / ceiling))

    @property
    def pivot(self) -> tuple[int, int]:
        """The score is the log-odds against this class, times this sign."""
        return (self.label, 1) if self.wanted is None else (self.wanted, -1)

    def judge(self, log_proba: np.ndarray) -> Answer:
        """The goal must be met by more than rounding error, so that a success holds in any batch."""
        pivot, sign = self.pivot
        own, others = log_proba[:, pivot], log_proba.copy()
        others[:, pivot] = -np.inf
        met = sign * (others.max(1) - own) > TOLERANCE
        if self.ceiling is not None:
            met &= log_proba[:, self.label] < np.log(self.ceiling) - TOLERANCE
        return Answer(sign * (np.logaddexp.reduce(others, axis=1) - own), met)
