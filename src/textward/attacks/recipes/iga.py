"""The improved genetic algorithm."""

import math
from collections.abc import Generator
from dataclasses import dataclass
from typing import Any

import numpy as np

from textward.attacks.base import Attack
from textward.attacks.queries import Best, Choice, Claim, Offers, Scores, Search, Target
from textward.attacks.ties import best
from textward.settings import Count
from textward.text import Swaps
from textward.threats.sources import Source


@dataclass(frozen=True)
class _Member:
    swaps: Swaps
    score: float
    changes: tuple[int, ...]  # the index of each replacement in its ancestry


@dataclass(frozen=True, kw_only=True)
class IGA(Attack):
    """Wang et al. 2019.

    A population starts from each word's best swap. Each generation keeps the fittest, and breeds the rest by cutting
    two random parents at one point and improving one word. A word may change again, to a neighbour of what it has
    become. Unlike TextAttack's, no child exceeds the cap on edits, and the search ends at the first success.
    """

    lazy = True

    population: Count = 60
    generations: Count = 20
    max_changes: Count = 5  # of one word

    def own_sources(self) -> list[Source]:
        return [self.nearest(50, min_cosine=0.75)]

    def own_cap(self, words: int) -> int:
        return math.ceil(0.2 * words)

    def search(self, target: Target) -> Search:
        offers: dict[tuple[int, str | None], list[str]] = {}
        answer = yield Scores([()])
        original = _Member((), answer.scores[0], ())
        members = []
        for index in list(target.candidates)[: self.population]:
            member = yield from self._improved(original, [index], offers)
            members.append(member)
        for _ in range(self.generations):
            children = [self._child(target, members) for _ in members[1:]]
            answer = yield Scores([swaps for swaps, _ in children])
            members = [members[best(np.array([member.score for member in members]))]]
            for (swaps, changes), score, met in zip(children, answer.scores, answer.met, strict=True):
                if met:
                    yield Claim(swaps)
                # Once the cap is reached, only a changed word can change.
                indices = target.candidates if len(swaps) < target.max_edits else dict(swaps)
                left = {index: count for index in indices if (count := self.max_changes - changes.count(index)) > 0}
                order = sorted(left, key=lambda index: target.rng.expovariate(left[index]))
                member = yield from self._improved(_Member(swaps, score, changes), order, offers)
                members.append(member)

    def _child(self, target: Target, members: list[_Member]) -> tuple[Swaps, tuple[int, ...]]:
        head, tail = target.rng.choices(members, k=2)
        cut = target.rng.randrange(len(target.words))
        swaps = (*(swap for swap in head.swaps if swap[0] < cut), *(swap for swap in tail.swaps if swap[0] >= cut))
        if len(swaps) > target.max_edits:
            return head.swaps, head.changes
        changes = [index for index in head.changes if index < cut] + [index for index in tail.changes if index >= cut]
        return swaps, tuple(changes)

    def _improved(
        self, member: _Member, indices: list[int], offers: dict[Any, list[str]]
    ) -> Generator[Any, Any, _Member]:
        """The member with the best swap at the first of `indices` where any helps."""
        current = dict(member.swaps)
        for index in indices:
            if (key := (index, current.get(index))) not in offers:
                offers[key] = yield Offers(index, member.swaps)
            others = tuple(swap for swap in member.swaps if swap[0] != index)
            choice: Choice | None = yield Best([(*others, (index, word)) for word in offers[key]], member.score)
            if choice:
                if choice.met:
                    yield Claim(choice.swaps)
                return _Member(choice.swaps, choice.score, (*member.changes, index))
        return member
