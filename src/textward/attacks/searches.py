"""The searches that recipes share."""

from collections.abc import Generator, Iterable, Sequence
from typing import Any, Literal

from textward.attacks.queries import Best, Claim, Gains, Offers, Scores, Search, Target
from textward.attacks.ties import ranking
from textward.text import Swaps


def in_order(target: Target, indices: Iterable[int], score: float, closest: bool = False) -> Search:
    """Give each word in turn its best candidate, if that improves on `score`."""
    swaps: Swaps = ()
    for index in indices:
        words = target.candidates[index] or (yield Offers(index, swaps))
        choice = yield Best([(*swaps, (index, word)) for word in words], score, closest)
        if choice:
            swaps = choice.swaps
            score = choice.score
            if choice.met:
                yield Claim(swaps)
            if len(swaps) == target.max_edits:
                return


def by_importance(target: Target, measure: Literal["deletion", "unknown", "gradient"]) -> Search:
    """Rank the words once, by what removing each does or by the gradient's size, then take them `in_order`."""
    indices = list(target.candidates)
    blank = "" if measure == "deletion" else target.unknown_token
    probes = [] if measure == "gradient" else [((index, blank),) for index in indices]
    answer = yield Scores([(), *probes])
    importance = answer.scores[1:]
    if measure == "gradient":
        sizes = yield Gains((), None)
        importance = sizes[indices] / (sizes[indices].max() or 1)
    yield from in_order(target, (indices[place] for place in ranking(importance)), answer.scores[0], closest=True)


def greedy(target: Target, moves: Sequence[Swaps] | None = None) -> Generator[Best | Claim, Any, None]:
    """At each step try every move on a word not yet changed, and make the best, even if it does not help.

    The moves are single swaps unless given.
    """
    if moves is None:
        moves = [((index, word),) for index, words in target.candidates.items() for word in words]
    swaps: Swaps = ()
    while True:
        changed = dict(swaps)
        room = target.max_edits - len(swaps)
        moves = [move for move in moves if len(move) <= room and not any(index in changed for index, _ in move)]
        choice = yield Best([swaps + move for move in moves])
        if not choice:
            return
        swaps = choice.swaps
        if choice.met:
            yield Claim(swaps)
