"""TextFooler."""

from dataclasses import dataclass

from textward.attacks.base import Attack
from textward.attacks.queries import Search, Target
from textward.attacks.searches import by_importance
from textward.settings import Share
from textward.threats.constraints import Constraint, SamePartOfSpeech, Similar, from_use
from textward.threats.sources import Source


@dataclass(frozen=True, kw_only=True)
class TextFooler(Attack):
    """Jin et al., AAAI 2020.

    In order of what deleting them does, words become counter-fitted neighbours of the same part of speech that
    change the meaning of their surroundings little. The stop words are NLTK's, not the authors'.
    """

    lazy = True

    min_similarity: Share = from_use(0.878)

    def own_sources(self) -> list[Source]:
        return [self.nearest(50, min_cosine=0.5)]

    def own_constraints(self) -> list[Constraint]:
        return [SamePartOfSpeech(nouns_are_verbs=True), Similar(self.encoder, self.min_similarity, "step")]

    def search(self, target: Target) -> Search:
        return by_importance(target, "deletion")
