"""Attacking to Training, as a defense."""

from dataclasses import dataclass

from textward.attacks import Attack
from textward.defenses.base import Defense
from textward.defenses.pool import Pool
from textward.settings import Count, Positive, Selection


@dataclass(frozen=True, kw_only=True)
class A2T(Defense):
    """Yoo and Qi, Findings of EMNLP 2021: after some clean epochs, each epoch adds fresh attacks on the model itself.

    Args:
        attack: what makes them. The paper's needs the counter-fitted vectors and a sentence encoder; `guided` does not.
        extra: how many successes to add, as a share of the training set.
        clean_epochs: how many epochs come first.
    """

    name = "a2t"

    attack: Selection = "a2t"
    extra: Positive = 0.2
    clean_epochs: Count = 1

    def pool(self) -> Pool:
        attack = Attack.choose_one(self.attack, "defense.attack.", protect=self.protect)
        return Pool(attack.make(), self.extra, self.clean_epochs)
