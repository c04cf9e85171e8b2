"""BERT-based Adversarial Examples."""

from dataclasses import dataclass

from textward.attacks.base import Attack
from textward.attacks.queries import Search, Target
from textward.attacks.searches import by_importance
from textward.settings import Share
from textward.threats.constraints import Constraint, SamePartOfSpeech, Similar, from_use
from textward.threats.sources import Predicted, Source


@dataclass(frozen=True, kw_only=True)
class BAE(Attack):
    """Garg and Ramakrishnan, EMNLP 2020, in the form BAE-R, which replaces words and inserts none.

    In order of what deleting them does, words are masked and refilled by a masked language model.
    """

    lazy = True

    min_similarity: Share = from_use(0.936)

    def own_sources(self) -> list[Source]:
        return [Predicted(self.masked_lm, 50)]

    def own_constraints(self) -> list[Constraint]:
        return [SamePartOfSpeech(nouns_are_verbs=True), Similar(self.encoder, self.min_similarity, "newest")]

    def search(self, target: Target) -> Search:
        return by_importance(target, "deletion")
