"""What a defense is."""

from dataclasses import dataclass

from textward.defenses.perturbation import Perturbation
from textward.defenses.pool import Pool
from textward.settings import Method


@dataclass(frozen=True, kw_only=True)
class Defense(Method):
    """May add a pool of adversarial examples to the training data, and may perturb texts as they are read.

    Args:
        victim: the checkpoint of a plain model, against which the pool and the transfer examples are made.
            Without it, a defended run trains one.
    """

    victim: str | None = None

    def pool(self) -> Pool | None:
        return None

    def perturbation(self) -> Perturbation | None:
        return None
