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
        if self.ceiling is None or self.ceiling == 1:
            return 0.0
        own = min(self.label, 1)  # the label's place, were there only two classes
        at_ceiling = np.log([[self.ceiling if place == own else 1 - self.ceiling for place in (0, 1)]])
        return max(0.0, -float(self.decision.margin(at_ceiling, own)[0]))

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
