"""Defenses: what they add to the training data, and how they perturb it."""

from textward.defenses.base import Defense, Pool
from textward.defenses.perturbation import Perturbation, SynonymPerturbation

__all__ = ["Defense", "Perturbation", "Pool", "SynonymPerturbation"]
