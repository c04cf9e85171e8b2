"""Edits worked out from two texts, for other tools' attacks, which do not record theirs."""

from bisect import bisect_right
from difflib import SequenceMatcher
from itertools import accumulate

import regex

from textward.text.document import Document, Edit

_PIECES = regex.compile(r"\w+(?:['’\-]\w+)*|\W", regex.DOTALL)


def edits_between(original: str, text: str, pieces: tuple[list[str], list[str]] | None = None) -> tuple[Edit, ...]:
    """Edits that turn `original` into `text`. Each has the index of the word in which, or after which, it begins.

    `pieces` are the two texts cut into parts that correspond, if that is known.
    """
    old, new = pieces or (_PIECES.findall(original), _PIECES.findall(text))
    if pieces or [piece[0].isalnum() for piece in old] == [piece[0].isalnum() for piece in new]:
        hunks = [(place, place + 1, place, place + 1) for place in range(len(old)) if old[place] != new[place]]
    else:
        hunks = [
            code[1:] for code in SequenceMatcher(None, old, new, autojunk=False).get_opcodes() if code[0] != "equal"
        ]
    offsets = [0, *accumulate(map(len, old))]
    starts = [start for start, _ in Document(original).spans]
    edits = []
    for first, stop, new_first, new_stop in hunks:
        start, end = offsets[first], offsets[stop]
        index = max(0, bisect_right(starts, start) - 1)
        edits.append(Edit(index, start, end, original[start:end], "".join(new[new_first:new_stop])))
    return tuple(edits)
