"""Adversarial examples for natural language classification."""

import math
from dataclasses import dataclass

from textward.attacks.base import Attack
from textward.attacks.queries import Search, Target
from textward.attacks.searches import greedy
from textward.settings import Positive, PositiveShare
from textward.threats.constraints import Constraint, Fluent
from textward.threats.sources import Source


@dataclass(frozen=True, kw_only=True)
class Kuleshov(Attack):
    """Kuleshov et al. 2018.

    Greedily swaps in neighbours that a language model finds nearly as likely, until a wrong class has 70%. Its bound on
    the shift of the mean word vector is left out: near neighbours in half of the words all but never reach it.

    Args:
        max_drop: how far a word's log-probability may fall.
    """

    target_score: PositiveShare | None = 0.3
    language_model: str = "openai-community/gpt2"
    max_drop: Positive = 2.0

    def own_sources(self) -> list[Source]:
        return [self.nearest(15, min_cosine=-1)]

    def own_constraints(self) -> list[Constraint]:
        return [Fluent(self.language_model, self.max_drop)]

    def own_cap(self, words: int) -> int:
        return math.ceil(0.5 * words)

    def search(self, target: Target) -> Search:
        return greedy(target)
