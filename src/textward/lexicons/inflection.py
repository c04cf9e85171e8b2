"""Puts a word into another's grammatical form, from LemmInflect's dictionary."""

from collections.abc import Sequence
from functools import lru_cache

from textward.lexicons.tagging import tag_in_place
from textward.text.scanner import fold

_PARTS = {"NN": "NOUN", "VB": "VERB", "JJ": "ADJ", "RB": "ADV"}
# Penn's tags, the likeliest first.
_TAGS = ("NN", "JJ", "VB", "NNS", "VBD", "VBZ", "VBG", "VBN", "VBP", "RB", "JJR", "JJS", "RBR", "RBS")


@lru_cache(maxsize=1 << 17)
def _spellings(word: str, tag: str) -> tuple[str, ...]:
    from lemminflect import getAllLemmas, getInflection

    part = _PARTS[tag[:2]]
    lemmas = getAllLemmas(word, part).get(part, ())
    itself_first = sorted(lemmas, key=lambda lemma: lemma != word)
    return tuple(found for lemma in itself_first for found in getInflection(lemma, tag, inflect_oov=False))


def inflected(word: str, tag: str) -> str | None:
    """In lower case. None if the dictionary does not have `word` as that part of speech."""
    return next(iter(_spellings(fold(word), tag)), None)


def form_in_place(words: Sequence[str], index: int) -> str | None:
    """The Penn tag of a noun, verb, adjective or adverb. The tagger's is mended if the word cannot have it."""
    word = words[index]
    tag = tag_in_place(words, index, word)
    if tag not in _TAGS:
        return None
    same_part_first = sorted(_TAGS, key=lambda other: (other != tag, other[:2] != tag[:2]))
    return next((other for other in same_part_first if fold(word) in _spellings(fold(word), other)), None)
