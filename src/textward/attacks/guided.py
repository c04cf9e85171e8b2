"""The gradient-guided attack."""

from dataclasses import dataclass

import numpy as np

from textward.attacks.base import Attack, Claim, Gains, Scores, Search, Target
from textward.attacks.ties import TOLERANCE, best, ranking
from textward.settings import Count
from textward.text import Swaps


@dataclass(frozen=True, kw_only=True)
class Guided(Attack):
    """Descends from HotFlip (Ebrahimi et al., ACL 2018).

    One backward pass ranks every swap by gradient times (new - old embedding). The top `width` are then
    scored by the model itself, and the best is kept. Where none of them helps, the search looks further down
    the ranking, so a misleading gradient costs time rather than success.
    """

    name = "guided"
    needs_gradients = True

    width: Count = 4

    def search(self, target: Target) -> Search:
        options = [(index, word) for index, words in target.candidates.items() for word in words]
        indices = np.array([index for index, _ in options])
        free = np.ones(len(options), bool)
        swaps: Swaps = ()
        score = (yield Scores([swaps])).scores[0]
        while len(swaps) < target.max_edits and free.any():
            gains = yield Gains(swaps, options)
            left = np.flatnonzero(free)
            ranked = left[ranking(gains[left])]
            start, stop = 0, self.width
            while True:
                if start >= len(ranked):
                    return
                variants = [(*swaps, options[option]) for option in ranked[start:stop]]
                answer = yield Scores(variants)
                choice = best(answer.scores)
                if answer.scores[choice] > score + TOLERANCE:
                    break
                start, stop = stop, stop * 4
            swaps, score = variants[choice], answer.scores[choice]
            free &= indices != swaps[-1][0]
            if answer.met[choice]:
                yield Claim(swaps)
