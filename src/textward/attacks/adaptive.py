"""Attacks that know about a detector."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from textward.attacks.base import Attack
from textward.attacks.cascade import Cascade
from textward.attacks.queries import Answer
from textward.errors import TextwardError

MAX_RATE = 0.2
_PAST_THE_GOAL = 1000  # puts any variant that fools the model ahead of all that do not
_HIDING = 3.0  # log-odds that a fooling variant will give up to lower its suspicion by one spread


@dataclass(frozen=True)
class Evasion:
    """A detector that a success must evade: its scores, its threshold, and the spread of clean texts' scores."""

    suspicion: Callable[[list[str]], np.ndarray]
    threshold: float
    spread: float

    def objective(self, answer: Answer, suspicion: np.ndarray, caution: float) -> Answer:
        """What an adaptive search climbs. Before the model is fooled, excess suspicion costs `caution`."""
        excess = (suspicion - self.threshold) / self.spread
        once_fooled = _PAST_THE_GOAL - _HIDING * excess
        before_that = -caution * excess.clip(min=0)
        return Answer(answer.scores + np.where(answer.met, once_fooled, before_that), answer.met & (excess <= 0))


def adaptive(attack: Attack) -> Attack:
    """The form of `attack` to run with an `Evasion`. It changes at most 20% of words (TextDefense, section 6.1)."""
    if not attack.native:
        raise TextwardError(f"The {attack.name} attack cannot be made adaptive. Use a native recipe.")
    if isinstance(attack, Cascade):  # `standard` is frozen, and this is no longer it
        attack = Cascade(**{name: value for name, value in attack.settings().items() if name != "version"})
    return replace(attack, max_rate=min(attack.max_rate or 1, MAX_RATE))
