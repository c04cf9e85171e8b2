"""Probability Weighted Word Saliency."""

import numpy as np

from textward.attacks.base import Attack
from textward.attacks.queries import Scores, Search, Target
from textward.attacks.searches import in_order
from textward.attacks.ties import ranking


class PWWS(Attack):
    """Ren et al., ACL 2019, as TextAttack 0.3.11 runs it: with no named-entity swaps.

    Words are ranked once, by the softmax of their saliency times the effect of their best synonym. In that
    order, each gets its best synonym if that helps. Words without synonyms are not queried: they change only
    the softmax's denominator, not the order.
    """

    name = "pwws"

    def search(self, target: Target) -> Search:
        indices = list(target.candidates)
        masked = [((index, target.unknown_token),) for index in indices]
        swapped = [((index, word),) for index in indices for word in target.candidates[index]]
        answer = yield Scores([(), *masked, *swapped])

        log_wrong = -np.logaddexp(0, -answer.scores[1:])  # log(1 - P(true class))
        saliency = np.exp(log_wrong[: len(indices)])
        starts = np.cumsum([0, *map(len, target.candidates.values())])[:-1]
        log_effect = np.maximum.reduceat(log_wrong[len(indices) :], starts)

        yield from in_order(target, (indices[place] for place in ranking(saliency + log_effect)), answer.scores[0])
