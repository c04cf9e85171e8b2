"""Undoes disguises that use Unicode: invisible characters, other forms of letters, and look-alikes."""

import unicodedata
from functools import cache, lru_cache

import regex
from anyascii import anyascii

from textward.guard.spelling import is_common

# Emoji and many scripts need joiners and selectors, so only those beside an alphabet's letters count.
_ALPHABET = r"[\p{Latin}\p{Cyrillic}\p{Greek}\p{Script=Common}&&[\p{L}0-9]]"
_HIDDEN = r"[\p{Default_Ignorable_Code_Point}\p{Cf}[\p{Cc}--\s]]"
_INVISIBLE = regex.compile(rf"(?<={_ALPHABET}){_HIDDEN}++|(?<!{_HIDDEN}){_HIDDEN}++(?={_ALPHABET})", regex.V1)
_INSIDE_A_WORD = regex.compile(rf"(?<={_ALPHABET}){_HIDDEN}++(?={_ALPHABET})", regex.V1)
_SOFT_HYPHEN = "\u00ad"  # which typesetting leaves between syllables
_LETTERS = regex.compile(r"[\p{L}\p{M}]+")
_NOT_ASCII = regex.compile(r"[[\p{L}\p{Nl}]--\p{ASCII}]", regex.V1)
_OTHER_FORMS = ("<wide>", "<font>", "<circle>", "<square>", "<super>")
_MOSTLY = 0.9  # of a text's letters
_SHORTEST = 3  # letters in a word that is surely disguised. Shorter ones may be symbols or units.


@lru_cache(maxsize=1 << 14)
def _plain_form(character: str) -> str:
    """The ASCII letter or digit of which this is a full-width, bold, circled or raised form."""
    plain = unicodedata.normalize("NFKC", character)
    is_form = unicodedata.decomposition(character).startswith(_OTHER_FORMS)
    return plain if is_form and len(plain) == 1 and plain.isascii() and plain.isalnum() else character


@cache
def _confusables() -> dict[str, str]:
    """The ASCII letter that Unicode says each character looks like."""
    from confusable_homoglyphs.confusables import confusables_data

    table = {}
    for character, others in confusables_data.items():
        letters = [other["c"] for other in others if other["c"].isascii() and other["c"].isalpha()]
        if len(character) == 1 and letters and not character.isascii():
            # Unicode gives a capital I and a small l one shape.
            table[character] = "I" if letters[0] == "l" and character.isupper() else letters[0]
    return table


def without_accents(word: str) -> str:
    bare = "".join(part for part in unicodedata.normalize("NFD", word) if not unicodedata.combining(part))
    return "".join(_confusables().get(letter) or anyascii(letter) for letter in bare)


def reads_as_latin(text: str) -> bool:
    """Whether nearly all the letters are Latin or look it. In honest Russian or Greek, about half do."""
    others = [letter for letter in _NOT_ASCII.findall(text) if _plain_form(letter) == letter]
    foreign = sum(letter not in _confusables() and "LATIN" not in unicodedata.name(letter, "") for letter in others)
    return foreign <= (1 - _MOSTLY) * sum(map(str.isalpha, text))


def _is_foreign_look_alike(letter: str) -> bool:
    return letter in _confusables() and "LATIN" not in unicodedata.name(letter, "")


def _look_alikes_undone(letters: str, latin_text: bool) -> str:
    """A run of letters in which some only look Latin."""
    plain = "".join(_confusables()[letter] if _is_foreign_look_alike(letter) else letter for letter in letters)
    if not plain.isascii():
        return letters
    mixes_scripts = any(map(str.isascii, letters))
    if mixes_scripts and (is_common(plain) or (latin_text and len(plain) >= _SHORTEST)):
        return plain
    return plain if latin_text and len(plain) >= _SHORTEST and is_common(plain) else letters


@lru_cache(maxsize=1 << 16)
def unmasked(chunk: str, latin_text: bool) -> tuple[str, str | None]:
    """A stretch of text without spaces, as it reads, and its disguise if no honest text would be written so."""
    disguise = None
    visible = _INVISIBLE.sub("", chunk)
    hidden = _INSIDE_A_WORD.findall(chunk)
    if hidden and (set(hidden) != {_SOFT_HYPHEN} or 2 * len(hidden) >= len(visible)):
        disguise = "invisible characters"
    plain = visible
    forms = [character for character in visible if _plain_form(character) != character]
    if any(_plain_form(character).isalpha() for character in forms):
        plain = "".join(map(_plain_form, visible))
        if latin_text and len(forms) > 1:  # Chinese and Japanese write Latin words in full width
            disguise = "full-width or styled letters"
    latin = _LETTERS.sub(lambda run: _look_alikes_undone(run[0], latin_text), plain)
    return latin, "look-alike letters" if latin != plain else disguise
