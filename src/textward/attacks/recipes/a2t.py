"""Attacking to Training."""

import math
from dataclasses import dataclass

from textward.attacks.base import Attack
from textward.attacks.queries import Search, Target
from textward.attacks.searches import by_importance
from textward.settings import Share
from textward.threats.constraints import Constraint, SamePartOfSpeech, Similar
from textward.threats.sources import Source


@dataclass(frozen=True, kw_only=True)
class A2T(Attack):
    """Yoo and Qi, Findings of EMNLP 2021. With `candidates=masked_lm`, it is close to their A2T-MLM.

    One backward pass ranks the words, which become close neighbours of the same part of speech.
    """

    needs_gradients = True
    lazy = True

    min_similarity: Share = 0.9

    def own_sources(self) -> list[Source]:
        return [self.nearest(20, min_cosine=0.8)]

    def own_constraints(self) -> list[Constraint]:
        return [SamePartOfSpeech(nouns_are_verbs=False), Similar(self.encoder, self.min_similarity, "text")]

    def own_cap(self, words: int) -> int:
        return max(4, math.ceil(0.1 * words))

    def search(self, target: Target) -> Search:
        return by_importance(target, "gradient")
