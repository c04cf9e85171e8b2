"""Rewrites a text as a person reads it."""

import re
import string
from collections.abc import Container
from functools import lru_cache, partial
from typing import NamedTuple

from textward.guard import spelling
from textward.guard.characters import reads_as_latin, unmasked, without_accents
from textward.guard.spelling import LONGEST, STAND_INS, commonest_first, frequency, is_common, is_everyday
from textward.text.scanner import match_case

READINGS = 2  # of a text whose words can be mended in several ways

_CHUNK = re.compile(r"\S+")
_SPACED = re.compile(r"(?<![\w'’.\-])[A-Za-z]([ .\-_*])[A-Za-z](?:\1[A-Za-z](?![A-Za-z0-9'’]))+")
_WORD = re.compile(rf"(?:[^\W_]|[\u0300-\u036f{re.escape(STAND_INS)}]|(?<=\w)['’](?=\w))+")
_FAR_LIKELIER = 20
_LONGEST_ACRONYM = 5
_AMOUNT = re.compile(r"[$€]?\d+(?:st|nd|rd|th|[ap]m|[a-wyz]|[kmgt]b|[kcm]m|kg|lbs?|px|ft|mph|min|yrs?)?", re.IGNORECASE)
_INNER_STAND_IN = re.compile(rf"[a-z][{re.escape(STAND_INS)}]+[a-z]")
_JOINER = re.compile(r"[_*\-]+")
_ADDRESS = re.compile(r"://|^\W*www\.|\w@[\w-]+\.\w")
_TAG = re.compile(r"<(?!br\b)(?=/?[A-Za-z][^<>]{0,2000}>)")


class Repair(NamedTuple):
    old: str
    options: tuple[str, ...]  # what it may stand for, the likeliest first
    kind: str
    certain: bool = False  # whether honest text is hardly ever written so


class Repaired(NamedTuple):
    readings: list[str]  # none if there was nothing to repair
    repairs: list[Repair]

    @property
    def certain(self) -> bool:
        return any(repair.certain for repair in self.repairs)


def _from_stand_ins(word: str) -> Repair | None:
    """`1d10t`, but not `mp3` or `4th`."""
    lower = word.lower()
    if len(word) < 3 or not any(map(str.isalpha, word)) or _AMOUNT.fullmatch(word):
        return None
    spellings = [found for found in spelling.as_letters(lower) if found.isalpha()]
    inner = _INNER_STAND_IN.search(lower) is not None
    if known := commonest_first(spellings):
        return Repair(word, tuple(known), "digits or symbols for letters", certain=inner and is_everyday(known[0]))
    guesses = [found for found in spellings if frequency(found)]
    guesses += [other for found in spellings[:3] for other in spelling.with_other_repeats(found)] if inner else []
    if not guesses and inner and len(word) > 5 and word.islower():
        guesses = spellings[:1]
    return Repair(word, tuple(guesses), "digits or symbols for letters") if guesses else None


def _is_oddly_cased(word: str) -> bool:
    return not (word.islower() or word.isupper() or word.istitle())


def _from_misspelling(word: str) -> Repair | None:
    lower = word.lower()
    repeats = [other for other in spelling.with_other_repeats(lower) if other != lower]
    if is_common(lower) and _is_oddly_cased(word):
        return Repair(word, (lower, *repeats), "odd capitals")
    if is_common(lower):
        likelier = [other for other in repeats if frequency(other) > _FAR_LIKELIER * frequency(lower)]
        return Repair(word, tuple(likelier), "misspelling") if likelier and not is_everyday(lower) else None
    if spelling.lacks_apostrophe(lower):
        return None
    stretched = re.search(r"(.)\1\1", lower) is not None
    if repeats and (stretched or is_common(repeats[0]) or not frequency(lower)):
        return Repair(word, tuple(repeats), "repeated letters" if stretched else "misspelling")
    if stretched:
        shortened = [re.sub(r"(.)\1{2,}", run, lower) for run in (r"\1", r"\1\1")]
        return Repair(word, tuple(shortened), "repeated letters")
    if len(word) < 3 or (frequency(lower) and (len(word) > 4 or word.istitle())):  # a rare word, or a name
        return None
    if not word.islower() and not word.istitle() and len(word) <= _LONGEST_ACRONYM:
        return None
    slips = spelling.one_slip_away(lower)
    if word.istitle():  # many a name is one letter away from a word, but few are its letters in another order
        slips = [other for other in slips if sorted(other) == sorted(lower)]
        return Repair(word, tuple(slips), "misspelling") if slips else None
    guesses = spelling.with_vowels(lower)[:1] + slips[:1]
    if not guesses and (several := spelling.as_several(lower)) and several.count(" ") <= len(word) // 4:
        return Repair(word, (several,), "joined words")
    if (
        guesses and spelling.without_repeats(lower) != lower
    ):  # less its doubled letter, it may be a word that the dictionary lacks
        guesses.append(spelling.without_repeats(lower))
    return Repair(word, tuple(dict.fromkeys(guesses)), "misspelling") if guesses else None


def _word_repair(word: str) -> Repair | None:
    if len(word) > LONGEST or "'" in word or "’" in word:
        return None
    if any(character in STAND_INS for character in word):
        return _from_stand_ins(word)
    if word.isascii():
        return _from_misspelling(word) if word.isalpha() else None
    bare = without_accents(word)
    one_accent = sum(not letter.isascii() for letter in word) == 1
    if frequency(word) or not reads_as_latin(word) or (word.istitle() and one_accent and not is_everyday(bare)):
        return None
    options = [bare.lower()] if frequency(bare) else []
    if not is_common(bare) and word.islower():
        options += spelling.one_slip_away(bare)[:1]
    return Repair(word, tuple(options), "accents") if options else None


