"""The ways in which people write a word so that a reader knows it and a filter does not."""

import string
import unicodedata
from collections.abc import Callable, Mapping
from functools import cache
from random import Random
from typing import Literal

Kind = Literal["digits", "symbols", "look_alike", "invisible", "full_width", "accents", "repeated", "spaced", "joined"]

_VOWELS = "aeiouy"
_DIGITS = {"a": "4", "b": "8", "e": "3", "g": "69", "i": "1", "l": "1", "o": "0", "s": "5", "t": "7"}
_SYMBOLS = {"a": "@", "e": "*", "i": "!*", "l": "|", "o": "*", "s": "$", "t": "+", "u": "*"}
_INVISIBLE = "\u200b\u200c\u200d\u2060\u00ad\ufeff"
_ACCENTS = "\u0300\u0301\u0302\u0308"
_FULL_WIDTH = {ord(letter): ord(letter) + 0xFEE0 for letter in string.ascii_letters}


@cache
def _look_alikes() -> dict[str, str]:
    """For each Latin letter, the Cyrillic and Greek letters of its case that Unicode lists as confusable with it."""
    from confusable_homoglyphs.confusables import confusables_data

    def suits(other: str, letter: str) -> bool:
        script = unicodedata.name(other, "").partition(" ")[0] if len(other) == 1 else ""
        return script in ("CYRILLIC", "GREEK") and unicodedata.category(other) == unicodedata.category(letter)

    return {
        letter: "".join(found["c"] for found in confusables_data.get(letter, ()) if suits(found["c"], letter))
        for letter in string.ascii_letters
    }


def _replaced(word: str, table: Mapping[str, str], rng: Random, most: int) -> list[str]:
    """With one letter replaced from `table`, and with up to `most`."""
    places = [place for place, letter in enumerate(word) if table.get(letter)]
    rng.shuffle(places)
    new = {place: rng.choice(table[word[place]]) for place in places}
    counts = dict.fromkeys([min(most, len(places)), min(1, most, len(places))])
    return [
        "".join(new[place] if place in places[:count] else letter for place, letter in enumerate(word))
        for count in counts
        if count
    ]


def _either_case(table: Mapping[str, str]) -> dict[str, str]:
    return {**table, **{letter.upper(): others for letter, others in table.items()}}


def _digits(word: str, rng: Random) -> list[str]:
    return _replaced(word, _either_case(_DIGITS), rng, most=round(0.6 * len(word)))


def _symbols(word: str, rng: Random) -> list[str]:
    """The first letter stays, or a reader would take its symbol for punctuation."""
    return [word[0] + rest for rest in _replaced(word[1:], _either_case(_SYMBOLS), rng, most=min(2, len(word) // 3))]


def _look_alike(word: str, rng: Random) -> list[str]:
    return _replaced(word, _look_alikes(), rng, most=len(word))


def _invisible(word: str, rng: Random) -> list[str]:
    return [rng.choice(_INVISIBLE).join(word)]


def _full_width(word: str, rng: Random) -> list[str]:
    return [word.translate(_FULL_WIDTH)]


def _accents(word: str, rng: Random) -> list[str]:
    table = {
        vowel: "".join(unicodedata.normalize("NFC", vowel + accent) for accent in _ACCENTS)
        for vowel in _VOWELS + _VOWELS.upper()
    }
    return _replaced(word, table, rng, most=len(word))[:1]


def _repeated(word: str, rng: Random) -> list[str]:
    vowels = [place for place, letter in enumerate(word) if letter.lower() in _VOWELS]
    places = dict.fromkeys([*vowels[:1], len(word) - 1])
    return [word[:place] + word[place] * rng.randint(2, 4) + word[place:] for place in places]


def _spaced(word: str, rng: Random) -> list[str]:
    return [" ".join(word), rng.choice(".-_").join(word)] if len(word) > 2 else []


# `joined` changes the space after a word, not the word, so the attack makes that one itself.
_SPELLINGS: dict[Kind, Callable[[str, Random], list[str]]] = {
    "digits": _digits,
    "symbols": _symbols,
    "look_alike": _look_alike,
    "invisible": _invisible,
    "full_width": _full_width,
    "accents": _accents,
    "repeated": _repeated,
    "spaced": _spaced,
}


def spellings(word: str, kind: Kind, rng: Random) -> list[str]:
    """`word` in that disguise, the heaviest first."""
    found = _SPELLINGS[kind](word, rng) if kind in _SPELLINGS else []
    return [spelling for spelling in found if spelling != word]
