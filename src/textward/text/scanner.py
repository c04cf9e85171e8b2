"""Splits text into tokens. Documents and word-level models share it, so they agree on what a word is."""

import unicodedata
from functools import lru_cache

import regex

_LETTER = r"[[\p{L}\p{N}]--\p{Han}]"
_RUN = rf"{_LETTER}[[\p{{L}}\p{{N}}\p{{M}}]--\p{{Han}}]*+"
_JOINER = r"(?:['’\-\u2010\u2011\u00ad\u200c\u200d_]|\*{1,9}|(?<=\d)[.,:/](?=\d))"
_WORD = rf"{_RUN}(?:{_JOINER}{_RUN})*+|\p{{Han}}"
_MARKUP = r"""</?[A-Za-z][A-Za-z0-9]*+(?:\s++[\w:\-]++=(?:"[^"<>]*+"|'[^'<>]*+'|[^\s<>]++))*+\s*+/?>"""
_PROTECTED = (
    r"(?i:https?://|ftp://|www\.)[^\s<>]++",
    r"\w[\w.+\-]{0,63}+@[\w\-]++(?:\.[\w\-]++)++",
    r"@\w++",
    r"&#?\w{1,32};",
    r"\[(?:UNK|SEP|CLS|PAD|MASK)\]|<\|\w++\|>",
)
# The first branch only saves time: most tokens are plain words that a space follows.
_TOKEN = regex.compile(rf"[A-Za-z]++(?= )|{_MARKUP}(*SKIP)(*FAIL)|{'|'.join(_PROTECTED)}|{_WORD}|[\p{{S}}!?]", regex.V1)
# Where a word would begin inside an escape, or straight after one that stands for an apostrophe. Yelp writes a line
# break as a backslash and an n, and AG News has entities that have lost their `&`.
_ESCAPED = regex.compile(
    r"\\\K(?:n|[rt](?![a-z])|x[0-9a-f]{2}|u[0-9a-fA-F]{4})|#39;\K(?:[stmd]|re|ve|ll)\b|\b(?:quot|apos|amp|nbsp|lt|gt);"
)
_LONGEST_WORD = 100  # characters. Normalising or misspelling a word takes time in the square of its length.
_ONE_WORD = regex.compile(_WORD, regex.V1)

# Words, numbers, symbols, `!`, `?` and protected pieces such as URLs. Markup and other punctuation are skipped.
tokens = _TOKEN.findall
token_matches = _TOKEN.finditer
# The same, where nothing is protected but a line break's tag.
open_matches = regex.compile(rf"[A-Za-z]++(?= )|<br\s?/?>(*SKIP)(*FAIL)|{_WORD}|[\p{{S}}!?]", regex.V1).finditer


def escape_starts(text: str) -> set[int]:
    """The offsets of tokens that look like words, but are part of an escape."""
    return {match.start() for match in _ESCAPED.finditer(text)} if "\\" in text or ";" in text else set()


def is_word_or_number(token: str) -> bool:
    return _ONE_WORD.fullmatch(token) is not None


@lru_cache(maxsize=1 << 17)
def is_word(token: str) -> bool:
    """Whether an edit may replace this token."""
    return len(token) <= _LONGEST_WORD and is_word_or_number(token) and not any(map(str.isdigit, token))


@lru_cache(maxsize=1 << 17)
def has_letter(token: str) -> bool:
    return any(map(str.isalpha, token))


@lru_cache(maxsize=1 << 18)
def fold(token: str) -> str:
    """The form under which vocabularies and lexicons know a token."""
    if len(token) > _LONGEST_WORD:
        return token.lower()
    return unicodedata.normalize("NFC", token.lower()).replace("’", "'")


def match_case(substitute: str, word: str) -> str:
    """A lower-case `substitute` in the letter case of the `word` it replaces."""
    if len(word) > 1 and word.isupper():
        return substitute.upper()
    return substitute[:1].upper() + substitute[1:] if word[0].isupper() else substitute
