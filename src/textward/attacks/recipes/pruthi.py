"""Combating adversarial misspellings."""

from dataclasses import dataclass
from random import Random

from textward.attacks.base import Attack
from textward.attacks.queries import Search, Target
from textward.attacks.searches import greedy
from textward.lexicons import typos
from textward.settings import Count
from textward.threats.sources import Source, Typos


def _inner_slips(word: str, rng: Random) -> list[str]:
    if len(word) < 4:
        return []
    return (
        typos.transposed(word, True)
        + typos.shortened(word, True)
        + typos.lengthened(word, True, rng)
        + typos.mistyped(word)
    )


@dataclass(frozen=True, kw_only=True)
class Pruthi(Attack):
    """Pruthi et al., ACL 2019.

    Tries swapping, dropping, adding and mistyping each inner letter of each word of four letters or more.
    """

    max_words: Count = 1

    def own_sources(self) -> list[Source]:
        return [Typos(_inner_slips)]

    def own_cap(self, words: int) -> int:
        return self.max_words

    def search(self, target: Target) -> Search:
        return greedy(target)
