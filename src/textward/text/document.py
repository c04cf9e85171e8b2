"""A text with the spans of its words, and edits to those spans."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress, count
from typing import Literal

from regex import Match

from textward.errors import TextwardError
from textward.text.scanner import escape_starts, has_letter, is_word, open_matches, token_matches

# A word's index in its document and what replaces it; "" deletes it. Plain tuples: searches make millions.
Swap = tuple[int, str]
Swaps = tuple[Swap, ...]

MAX_CHARACTERS = 1_000_000  # of one text: a long novel
TOO_LONG = f"has over {MAX_CHARACTERS:,} characters, which is the limit. Split or shorten it"


@dataclass(frozen=True)
class Edit:
    """The span `original[start:end]`, changed from `old` to `new`. Either may be empty, or hold several words.

    `index` is that of the word in which, or after which, the span begins.
    """

    index: int
    start: int
    end: int
    old: str
    new: str


Changes = tuple[Swap | Edit, ...]


def swaps_among(changes: Changes) -> Swaps:
    return tuple(change for change in changes if not isinstance(change, Edit))


def apply_edits(original: str, edits: Iterable[Edit]) -> str:
    """The text after `edits`, which are in order and do not overlap."""
    pieces: list[str] = []
    kept_from = 0
    for edit in edits:
        pieces += (original[kept_from : edit.start], edit.new)
        kept_from = edit.end
    return "".join(pieces) + original[kept_from:]


class Document:
    """The original string, never rebuilt from tokens, so an edit keeps every other character.

    Args:
        start: tokens that end before this offset are left out, for a model that reads only the end of a long text.
        words: which tokens count as words. `editable`: those that an attack may change. `tokens`: any with a letter.
            `all`: those too that lie inside markup and addresses, which only a word-level model skips.
    """

    __slots__ = ("places", "skipped", "spans", "start", "text", "tokens", "words")

    def __init__(self, text: str, start: int = 0, words: Literal["editable", "tokens", "all"] = "editable") -> None:
        matches = list(open_matches(text) if words == "all" else token_matches(text))
        tokens = list(map(Match.group, matches))
        editable = list(map(is_word if words == "editable" else has_letter, tokens))
        if words == "editable" and (escapes := escape_starts(text)):
            editable = [word and match.start() not in escapes for word, match in zip(editable, matches, strict=True)]
        first = bisect_right(matches, start, key=Match.end)
        self.skipped = sum(editable[:first])  # words
        matches = matches[first:]
        editable = editable[first:]
        self.text = text
        self.start = min(start, matches[0].start()) if matches else start
        self.tokens: list[str] = tokens[first:]
        self.places = list(compress(count(), editable))  # of words, in tokens
        self.words = list(compress(self.tokens, editable))
        self.spans: list[tuple[int, int]] = list(map(Match.span, compress(matches, editable)))

    def edits(self, swaps: Iterable[Swap]) -> tuple[Edit, ...]:
        spans = [
            (index, self.spans[index][0], self._end(self.spans[index][1], new), new) for index, new in sorted(swaps)
        ]
        return tuple(
            Edit(self.skipped + index, start, end, self.text[start:end], new) for index, start, end, new in spans
        )

    def edit(self, start: int, end: int, new: str) -> Edit:
        """Puts `new` in place of any span. With `start == end`, that inserts it."""
        index = max(0, bisect_right(self.spans, (start, len(self.text))) - 1)
        return Edit(self.skipped + index, start, end, self.text[start:end], new)

    def in_order(self, changes: Changes) -> tuple[Edit, ...]:
        """Swaps and edits together, as edits."""
        edits = [change for change in changes if isinstance(change, Edit)]
        edits += self.edits(swaps_among(changes))
        return tuple(sorted(edits, key=lambda edit: (edit.start, edit.end)))

    def excerpt(self, swaps: Iterable[Swap], first: int, stop: int) -> str:
        """Words `first` to `stop`, after `swaps`. At either end of the document it takes what lies beyond them."""
        start = self.spans[first][0] if first else self.start
        end = self.spans[stop - 1][1] if stop < len(self.words) else len(self.text)
        return self._rewritten([swap for swap in swaps if first <= swap[0] < stop], start, end)

    def around(self, index: int, size: int) -> tuple[int, int]:
        """The bounds of `size` words, centred on word `index` where there is room."""
        first = max(0, min(index - size // 2, len(self.words) - size))
        return first, min(first + size, len(self.words))

    def spans_after(self, swaps: Iterable[Swap]) -> list[tuple[int, int]]:
        """Where each word, or its replacement, lies in the text after `swaps`."""
        replacements = dict(swaps)
        spans = []
        shift = 0
        for index, (start, end) in enumerate(self.spans):
            new = replacements.get(index, self.words[index])
            spans.append((start + shift, start + shift + len(new)))
            shift += len(new) - (self._end(end, new) - start)
        return spans

    def _end(self, end: int, new: str) -> int:
        """A deleted word takes the space after it along: to some tokenizers, a doubled space is a token."""
        return end + (not new and self.text.startswith(" ", end))

    def apply(self, swaps: Iterable[Swap]) -> str:
        """The text after `swaps`, each of which names a different word."""
        return self._rewritten(swaps, 0, len(self.text))

    def _rewritten(self, swaps: Iterable[Swap], kept_from: int, kept_to: int) -> str:
        pieces: list[str] = []
        for index, new in sorted(swaps):
            start, end = self.spans[index]
            pieces += (self.text[kept_from:start], new)
            kept_from = self._end(end, new)
        return "".join(pieces) + self.text[kept_from:kept_to]


def as_texts(texts: Iterable[str]) -> list[str]:
    """Users' texts as a list, refusing what would otherwise be misread in silence."""
    if isinstance(texts, str | bytes):
        raise TextwardError("Expected a list of texts, not one string. Write [text].")
    listed = list(texts)
    for row, text in enumerate(listed):
        if not isinstance(text, str):
            raise TextwardError(f"texts[{row}] is {text!r:.40}, not a string. Fill it in or remove it.")
        if len(text) > MAX_CHARACTERS:
            raise TextwardError(f"texts[{row}] {TOO_LONG}.")
    return listed
