"""What candidates and constraints know of a text, and how they consult helper models."""

from collections.abc import Generator, Hashable, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, Self

from textward.models.helpers import Helper, Span
from textward.text import Document, Swaps, text_random

BLOCK = 100  # how many words a helper model reads at once


@dataclass(frozen=True)
class Ask:
    """Asks a helper model about some items. The runner pools these across texts, and replies with a list."""

    helper: type[Helper]
    model: str
    items: Sequence[Hashable]
    fast: bool


type Asking[T] = Generator[Ask, Any, T]


@dataclass
class Context:
    document: Document
    visible: int
    rng: Random
    fast: bool
    memo: dict[Any, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, text: str, seed: int = 0) -> Self:
        """Of a whole text, with no model's window to end it."""
        document = Document(text)
        return cls(document, len(document.words), text_random(text, "candidates", seed), fast=False)

    def ask(self, helper: type[Helper], model: str, items: Sequence[Hashable]) -> Asking[list[Any]]:
        """No item is asked twice for one text."""
        known = self.memo.setdefault((helper, model, self.fast), {})
        if new := [item for item in dict.fromkeys(items) if item not in known]:
            replies = yield Ask(helper, model, new, self.fast)
            known.update(zip(new, replies, strict=True))
        return [known[item] for item in items]

    def passage(self, first: int, stop: int, swaps: Swaps = ()) -> tuple[str, tuple[Span, ...]]:
        """The text of words `first` to `stop`, and where each lies in it."""
        spans = self.document.spans_after(swaps) if swaps else self.document.spans
        start = spans[first][0] if first else self.document.start
        return self.document.excerpt(swaps, first, stop), tuple((a - start, b - start) for a, b in spans[first:stop])

    def block(self, number: int) -> tuple[str, tuple[Span, ...]]:
        """The passage of the original that holds the words with `index // BLOCK == number`."""
        if ("block", number) not in self.memo:
            stop = min((number + 1) * BLOCK, len(self.document.words))
            self.memo["block", number] = self.passage(number * BLOCK, stop)
        return self.memo["block", number]


def answered[T](asking: Asking[T], device: str) -> T:
    """For one text at a time, outside an attack."""
    reply = None
    while True:
        try:
            ask = asking.send(reply)
        except StopIteration as stop:
            return stop.value
        reply = ask.helper.load(ask.model, device)(ask.items, ask.fast)
