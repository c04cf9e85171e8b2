"""What attacks search within, and defenses train against."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

from textward.models import View
from textward.text import text_random
from textward.threats.constraints import Constraint, SameForm, Similar
from textward.threats.sources import Source

_STRICT_SIMILARITY = 0.9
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

    @property
    def name(self) -> str:
        return " + ".join(source.name for source in self.sources)

    @property
    def sentence(self) -> str:
        changes = " or ".join(source.change for source in self.sources)
        limit = f", in at most {self.max_rate:.0%} of the words" if self.max_rate else ""
        checks = ", within checks of form or meaning" if self.constraints else ""
        return f"An attacker may {changes}{limit}{checks}."

    def strict(self, encoder: str) -> Self:
        """This threat, where each new word must also keep the old one's form and much of its meaning."""
        meaning = Similar(encoder, _STRICT_SIMILARITY, "every")
        return replace(self, constraints=(SameForm(), *self.constraints, meaning))

    def max_edits(self, words: int) -> int:
        budget = edit_budget(self.max_rate, words)
        if self.cap is None:
            return budget
        return self.cap(words) if self.max_rate is None else min(budget, self.cap(words))

    def covered(self, view: View) -> list[int]:
        """The indices of the words that may have candidates, as far as can be told at no cost."""
        words = view.words
        return sorted({index for source in self.sources for index, word in enumerate(words) if source.covers(word)})

    def substitutes(self, word: str) -> list[str]:
        """The candidates for a word out of context, before any constraint."""
        rng = text_random(word, "defense")
        found = (new for source in self.sources if source.covers(word) for new in source.words(word, rng))
        return list(dict.fromkeys(found))

    def allows_the_same(self, other: "Threat") -> bool:
        same_cap = self.max_edits(_LONG_TEXT) == other.max_edits(_LONG_TEXT)
        return same_cap and self.name == other.name and self.constraints == other.constraints
