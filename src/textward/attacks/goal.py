"""When an attack has succeeded."""

from dataclasses import dataclass

import numpy as np

from textward.attacks.queries import Answer
from textward.attacks.ties import TOLERANCE
from textward.models.decision import Decision


@dataclass(frozen=True)
class Goal:
    """Have the model predict the class `wanted`, or any but `label`, with `label`'s probability under `ceiling`."""

    decision: Decision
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
        """The score is the margin against this class, times this sign."""
        return (self.label, 1) if self.wanted is None else (self.wanted, -1)

    def judge(self, log_proba: np.ndarray) -> Answer:
        """The goal must be met by more than rounding error, so that a success holds in any batch."""
        pivot, sign = self.pivot
        met = -sign * self.decision.lead(log_proba, pivot) > TOLERANCE
        if self.ceiling is not None:
            met &= log_proba[:, self.label] < np.log(self.ceiling) - TOLERANCE
        return Answer(-sign * self.decision.margin(log_proba, pivot), met)
