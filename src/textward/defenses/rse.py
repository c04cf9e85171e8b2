"""Random Substitution Encoding."""

from dataclasses import dataclass

from textward.defenses.base import Defense
from textward.defenses.perturbation import SynonymPerturbation
from textward.errors import TextwardError
from textward.settings import Share


@dataclass(frozen=True, kw_only=True)
class RSE(Defense):
    """Wang et al. 2020: every text gets random synonyms, at a rate drawn between two bounds.

    As in the RAT paper's comparison, it acts in training only, so the model is deterministic.
    """

    name = "rse"

    min_wrr: Share = 0.1
    max_wrr: Share = 0.25

    def perturbation(self) -> SynonymPerturbation:
        if self.min_wrr > self.max_wrr:
            raise TextwardError(f"min_wrr={self.min_wrr} is above max_wrr={self.max_wrr}. Set both.")
        return SynonymPerturbation(1.0, (self.min_wrr, self.max_wrr), self.protected)