def _trimmed(word: str) -> str:
    """Without the marks that are punctuation, as in `*really*` and `yes!`."""
    return word.strip("!*|" if word[0] in "*|" else "!")


def _spaced_repair(spaced: str) -> Repair | None:
    """A word that follows a one-letter word, or several words, may be spaced out as one."""
    letters = spaced[::2].lower()
    several = letters if frequency(letters) else spelling.as_several(letters)
    if spaced.isupper() and spaced[1] == "." and not is_everyday(letters):  # as in U.S.A.
        return None
    certain = several is not None and len(letters) > 3 and not (spaced.isupper() and spaced[1] == ".")
    options = [several or letters]
    if letters[0] in "ai" and spaced[1] == " ":
        options.append(f"{letters[0]} {letters[1:]}")
    return Repair(spaced, tuple(dict.fromkeys(options)), "spaced-out letters", certain)


def _is_english(text: str) -> bool:
    """Other languages' words must not be taken for misspelt English."""
    words = [word for word in text.split()[:200] if word.isalpha()]
    return len(words) < 4 or 3 * sum(map(is_everyday, words)) >= len(words)


class Repairer:
    """`known` are the words that the model knows, in lower case. They are left alone, like those of the dictionary."""

    def __init__(self, known: Container[str] = ()) -> None:
        self.known = known
        self._chunk_repair = lru_cache(maxsize=1 << 17)(self._find_chunk_repair)

    def _knows(self, word: str) -> bool:
        return word.lower() in self.known and not _is_oddly_cased(word)

    def _find_chunk_repair(self, chunk: str) -> Repair | None:
        """Of a stretch of text without spaces."""
        bare = chunk.rstrip(".,!?")
        if self._knows(bare) or (bare.islower() and is_everyday(bare)) or _ADDRESS.search(chunk):
            return None
        words = dict.fromkeys(map(_trimmed, _WORD.findall(chunk)))
        found = (_word_repair(word) for word in words if word and not self._knows(word))
        repairs = {repair.old: repair for repair in found if repair}
        if not repairs:
            return self._parted(chunk)

        def mended(reading: int, match: re.Match[str]) -> str:
            word = _trimmed(match[0])
            return match[0].replace(word, _option(repairs[word], reading)) if word in repairs else match[0]

        options = (_WORD.sub(partial(mended, reading), chunk) for reading in range(READINGS))
        first = max(repairs.values(), key=lambda repair: repair.certain)
        return Repair(chunk, tuple(options), first.kind, first.certain)

    def _parted(self, chunk: str) -> Repair | None:
        """To a word-level model, `you_fool` is one unknown word, though it knows both."""
        joined = chunk.strip(string.punctuation).lower()
        words = _JOINER.split(joined)
        if len(words) > 1 and joined not in self.known and all(word in self.known for word in words):
            return Repair(chunk, (_JOINER.sub(" ", chunk),) * READINGS, "joined words")
        return None

    def __call__(self, text: str) -> Repaired:
        repairs: list[Repair] = []
        plain = text if text.isascii() and text.isprintable() else _without_unicode_disguises(text, repairs)
        if "<" in plain and _TAG.search(plain):  # a word-level model skips what looks like markup
            plain = _TAG.sub("< ", plain)
            repairs.append(Repair("<", ("< ",), "text inside angle brackets"))
        spaced = {}
        if _SPACED.search(plain):
            spaced = {match[0]: _spaced_repair(match[0]) for match in _SPACED.finditer(plain)}
        repairs += filter(None, spaced.values())
        words = {repair.old: repair for repair in map(self._chunk_repair, plain.split()) if repair}
        if words and not _is_english(plain):
            words = {old: repair for old, repair in words.items() if repair.certain}
        repairs += words.values()
        if not repairs:
            return Repaired([], [])
        readings = (_rewritten(plain, spaced, words, reading) for reading in range(READINGS))
        return Repaired(list(dict.fromkeys(readings)), repairs)


def _option(repair: Repair, reading: int) -> str:
    option = repair.options[min(reading, len(repair.options) - 1)]
    return match_case(option, repair.old) if repair.old.isupper() or repair.old.istitle() else option


def _rewritten(text: str, spaced: dict[str, Repair | None], words: dict[str, Repair], reading: int) -> str:
    if spaced:
        text = _SPACED.sub(lambda match: _option(found, reading) if (found := spaced[match[0]]) else match[0], text)
    return _CHUNK.sub(lambda match: words[match[0]].options[reading] if match[0] in words else match[0], text)


def _without_unicode_disguises(text: str, repairs: list[Repair]) -> str:
    """Adds to `repairs` what it undoes."""
    latin_text = reads_as_latin(text)

    def undone(match: re.Match[str]) -> str:
        chunk = match[0]
        if chunk.isascii() and chunk.isprintable():
            return chunk
        plain, disguise = unmasked(chunk, latin_text)
        if plain != chunk:
            repairs.append(Repair(chunk, (plain,), disguise or "unusual characters", certain=disguise is not None))
        return plain

    return _CHUNK.sub(undone, text)
