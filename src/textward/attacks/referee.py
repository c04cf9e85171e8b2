"""Answers one search's queries, and holds it to the attack's candidates, constraints and limits."""

from collections import Counter
from collections.abc import Generator, Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from textward.attacks.base import Attack
from textward.attacks.constraints import Similar, allowed
from textward.attacks.context import Ask, Asking, Context
from textward.attacks.goal import Goal, Watch
from textward.attacks.queries import Answer, Best, Choice, Claim, Gains, Offers, Scores, Target
from textward.attacks.ties import TOLERANCE, best, ranking
from textward.models import Classifier, View
from textward.models.classifier import GainQuery
from textward.text import Swaps, text_random

T = TypeVar("T")


@dataclass(frozen=True)
class ScoreQuery:
    inputs: Sequence[Hashable]
    fast: bool


@dataclass(frozen=True)
class WatchQuery:
    watch: Watch
    texts: list[str]


# Yields what it needs from the model, the helpers and the detector.
Working = Generator[ScoreQuery | GainQuery | Ask | WatchQuery, Any, T]

MAX_CANDIDATES = 200_000  # for one text. WordNet gives about five for each word that the model sees.
_SURELY_WITHIN_LIMIT = 1000  # words; shorter texts are not worth counting
_WORDS_IN_A_QUERY = 200_000
_WATCHED = 4  # of the variants in one step, how many of the best a detector is asked about


class OutOfBudget(Exception):
    pass


class SearchError(Exception):
    """A search has raised an error, or broken the rules. It loses its own text and no other."""


