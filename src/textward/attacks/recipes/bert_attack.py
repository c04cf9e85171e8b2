"""BERT-Attack."""

import math
from dataclasses import dataclass

from textward.attacks.base import Attack
from textward.attacks.queries import Search, Target
from textward.attacks.searches import by_importance
from textward.settings import Count, Share
from textward.threats.constraints import Constraint, NoAntonym, Similar, from_use
from textward.threats.sources import Predicted, Source


@dataclass(frozen=True, kw_only=True)
class BertAttack(Attack):
    """Li et al., EMNLP 2020.

    In order of what hiding them does, words become what a masked language model predicts when it can see them.

    The paper filters out antonyms for sentiment tasks; here WordNet's are left out for every task. A word of several
    pieces gets the likeliest combinations that WordNet knows as words. The authors rank combinations by perplexity
    instead, which takes a second pass and does not rule out a non-word.

    Args:
        count: candidates for each word. The paper has 48, and TextAttack 8.
    """

    name = "bert_attack"
    lazy = True

    count: Count = 8
    min_similarity: Share = from_use(0.2)

    def own_sources(self) -> list[Source]:
        return [Predicted(self.masked_lm, self.count, masked=False)]

    def own_constraints(self) -> list[Constraint]:
        return [NoAntonym(), Similar(self.encoder, self.min_similarity, "text")]

    def own_cap(self, words: int) -> int:
        return math.ceil(0.4 * words)

    def search(self, target: Target) -> Search:
        return by_importance(target, "unknown")
