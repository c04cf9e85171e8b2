"""The attack whose examples people accept."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from textward.attacks.base import Attack
from textward.attacks.queries import Search, Target
from textward.attacks.searches import by_importance
from textward.models import Classifier
from textward.threats.naturalness import Suggested
from textward.threats.sources import Source, Synonyms


@dataclass(frozen=True, kw_only=True)
class NaturalAttack(Attack):
    """WordNet's synonyms, counter-fitted neighbours and a masked language model's words, under strict constraints.

    Words are ranked by the gradient, or on a black box by deleting each. A word's candidates are fetched and judged
    only when its turn comes.
    """

    name = "natural"
    lazy = True

    constraints: Literal["strict"] = "strict"

    def own_sources(self) -> list[Source]:
        return [Synonyms(), self.nearest(), Suggested(self.judge)]

    def stages(self, model: Classifier) -> Sequence[Attack]:
        return [_ByGradient(**self.settings())] if model.has_gradients else [self]

    def search(self, target: Target) -> Search:
        return by_importance(target, "deletion")


class _ByGradient(NaturalAttack):
    name = "natural"
    abstract = True  # it is no choice of its own

    def search(self, target: Target) -> Search:
        return by_importance(target, "gradient")
