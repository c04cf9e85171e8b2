"""Misspellings of a word, each one slip away from it."""

import string
from random import Random

_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_KEYS = {key: (row, column + row / 3) for row, keys in enumerate(_ROWS) for column, key in enumerate(keys)}
_ADJACENT = {
    key: [other for other, (r, c) in _KEYS.items() if other != key and abs(r - row) <= 1 and abs(c - column) < 1.2]
    for key, (row, column) in _KEYS.items()
}
# Letters of other scripts that look the same, or nearly.
_HOMOGLYPHS = dict(zip(string.ascii_lowercase, "аᖯсԁеꬵɡһіјκӏⅿոорԛгѕτυνԝхуᴢ", strict=True))


def _places(word: str, inner: bool, width: int = 1) -> range:
    """Where a slip of `width` letters may begin. `inner` spares the first and last letters."""
    return range(inner, len(word) - inner - width + 1) if len(word) > 1 else range(0)


def transposed(word: str, inner: bool) -> list[str]:
    return [word[:p] + word[p + 1] + word[p] + word[p + 2 :] for p in _places(word, inner, 2)]


def shortened(word: str, inner: bool) -> list[str]:
    return [word[:p] + word[p + 1 :] for p in _places(word, inner)]


def lengthened(word: str, inner: bool, rng: Random, letters: str = string.ascii_lowercase) -> list[str]:
    return [word[:p] + rng.choice(letters) + word[p:] for p in _places(word, inner)]


def substituted(word: str, rng: Random) -> list[str]:
    return [word[:p] + rng.choice(string.ascii_lowercase) + word[p + 1 :] for p in _places(word, False)]


def mistyped(word: str) -> list[str]:
    """With an inner letter replaced by a neighbouring key."""
    return [
        word[:p] + (key.upper() if word[p].isupper() else key) + word[p + 1 :]
        for p in _places(word, True)
        for key in _ADJACENT.get(word[p].lower(), ())
    ]


def disguised(word: str) -> list[str]:
    return [word[:p] + _HOMOGLYPHS[letter] + word[p + 1 :] for p, letter in enumerate(word) if letter in _HOMOGLYPHS]


def one_of_each(rng: Random, *kinds: list[str]) -> list[str]:
    return [rng.choice(kind) for kind in kinds if kind]


def four_slips(word: str, rng: Random) -> list[str]:
    """One each of a transposition, a substitution, a deletion and an insertion, anywhere in the word."""
    return one_of_each(
        rng, transposed(word, False), substituted(word, rng), shortened(word, False), lengthened(word, False, rng)
    )


def all_slips(word: str) -> list[str]:
    """Every string that one slip of a lower-case letter turns into `word`."""
    cuts = [(word[:place], word[place:]) for place in range(len(word) + 1)]
    found = [head + letter + tail[skip:] for head, tail in cuts for letter in string.ascii_lowercase for skip in (0, 1)]
    return [other for other in dict.fromkeys(found + transposed(word, False) + shortened(word, False)) if other != word]
