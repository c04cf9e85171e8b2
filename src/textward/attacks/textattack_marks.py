"""The marks that TextAttack puts around changed words: double brackets, or colours in HTML or for a terminal."""

import re
from difflib import SequenceMatcher

from textward.text import Edit
from textward.text.alignment import edits_between

_BRACKETS = re.compile(r"\[\[(?!\[)(.*?)\]\]", re.DOTALL)
_COLOURS = (
    re.compile(r"<font color = \w+>(.*?)</font>", re.DOTALL),
    re.compile(r"\x1b\[[\d:;]+m(.*?)\x1b\[0m", re.DOTALL),
)
# Each part of a pair is on its own line, after its name: twice marked, or with no marks at all.
_MARKED_NAME = r"(?:\[\[|<font color = \w+>|\x1b\[[\d:;]+m){2}\w+(?:\]\]|</font>|\x1b\[0m){2}"
_PLAIN_NAMES = r"(?:Premise|Question1?|Sentence1): .*\n(?:Hypothesis|Question2|Sentence2?): "
_PAIR = re.compile(rf"{_MARKED_NAME}: .*\n{_MARKED_NAME}: |{_PLAIN_NAMES}", re.DOTALL)

Pieces = list[str]  # a text, cut so that the marked words are at the odd places


def holds_pair(text: str) -> bool:
    return _PAIR.match(text) is not None


def _unchanged(old: Pieces, new: Pieces) -> tuple[list[int], list[int]]:
    """The places of the marked words that stand at the same point in both texts."""
    if len(old) == len(new):
        same = [place for place in range(1, len(old), 2) if old[place] == new[place]]
        return same, same
    blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    pairs = [(a + step, b + step) for a, b, size in blocks for step in range(size) if (a + step) % 2 and (b + step) % 2]
    return [a for a, _ in pairs], [b for _, b in pairs]


def _widen(pieces: Pieces, other: Pieces) -> None:
    """Move into each marked word the punctuation that came with it, as the stop of `ave.` does. Marks leave it out."""
    for place in range(0, len(pieces), 2):
        gap = pieces[place]
        shared = other[place]
        if place > 0 and gap.endswith(shared):
            pieces[place - 1] += gap.removesuffix(shared)
            pieces[place] = shared
        elif place + 1 < len(pieces) and gap.startswith(shared):
            pieces[place + 1] = gap.removeprefix(shared) + pieces[place + 1]
            pieces[place] = shared


def unmarked(original: str, text: str) -> tuple[str, str, tuple[Edit, ...]]:
    """Both texts without their marks, and the edits. Brackets around a word that has not changed are the text's own."""
    mark = next((colour for colour in _COLOURS if colour.search(original) or colour.search(text)), _BRACKETS)
    old = mark.split(original)
    new = mark.split(text)
    if mark is _BRACKETS:
        for pieces, places in zip((old, new), _unchanged(old, new), strict=True):
            for place in places:
                pieces[place] = f"[[{pieces[place]}]]"
    if len(old) == len(new):
        _widen(old, new)
        _widen(new, old)
    word_for_word = old[::2] == new[::2]
    original = "".join(old)
    text = "".join(new)
    return original, text, edits_between(original, text, (old, new) if word_for_word else None)
