"""WordNet 3.0 synonyms and English stop words, from the table embedded in the package."""

import json
import lzma
from functools import cache, lru_cache
from pathlib import Path

from textward.text.scanner import fold, match_case

TABLE = Path(__file__).parent / "embedded" / "wordnet.json.xz"


class WordNet:
    """The single-word lemmas that share a synset with a word, in any part of speech, as NLTK finds them."""

    name = "wordnet-3.0"

    def __init__(self) -> None:
        table = json.loads(lzma.decompress(TABLE.read_bytes()))
        self.stop_words = frozenset(table["stop_words"])
        self._parts = list(table["parts_of_speech"].values())
        self.candidates = lru_cache(maxsize=1 << 17)(self._candidates)

    def synonyms(self, word: str) -> tuple[str, ...]:
        """Lower-case and sorted. An inflected word gets the synonyms of its base forms, uninflected."""
        word = fold(word)
        found: set[str] = set()
        for part in self._parts:
            bases = part["exceptions"].get(word) or [
                word.removesuffix(suffix) + ending for suffix, ending in part["rules"] if word.endswith(suffix)
            ]
            for form in (word, *bases):
                found.update(part["lemmas"].get(form, "").split())
        return tuple(sorted(found - {word}))

    def _candidates(self, word: str) -> tuple[str, ...]:
        """What may replace `word` as it stands in a text: its synonyms in its case, or none for a stop word."""
        if fold(word) in self.stop_words:
            return ()
        return tuple(match_case(synonym, word) for synonym in self.synonyms(word))


@cache
def wordnet() -> WordNet:
    return WordNet()
