"""DeepWordBug."""

from dataclasses import dataclass

from textward.attacks.base import Attack
from textward.attacks.queries import Search, Target
from textward.attacks.searches import by_importance
from textward.settings import Count
from textward.threats.constraints import Constraint, FewCharacters
from textward.threats.sources import Source, Typos


@dataclass(frozen=True, kw_only=True)
class DeepWordBug(Attack):
    """Gao et al., IEEE SPW 2018, with its Replace-1 score.

    In order of what hiding them does, words get the most harmful of four random typos.
    """

    lazy = True

    max_characters: Count = 30

    def own_sources(self) -> list[Source]:
        return [Typos()]

    def own_constraints(self) -> list[Constraint]:
        return [FewCharacters(self.max_characters)]

    def search(self, target: Target) -> Search:
        return by_importance(target, "unknown")
