"""Answers one search's queries, and holds it to its threat."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from textward.attacks.adaptive import Evasion
from textward.attacks.base import Attack
from textward.attacks.goal import Goal
from textward.attacks.model_queries import QueryCount, Querying
from textward.attacks.queries import Answer, Best, Choice, Claim, Gains, Offers, Scores, Target
from textward.attacks.ties import TOLERANCE, best, ranking
from textward.models.classifier import GainQuery
from textward.text import Changes, Swaps, text_random
from textward.text.document import swaps_among
from textward.threats.constraints import Similar, allowed
from textward.threats.context import Asking, Context
from textward.threats.threat import Candidates

MAX_CANDIDATES = 200_000  # for one text. WordNet gives about five for each word that the model sees.
_SURELY_WITHIN_LIMIT = 1000  # words; shorter texts are not worth counting
_SHOWN_TO_DETECTOR = 4  # of the variants in one step


class SearchError(Exception):
    """A search has raised an error, or broken the rules. It loses its own text and no other."""


class Referee:
    def __init__(
        self, attack: Attack, count: QueryCount, goal: Goal, seed: int, evasion: Evasion | None, caution: float
    ) -> None:
        self.attack = attack
        self.threat = attack.threat
        self.count = count
        self.view = count.view
        self.goal = goal
        self.seed = seed
        self.evasion = evasion
        self.caution = caution
        rng = text_random(self.view.document.text, "candidates", seed)
        self.context = Context(self.view.document, self.view.visible, rng, count.fast)
        # Those still to check on each variant: an attack that is not lazy has its candidates filtered beforehand.
        self.constraints = [found for found in self.threat.constraints if attack.lazy or not found.by_swap]
        self.offered: Candidates = {}
        self.covered = self.threat.covered(self.view.words)

    def target(self) -> Asking[Target]:
        words = self.view.words
        if len(words) > _SURELY_WITHIN_LIMIT:
            self._check_limit()
        candidates: Candidates = dict.fromkeys(self.covered, ())
        if not self.attack.lazy:
            checks = [found for found in self.threat.constraints if found.by_swap]
            candidates = yield from self.threat.candidates(self.context, self.covered, checks)
            self.offered = dict(candidates)
        rng = text_random(self.view.document.text, "attack", self.seed)
        max_edits = self.threat.max_edits(len(words))
        return Target(
            words, candidates, max_edits, self.goal.score, self.count.model.unknown_token, rng, self.view.document
        )

    def _check_limit(self) -> None:
        """Before any candidate is fetched, so that it holds for a lazy attack too."""
        words = Counter(self.view.words)
        total = 0
        for source in self.threat.sources:
            total += sum(count * source.most(word) for word, count in words.items() if source.covers(word))
        if total > MAX_CANDIDATES:
            raise SearchError(f"the text has {total:,} candidates, and the limit is {MAX_CANDIDATES:,}. Shorten it.")

    def run(self, target: Target) -> Querying[tuple[Changes, np.ndarray] | None]:
        """A verified solution and its log-probabilities, or None if the search fails."""
        search = self.attack.search(target)
        reply = None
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

    def _answer(self, query: object, target: Target) -> Querying[Any]:
        match query:
            case Best():
                return (yield from self._best(query))
            case Scores(variants):
                return (yield from self._scores(variants))
            case Gains(swaps, options):
                self.count.spend(1)
                pivot, sign = self.goal.pivot
                gains = yield GainQuery(self.view, swaps, pivot, options)
                return gains if options is None else sign * gains
            case Offers(index, swaps):
                offered = yield from self.threat.offer(self.context, [index], swaps)
                words = [word for word in offered[index] if word != target.words[index]]
                self.offered[index] = list(dict.fromkeys([*self.offered.get(index, ()), *words]))
                return words
            case Claim(swaps):
                return (yield from self._verify(swaps, target))
        raise SearchError(f"the search yielded {query!r:.60}, which is not a query")

    def _swaps(self, variants: Sequence[Any]) -> Sequence[Swaps]:
        """What constraints judge."""
        return list(map(swaps_among, variants)) if self.attack.edits_spans else variants

    def _spares_protected(self, changes: Changes) -> bool:
        """Swaps always do, since a protected word has no candidates."""
        protected = self.threat.protected
        if not (protected.words and self.attack.edits_spans):
            return True
        return protected.kept(self.view.document.text, self.count.text(changes))

    def _scores(self, variants: Sequence[Changes]) -> Querying[Answer]:
        log_proba = yield from self.count.log_proba(variants, self.attack.edits_spans)
        return self.goal.judge(log_proba)

    def _best(self, query: Best) -> Querying[Choice | None]:
        """Whichever costs less goes first, the model or the constraints. The choice is the same."""
        model_first = self.count.model.cheap and bool(self.constraints) and not self.evasion
        places = yield from allowed([] if model_first else self.constraints, self.context, self._swaps(query.variants))
        places = [place for place in places if self._spares_protected(query.variants[place])]
        if not places:
            return None
        variants = [query.variants[place] for place in places]
        answer = yield from self._scores(variants)
        if self.evasion:
            answer = yield from self._with_suspicion(self.evasion, variants, answer)
        scores = np.where(answer.scores > query.above + TOLERANCE, answer.scores, -np.inf)
        if model_first:
            scores = yield from self._checked(self._swaps(variants), scores, answer.met & query.closest)
        choice = best(scores)
        if scores[choice] == -np.inf:
            return None
        similar = next((found for found in self.constraints if isinstance(found, Similar)), None)
        if query.closest and answer.met[choice] and similar:
            winners = [row for row in ranking(answer.scores) if answer.met[row] and scores[row] > -np.inf]
            cosines = yield from similar.cosines(self.context, self._swaps([variants[row] for row in winners]))
            choice = winners[best(cosines)]
        return Choice(places[choice], variants[choice], answer.scores[choice], answer.met[choice])

    def _with_suspicion(self, evasion: Evasion, variants: Sequence[Changes], answer: Answer) -> Querying[Answer]:
        """`answer` with the detector's score added. That may be much slower than the model, so only the best get it."""
        rows = ranking(answer.scores)[:_SHOWN_TO_DETECTOR]
        needed = [row for row in rows if self.caution or answer.met[row]]
        suspicion = np.full(len(variants), evasion.threshold)
        suspicion[needed] = yield from self.count.suspicion([variants[row] for row in needed])
        objective = evasion.objective(answer, suspicion, self.caution)
        shown = np.isin(np.arange(len(variants)), rows)
        return Answer(np.where(shown, objective.scores, -np.inf), objective.met & shown)

    def _checked(self, variants: Sequence[Swaps], scores: np.ndarray, wanted: np.ndarray) -> Asking[np.ndarray]:
        """`scores`, with -inf where a variant is not known to be allowed. Checks stop at the best that is."""
        rows = np.flatnonzero(scores > -np.inf)
        rows = rows[ranking(scores[rows])] if len(rows) else rows
        checked = np.full(len(scores), -np.inf)
        start = 0
        stop = int(np.flatnonzero(wanted[rows]).max(initial=0)) + 1
        while start < len(rows):
            tried = rows[start:stop]
            passed = yield from allowed(self.constraints, self.context, [variants[row] for row in tried.tolist()])
            if passed:
                checked[tried[passed]] = scores[tried[passed]]
                break
            start = stop
            stop += 1 + stop // 2
        return checked

    def _check_spans(self, changes: Changes) -> None:
        if not self.attack.edits_spans:
            raise SearchError("the search claimed an edit of a span, for which its class needs edits_spans = True")
        text = self.view.document.text
        kept_from = 0
        for edit in self.view.document.in_order(changes):
            if not kept_from <= edit.start <= edit.end <= len(text) or text[edit.start : edit.end] != edit.old:
                raise SearchError(f"the search claimed {edit}, which overlaps another or does not fit the text")
            kept_from = edit.end

    def _verify(self, changes: Changes, target: Target) -> Querying[np.ndarray | None]:
        swaps = swaps_among(changes)
        if len(changes) > target.max_edits or len(dict(swaps)) < len(swaps):
            raise SearchError(f"the search may change {target.max_edits} words, once each, and claimed {changes}")
        if len(swaps) < len(changes):
            self._check_spans(changes)
        for index, word in swaps:
            if word not in self.offered.get(index, ()):
                raise SearchError(f"the search claimed {word!r}, which is not a candidate for word {index}")
        passed = yield from allowed(self.threat.constraints, replace(self.context, fast=False), [swaps])
        if not (passed and self._spares_protected(changes)):
            return None
        if self.evasion:
            [suspicion] = yield from self.count.suspicion([changes])
            if suspicion > self.evasion.threshold:
                return None
        final = yield from self.count.verdict(self.count.text(changes))
        return final if self.goal.judge(final[None]).met[0] else None
