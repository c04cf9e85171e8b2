"""Which English words a misspelt or disguised one may stand for, from pyspellchecker's word frequencies."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import islice, product

from textward.lexicons.typos import all_slips

LONGEST = 30  # letters in anything that is worth trying to mend
_RARE = 50  # the frequency that the dictionary gives every word that it seldom saw
_EVERYDAY = 1000
_MOST_SPELLINGS = 700
_LETTERS_FOR = {
    **{"0": "o", "1": "ily", "3": "e", "4": "a", "5": "s", "6": "gb", "7": "t", "8": "b", "9": "g"},
    **{"@": "a", "$": "s", "!": "il", "¡": "i", "|": "li", "+": "t", "€": "e", "*": "uieaocsktghnrbdflmp"},
}
STAND_INS = "".join(_LETTERS_FOR)
_RUN = re.compile(r"(.)\1+")
_VOWELS = str.maketrans("", "", "aeiou")


@cache
def _frequencies() -> dict[str, int]:
    from spellchecker import SpellChecker

    return dict(SpellChecker().word_frequency.dictionary)


def frequency(word: str) -> int:
    return _frequencies().get(word.lower(), 0)


def is_common(word: str) -> bool:
    return frequency(word) > _RARE


def is_everyday(word: str) -> bool:
    return frequency(word) >= _EVERYDAY


def lacks_apostrophe(word: str) -> bool:
    """As `dont` and `youre` do."""
    return any(is_everyday(f"{word[:-ending]}'{word[-ending:]}") for ending in (1, 2))


def commonest_first(words: Iterable[str]) -> list[str]:
    return sorted(filter(is_common, dict.fromkeys(words)), key=frequency, reverse=True)


def without_repeats(word: str) -> str:
    return _RUN.sub(r"\1", word)


def _consonants(word: str) -> str:
    return without_repeats(word[0] + word[1:].translate(_VOWELS))


@cache
def _by_consonants() -> dict[str, list[str]]:
    index = defaultdict(list)
    for word in commonest_first(_frequencies()):
        index[_consonants(word)].append(word)
    return index


def _is_within(letters: str, word: str) -> bool:
    rest = iter(word)
    return all(letter in rest for letter in letters)


def with_other_repeats(word: str) -> list[str]:
    """The words that differ only in how often a letter is repeated, the commonest first."""
    bare = without_repeats(word)
    common = [other for other in _by_consonants().get(_consonants(word), ()) if without_repeats(other) == bare]
    rare = [other for other in (bare, _RUN.sub(r"\1\1", word)) if frequency(other)]
    return list(dict.fromkeys(common + rare))


def with_vowels(word: str) -> list[str]:
    """The words that this one is, less some vowels."""
    bare = without_repeats(word)
    return [other for other in _by_consonants().get(_consonants(word), ()) if _is_within(bare, other)]


def one_slip_away(word: str) -> list[str]:
    return commonest_first(_frequencies().keys() & all_slips(word))


def as_letters(word: str) -> list[str]:
    """Its spellings with a letter for each digit and symbol, the likeliest first."""
    choices = (_LETTERS_FOR.get(character, character) for character in word)
    return list(map("".join, islice(product(*choices), _MOST_SPELLINGS)))


def as_several(letters: str) -> str | None:
    """The fewest everyday words that, joined, spell this."""
    splits: list[list[str] | None] = [[]]
    for end in range(1, len(letters) + 1):
        options = []
        for start in range(max(0, end - LONGEST), end):
            word = letters[start:end]
            before = splits[start]
            if before is not None and (word in ("a", "i") or (len(word) > 1 and is_everyday(word))):
                options.append([*before, word])
        splits.append(min(options, key=lambda words: (len(words), -min(map(frequency, words))), default=None))
    return " ".join(splits[-1]) if splits[-1] else None
