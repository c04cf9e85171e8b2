"""WordNet 3.0 synonyms and English stop words, from the table embedded in the package."""

import json
import lzma
from functools import cache, cached_property, lru_cache
from pathlib import Path

from textward.text.scanner import fold, match_case

TABLE = Path(__file__).parent / "embedded" / "wordnet.json.xz"


class WordNet:
    """The single-word lemmas that share a synset with a word, in any part of speech, as NLTK finds them."""

    name = "wordnet-3.0"

    def __init__(self) -> None:
        table = json.loads(lzma.decompress(TABLE.read_bytes()))
        self.stop_words = frozenset(table["stop_words"])
        self._parts = table["parts_of_speech"]
        self._suffixes = {part: tuple(suffix for suffix, _ in self._parts[part]["rules"]) for part in self._parts}
        self.candidates = lru_cache(maxsize=1 << 17)(self._candidates)
        self.antonyms = lru_cache(maxsize=1 << 10)(self._find_antonyms)

    def _bases(self, word: str, part: str) -> list[str]:
        """The lemmas of which `word` may be an inflected form."""
        table = self._parts[part]
        guesses = table["exceptions"].get(word)
        if not guesses and word.endswith(self._suffixes[part]):
            guesses = [word.removesuffix(suffix) + ending for suffix, ending in table["rules"] if word.endswith(suffix)]
        return [base for base in guesses if base in table["lemmas"]] if guesses else []

    def synonyms(self, word: str) -> tuple[str, ...]:
        """Lower-case and sorted. An inflected word gets the synonyms of its base forms, uninflected."""
        word = fold(word)
        found: set[str] = set()
        for part, table in self._parts.items():
            for form in (word, *self._bases(word, part)):
                found.update(table["lemmas"].get(form, "").split())
        return tuple(sorted(found - {word}))

    def lemmas(self, word: str) -> set[str]:
        """The entries of which `word` is a form, in any part of speech. Empty if WordNet does not know it."""
        word = fold(word)
        return {
            form
            for part, table in self._parts.items()
            for form in (word, *self._bases(word, part))
            if form in table["lemmas"]
        }

    @cached_property
    def _antonyms(self) -> dict[str, str]:
        return json.loads(lzma.decompress(TABLE.with_name("antonyms.json.xz").read_bytes()))

    def _find_antonyms(self, word: str) -> set[str]:
        """The lemmas that are opposite to `word` in some sense, and the same in none."""
        opposites = {other for lemma in self.lemmas(word) for other in self._antonyms.get(lemma, "").split()}
        return opposites - {*self.synonyms(word), *self.lemmas(word)}

    def _candidates(self, word: str) -> tuple[str, ...]:
        """What may replace `word` as it stands in a text: its synonyms in its case, or none for a stop word."""
        if fold(word) in self.stop_words:
            return ()
        found = self.synonyms(word)
        return found if word.islower() else tuple(match_case(synonym, word) for synonym in found)


@cache
def wordnet() -> WordNet:
    return WordNet()
