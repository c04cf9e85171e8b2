"""Words that nothing may change."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from textward.data.table import Layout
from textward.data.text_files import text_lines
from textward.errors import TextwardError
from textward.text.scanner import fold

Protect = Sequence[str] | Path  # the words, or a file of them

_WORD = re.compile(r"\w+")
_CLITIC = re.compile(r"'\w{1,2}\b")


def _parts(text: str) -> list[str]:
    """`Acme's` and `Acme-made` both hold `acme`."""
    return _WORD.findall(_CLITIC.sub("", fold(text)))


@dataclass(frozen=True)
class Protected:
    words: frozenset[str] = frozenset()

    @classmethod
    def of(cls, given: Protect) -> Self:
        if isinstance(given, Path):
            if not given.is_file():
                raise TextwardError(f"There is no file at protect={given}. For words, give a list, as in [{given}].")
            lines = text_lines(given, Layout(lambda cells: False, False, None, None, None))
            listed = list(lines())
            if not any(map(_parts, listed)):
                raise TextwardError(f"{given} has no words to protect. List them in it, one to a line.")
            given = listed
        return cls(frozenset(part for phrase in given for part in _parts(phrase)))

    def __contains__(self, word: str) -> bool:
        return bool(self.words) and not self.words.isdisjoint(_parts(word))

    def kept(self, original: str, changed: str) -> bool:
        """For edits of any span: whether each protected word still stands, with the punctuation that clings to it."""
        before, after = (Counter(chunk for chunk in text.split() if chunk in self) for text in (original, changed))
        return before <= after
