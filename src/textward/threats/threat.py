"""What attacks search within, and defenses train against."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from textward.text import Swaps, text_random
from textward.threats.constraints import Constraint, allowed
from textward.threats.context import Asking, Context
from textward.threats.naturalness import Natural
from textward.threats.protection import Protected
from textward.threats.sources import Source, Synonyms
from textward.threats.wording import Inflected, SameFacts

Candidates = dict[int, Sequence[str]]  # by word index

_LONG_TEXT = 1000  # words


def edit_budget(rate: float | None, words: int) -> int:
    """How many words may change: a share of them, rounded down but at least one."""
    return words if rate is None else max(1, int(rate * words + 1e-9))


@dataclass(frozen=True)
class Threat:
    """An attacker takes new words from `sources`, and every changed text must pass `constraints`.

    Args:
        max_rate: the most words to change, as a share of those that the model sees. None: all.
        cap: a further limit on that number, given the number of words.
    """

    sources: tuple[Source, ...]
    constraints: tuple[Constraint, ...] = ()
    max_rate: float | None = None
    cap: Callable[[int], int] | None = None
    protected: Protected = field(default_factory=Protected)

    @property
    def name(self) -> str:
        return " + ".join(source.name for source in self.sources)

    @property
    def sentence(self) -> str:
        changes = " or ".join(source.change for source in self.sources)
        changes = changes.replace(" or swap words for", " or for")
        limit = f", in at most {self.max_rate:.0%} of the words" if self.max_rate else ""
        checks = ", within checks of form or meaning" if self.constraints else ""
        if any(isinstance(constraint, Natural) for constraint in self.constraints):
            checks = ", where a model of people's votes finds the swap natural"
        unchecked = not self.constraints and any(isinstance(source, Synonyms) for source in self.sources)
        warning = " Such swaps often change the meaning." if unchecked else ""
        return f"An attacker may {changes}{limit}{checks}.{warning}"

    def strict(self, judge: str, min_naturalness: float) -> Self:
        """This threat, where each new word is inflected to fit, and must be one that people would likely accept."""
        constraints = (SameFacts(), *self.constraints, Natural(judge, min_naturalness))
        return replace(self, sources=tuple(map(Inflected, self.sources)), constraints=constraints)

    def max_edits(self, words: int) -> int:
        budget = edit_budget(self.max_rate, words)
        if self.cap is None:
            return budget
        return self.cap(words) if self.max_rate is None else min(budget, self.cap(words))

    def covered(self, words: Sequence[str]) -> list[int]:
        """The indices of the words that may have candidates, as far as can be told at no cost."""
        found = {index for source in self.sources for index, word in enumerate(words) if source.covers(word)}
        return sorted(index for index in found if words[index] not in self.protected)

    def offer(self, context: Context, indices: Sequence[int], swaps: Swaps = ()) -> Asking[Candidates]:
        """The sources' candidates for these words, before any constraint."""
        found: Candidates = dict.fromkeys(indices, ())
        for source in self.sources:
            covered = [index for index in indices if source.covers(context.document.words[index])]
            offers = yield from source.offer(context, covered, swaps)
            for index, words in zip(covered, offers, strict=True):
                found[index] = list(dict.fromkeys([*found[index], *words])) if found[index] else words
        return found

    def candidates(self, context: Context, indices: Sequence[int], checks: Sequence[Constraint]) -> Asking[Candidates]:
        """Those that pass `checks` as single swaps. Words with none are left out."""
        offered = yield from self.offer(context, indices)
        if not checks:
            return {index: words for index, words in offered.items() if words}
        singles = [((index, word),) for index, words in offered.items() for word in words]
        passed = yield from allowed(checks, context, singles)
        candidates: Candidates = {}
        for place in passed:
            [(index, word)] = singles[place]
            candidates[index] = [*candidates.get(index, ()), word]
        return candidates

    def substitutes(self, word: str) -> list[str]:
        """The candidates for a word out of context, before any constraint."""
        if word in self.protected:
            return []
        rng = text_random(word, "defense")
        found = (new for source in self.sources if source.covers(word) for new in source.words(word, rng))
        return list(dict.fromkeys(found))

    def allows_the_same(self, other: "Threat") -> bool:
        same_cap = self.max_edits(_LONG_TEXT) == other.max_edits(_LONG_TEXT)
        return same_cap and self.name == other.name and self.constraints == other.constraints
