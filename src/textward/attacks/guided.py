"""The gradient-guided attack."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from textward.attacks.base import Attack, Claim, Gains, Scores, Search, Target
from textward.attacks.ties import TOLERANCE, best, ranking
from textward.settings import Count, Share
from textward.text import Swaps

_STRIDES_IN_BUDGET = 4  # a stride spends at most a quarter of the edits left, so tight caps get single steps


@dataclass(frozen=True, kw_only=True)
class Guided(Attack):
    """Descends from HotFlip (Ebrahimi et al., ACL 2018).

    One backward pass ranks every swap by gradient times (new - old embedding). The model itself then scores the
    top ones, and the best is kept. Where none helps, the search looks further down the ranking, so a misleading
    gradient costs time rather than success.

    Args:
        width: how many swaps to score in a step.
        stride: far from the goal, make this share of the swaps that seem needed in one step. With 0, the
            search is slower and changes fewer words.
    """

    name = "guided"
    needs_gradients = True

    width: Count = 4
    stride: Share = 0.5

    def search(self, target: Target) -> Search:
        options = [(index, word) for index, words in target.candidates.items() for word in words]
        indices = np.array([index for index, _ in options])
        swaps: Swaps = ()
        score = (yield Scores([swaps])).scores[0]
        while len(swaps) < min(target.max_edits, len(target.candidates)):
            gains = yield Gains(swaps, options)
            free = np.flatnonzero(~np.isin(indices, [index for index, _ in swaps]))
            ranked = free[ranking(gains[free])]
            leaders = ranked[np.sort(np.unique(indices[ranked], return_index=True)[1])]  # each word's best
            needed = np.searchsorted(gains[leaders].clip(min=0).cumsum(), target.goal_score - score) + 1
            size = min(int(self.stride * needed), (target.max_edits - len(swaps)) // _STRIDES_IN_BUDGET)
            for moves in self._attempts(ranked, leaders[:size]):
                variants = [(*swaps, *(options[option] for option in move)) for move in moves]
                answer = yield Scores(variants)
                choice = best(answer.scores)
                if answer.scores[choice] > score + TOLERANCE:
                    break
            else:
                return
            swaps, score = variants[choice], answer.scores[choice]
            if answer.met[choice]:
                yield Claim(swaps)

    def _attempts(self, ranked: np.ndarray, stride: np.ndarray) -> Iterator[np.ndarray]:
        """Sets of moves to try in turn, a move to a row: the stride, then ever more single swaps."""
        if len(stride) > 1:
            yield stride[None]
        start, stop = 0, self.width
        while start < len(ranked):
            yield ranked[start:stop, None]
            start, stop = stop, stop * 4
