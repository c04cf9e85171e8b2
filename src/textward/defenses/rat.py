"""Robust Adversarial Training."""

from dataclasses import dataclass

from textward.defenses.at import AT
from textward.defenses.perturbation import SynonymPerturbation
from textward.settings import Share


@dataclass(frozen=True, kw_only=True)
class RAT(AT):
    """The RAT paper's method: AT's pool, and fresh random synonyms in some of the texts every epoch.

    Args:
        trr: the text replacement rate: each text's chance of being perturbed in an epoch.
        wrr: the word replacement rate: the share of a perturbed text's words that change.
    """

    name = "rat"

    trr: Share = 0.25
    wrr: Share = 0.25

    def perturbation(self) -> SynonymPerturbation:
        return SynonymPerturbation(self.trr, (self.wrr, self.wrr), self.protected)