@dataclass
class Meter:
    """One text's queries to the model, which are counted and never repeated."""

    model: Classifier
    view: View
    budget: int | None
    fast: bool  # whether searches have coarser arithmetic than verdicts
    queries: int = 0
    known: dict[int, np.ndarray] = field(default_factory=dict)
    suspicion: dict[str, float] = field(default_factory=dict)  # a detector's scores, which count as no queries

    def spend(self, queries: int) -> None:
        if self.budget is not None and self.queries + queries > self.budget:
            raise OutOfBudget
        self.queries += queries

    def log_proba(self, variants: Sequence[Swaps]) -> Working[np.ndarray]:
        """In slices, and remembered by hash, or a long text's variants would take its length squared in memory."""
        keys, step = [], max(16, _WORDS_IN_A_QUERY // max(1, self.view.visible))
        for start in range(0, len(variants), step):
            inputs = self.model.encode_variants(self.view, variants[start : start + step])
            keys += (hashes := list(map(hash, inputs)))
            if new := {key: item for key, item in zip(hashes, inputs, strict=True) if key not in self.known}:
                self.spend(len(new))
                self.known.update(zip(new, (yield ScoreQuery(list(new.values()), self.fast)), strict=True))
        return np.array([self.known[key] for key in keys]).reshape(-1, len(self.model.labels))

    def verdict(self, text: str) -> Working[np.ndarray]:
        """In float32, and from the text itself, as a user would score it, rather than from spliced ids."""
        self.spend(1)
        return (yield ScoreQuery(self.model.encode([text]), fast=False))[0]


class Referee:
    def __init__(
        self, attack: Attack, meter: Meter, goal: Goal, seed: int, watch: Watch | None, caution: float
    ) -> None:
        self.watch, self.caution = watch, caution
        self.attack, self.meter, self.goal, self.seed, self.view = attack, meter, goal, seed, meter.view
        document = self.view.document
        self.context = Context(document, self.view.visible, text_random(document.text, "candidates", seed), meter.fast)
        # Those still to check on each variant: an attack that is not lazy has its candidates sifted beforehand.
        self.constraints = [found for found in attack.all_constraints if attack.lazy or not found.by_swap]
        self.offered: dict[int, Sequence[str]] = {}
        self.covered = attack.covered(self.view)

    def target(self) -> Asking[Target]:
        attack, words, indices = self.attack, self.view.words, self.covered
        if len(words) > _SURELY_WITHIN_LIMIT:
            self._check_limit()
        candidates: dict[int, Sequence[str]] = dict.fromkeys(indices, ())
        if not attack.lazy:
            candidates = {index: found for index, found in (yield from self._offer(indices, ())).items() if found}
            if sieves := [found for found in attack.all_constraints if found.by_swap]:
                singles = [((index, word),) for index, found in candidates.items() for word in found]
                candidates = {}
                for place in (yield from allowed(sieves, self.context, singles)):
                    [(index, word)] = singles[place]
                    candidates[index] = [*candidates.get(index, ()), word]
            self.offered = dict(candidates)
        rng = text_random(self.view.document.text, "attack", self.seed)
        return Target(
            words, candidates, attack.max_edits(len(words)), self.goal.score, self.meter.model.unknown_token, rng
        )

    def _check_limit(self) -> None:
        """Before any candidate is fetched, so that it holds for a lazy attack too."""
        words = Counter(self.view.words)
        total = sum(
            count * source.most(word)
            for source in self.attack.sources
            for word, count in words.items()
            if source.covers(word)
        )
        if total > MAX_CANDIDATES:
            raise SearchError(f"the text has {total:,} candidates, and the limit is {MAX_CANDIDATES:,}. Shorten it.")

    def _offer(self, indices: Sequence[int], swaps: Swaps) -> Asking[dict[int, Sequence[str]]]:
        found: dict[int, Sequence[str]] = dict.fromkeys(indices, ())
        for source in self.attack.sources:
            covered = [index for index in indices if source.covers(self.view.document.words[index])]
            for index, words in zip(covered, (yield from source.offer(self.context, covered, swaps)), strict=True):
                found[index] = list(dict.fromkeys([*found[index], *words])) if found[index] else words
        return found

    def run(self, target: Target) -> Working[tuple[Swaps, np.ndarray] | None]:
        """A verified solution and its log-probabilities, or None if the search fails."""
        search, reply = self.attack.search(target), None
        while True:
            try:
                query = search.send(reply)
            except StopIteration:
                return None
            except Exception as error:
                raise SearchError(f"{type(error).__name__}: {error}") from error
            reply = yield from self._answer(query, target)
            if isinstance(query, Claim) and reply is not None:
                return query.swaps, reply

    def _answer(self, query: object, target: Target) -> Working[Any]:
        match query:
            case Best():
                return (yield from self._best(query))
            case Scores(variants):
                return (yield from self._scores(variants))
            case Gains(swaps, options):
                self.meter.spend(1)
                pivot, sign = self.goal.pivot
                gains = yield GainQuery(self.view, swaps, pivot, options)
                return gains if options is None else sign * gains
            case Offers(index, swaps):
                words = [
                    word for word in (yield from self._offer([index], swaps))[index] if word != target.words[index]
                ]
                self.offered[index] = list(dict.fromkeys([*self.offered.get(index, ()), *words]))
                return words
            case Claim(swaps):
                return (yield from self._verify(swaps, target))
        raise SearchError(f"the search yielded {query!r:.60}, which is not a query")

    def _scores(self, variants: Sequence[Swaps]) -> Working[Answer]:
        return self.goal.judge((yield from self.meter.log_proba(variants)))

    def _best(self, query: Best) -> Working[Choice | None]:
        """Whichever costs less goes first, the model or the constraints. The choice is the same."""
        variants, model_first = query.variants, self.meter.model.cheap and bool(self.constraints) and not self.watch
        places = (
            list(range(len(variants)))
            if model_first
            else (yield from allowed(self.constraints, self.context, variants))
        )
        if not places:
            return None
        answer = yield from self._scores([variants[place] for place in places])
        if self.watch:
            answer = yield from self._watched(self.watch, [variants[place] for place in places], answer)
        scores = np.where(answer.scores > query.above + TOLERANCE, answer.scores, -np.inf)
        if model_first:
            scores = yield from self._sifted(variants, scores, answer.met & query.closest)
        choice = best(scores)
        if scores[choice] == -np.inf:
            return None
        similar = next((found for found in self.constraints if isinstance(found, Similar)), None)
        if query.closest and answer.met[choice] and similar:
            winners = [row for row in ranking(answer.scores) if answer.met[row] and scores[row] > -np.inf]
            choice = winners[
                best((yield from similar.cosines(self.context, [variants[places[row]] for row in winners])))
            ]
        return Choice(places[choice], variants[places[choice]], answer.scores[choice], answer.met[choice])

    def _suspicion(self, watch: Watch, variants: Sequence[Swaps]) -> Working[np.ndarray]:
        known, texts = self.meter.suspicion, [self.view.document.apply(swaps) for swaps in variants]
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            known.update(zip(new, (yield WatchQuery(watch, new)), strict=True))
        return np.array([known[text] for text in texts])

    def _watched(self, watch: Watch, variants: Sequence[Swaps], answer: Answer) -> Working[Answer]:
        """`answer` with the detector's say. It may be far dearer than the model, so it sees only the likeliest."""
        rows = ranking(answer.scores)[:_WATCHED]
        needed = [row for row in rows if self.caution or answer.met[row]]
        suspicion = np.full(len(variants), watch.threshold)
        suspicion[needed] = yield from self._suspicion(watch, [variants[row] for row in needed])
        weighed, seen = watch.weigh(answer, suspicion, self.caution), np.isin(np.arange(len(variants)), rows)
        return Answer(np.where(seen, weighed.scores, -np.inf), weighed.met & seen)

    def _sifted(self, variants: Sequence[Swaps], scores: np.ndarray, wanted: np.ndarray) -> Asking[np.ndarray]:
        """`scores`, with -inf where a variant is not known to be allowed. Checks stop at the best that is."""
        rows = np.flatnonzero(scores > -np.inf)
        rows = rows[ranking(scores[rows])] if len(rows) else rows
        sifted, start, stop = np.full(len(scores), -np.inf), 0, int(np.flatnonzero(wanted[rows]).max(initial=0)) + 1
        while start < len(rows):
            tried = rows[start:stop]
            if passed := (yield from allowed(self.constraints, self.context, [variants[row] for row in tried])):
                sifted[tried[passed]] = scores[tried[passed]]
                break
            start, stop = stop, stop + 1 + stop // 2
        return sifted

    def _verify(self, swaps: Swaps, target: Target) -> Working[np.ndarray | None]:
        if len(swaps) > target.max_edits or len(dict(swaps)) < len(swaps):
            raise SearchError(f"the search may change {target.max_edits} words, once each, and claimed {swaps}")
        for index, word in swaps:
            if word not in self.offered.get(index, ()):
                raise SearchError(f"the search claimed {word!r}, which is not a candidate for word {index}")
        if not (yield from allowed(self.attack.all_constraints, replace(self.context, fast=False), [swaps])):
            return None
        if self.watch and (yield from self._suspicion(self.watch, [swaps]))[0] > self.watch.threshold:
            return None
        final = yield from self.meter.verdict(self.view.document.apply(swaps))
        return final if self.goal.judge(final[None]).met[0] else None
