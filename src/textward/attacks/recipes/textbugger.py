"""TextBugger."""

from dataclasses import dataclass
from random import Random

from textward.attacks.base import Attack
from textward.attacks.queries import Search, Target
from textward.attacks.searches import by_importance
from textward.lexicons import typos
from textward.settings import Share
from textward.threats.constraints import Constraint, Similar, from_use
from textward.threats.sources import Source, Typos


def _bugs(word: str, rng: Random) -> list[str]:
    slips = typos.lengthened(word, True, rng, " "), typos.shortened(word, True), typos.transposed(word, True)
    return typos.one_of_each(rng, *slips) + typos.disguised(word)


@dataclass(frozen=True, kw_only=True)
class TextBugger(Attack):
    """Li et al., NDSS 2019, in its black-box form, without first ranking sentences.

    In order of what deleting them does, words are split, misspelt, given look-alike letters or swapped for a neighbour.
    """

    lazy = True

    min_similarity: Share = from_use(0.8)

    def own_sources(self) -> list[Source]:
        return [Typos(_bugs), self.nearest(5, min_cosine=-1)]

    def own_constraints(self) -> list[Constraint]:
        return [Similar(self.encoder, self.min_similarity, "text")]

    def search(self, target: Target) -> Search:
        return by_importance(target, "deletion")
