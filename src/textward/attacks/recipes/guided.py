"""The gradient-guided attack."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from textward.attacks.base import Attack
from textward.attacks.queries import Best, Claim, Gains, Scores, Search, Target
from textward.attacks.ties import ranking
from textward.settings import Count, Share
from textward.text import Swaps
from textward.threats.sources import Source

_STRIDES_IN_BUDGET = 4  # a stride spends at most a quarter of the edits left, so tight caps get single steps
_LAST_LOOK = 4  # widths of swaps to try once every edit is spent; on long texts, all would be slow


@dataclass(frozen=True, kw_only=True)
class Guided(Attack):
    """Descends from HotFlip (Ebrahimi et al., ACL 2018).

    One backward pass ranks every swap by gradient times (new - old embedding). The model itself then scores the
    top ones, and the best is kept. Where none helps, the search looks further down the ranking, so a misleading
    gradient costs time rather than success. An earlier choice of synonym can be revised.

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
        made: dict[int, int] = {}  # the option chosen for each changed word

        def swaps(chosen: dict[int, int]) -> Swaps:
            return tuple(options[option] for option in chosen.values())

        original = yield Scores([()])
        score = original.scores[0]
        while True:
            gains = yield Gains(swaps(made), options)
            # A changed word may change again. That spends no edit, and gains only the difference.
            banked = np.zeros(len(target.words))
            banked[list(made)] = gains[list(made.values())]
            gains = gains - banked[indices]
            room = target.max_edits - len(made)
            allowed = np.flatnonzero(np.isin(indices, list(made)) | (room > 0))
            ranked = allowed[ranking(gains[allowed])]
            leaders = ranked[np.sort(np.unique(indices[ranked], return_index=True)[1])]  # each word's best
            needed = np.searchsorted(gains[leaders].clip(min=0).cumsum(), target.goal_score - score) + 1
            stride = leaders[: min(int(self.stride * needed), room // _STRIDES_IN_BUDGET)]
            for moves in self._attempts(ranked if room else ranked[: self.width * _LAST_LOOK], stride):
                variants = [made | {options[option][0]: option for option in move} for move in moves]
                choice = yield Best([swaps(variant) for variant in variants], score)
                if choice:
                    break
            else:
                return
            made = variants[choice.place]
            score = choice.score
            if choice.met:
                yield Claim(swaps(made))

    def _attempts(self, ranked: np.ndarray, stride: np.ndarray) -> Iterator[np.ndarray]:
        """Sets of moves to try in turn, a move to a row: the stride, then ever more single swaps."""
        if len(stride) > 1:
            yield stride[None]
        start, stop = 0, self.width
        while start < len(ranked):
            yield ranked[start:stop, None]
            start, stop = stop, stop * 4


@dataclass(frozen=True, kw_only=True)
class GuidedNeighbours(Guided):
    """`guided`, with counter-fitted neighbours for candidates."""

    name = "counterfitted"

    def own_sources(self) -> list[Source]:
        return [self.nearest()]
