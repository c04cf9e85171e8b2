"""Adversarial training."""

from dataclasses import dataclass

from textward.attacks import Attack
from textward.defenses.base import Defense
from textward.defenses.pool import Pool
from textward.settings import Positive, PositiveShare, Selection


@dataclass(frozen=True, kw_only=True)
class AT(Defense):
    """The RAT paper's AT baseline: train on the data plus a fixed pool made against a plain model.

    Args:
        attack: what makes the pool.
        extra: the pool's size, as a share of the training set.
        max_rate: each example changes less than this share of its words.
    """

    name = "at"

    attack: Selection = "pwws"
    extra: Positive = 0.1
    max_rate: PositiveShare = 0.25

    def pool(self) -> Pool:
        attack = Attack.choose_one(self.attack, "defense.attack.", max_rate=self.max_rate, protect=self.protect)
        return Pool(attack.make(), self.extra)
