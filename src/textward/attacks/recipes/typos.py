"""The family of typo attacks."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

from textward.attacks.base import Attack
from textward.attacks.queries import Search, Target
from textward.attacks.recipes.guided import Guided
from textward.attacks.searches import by_importance
from textward.models import Classifier
from textward.threats.sources import Source, Typos


@dataclass(frozen=True, kw_only=True)
class TypoFamily(Guided):
    """One slip in each changed word: by `guided` where there are gradients, and then by what deleting a word does."""

    name = "typos"
    needs_gradients = False

    def own_sources(self) -> list[Source]:
        return [Typos()]

    def stages(self, model: Classifier) -> Sequence[Attack]:
        shared = {field.name: getattr(self, field.name) for field in dataclasses.fields(Attack)}
        black_box = _ByDeletion(**shared)
        return [self, black_box] if model.has_gradients else [black_box]


class _ByDeletion(Attack):
    name = "deletion"
    abstract = True  # it is no choice of its own
    lazy = True

    def own_sources(self) -> list[Source]:
        return [Typos()]

    def search(self, target: Target) -> Search:
        return by_importance(target, "deletion")
