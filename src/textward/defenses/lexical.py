"""What the defenses that build on a lexicon share."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Literal

from textward.defenses.base import Defense
from textward.lexicons import WordNet
from textward.models.neural import NeuralClassifier
from textward.models.recurrent import RecurrentNetwork
from textward.models.vocabulary import Vocabulary
from textward.storage import Json
from textward.text import text_random
from textward.text.privacy import shared_counts
from textward.text.scanner import fold, is_word
from textward.threats import Threat
from textward.threats.sources import MIN_COSINE, named_sources

Name = Literal["wordnet", "counterfitted", "typos"]


def word_counts(texts: Iterable[str]) -> Counter[str]:
    """Of the folded words that a checkpoint may hold."""
    return Counter({word: count for word, count in shared_counts(texts).items() if is_word(word)})


@dataclass(frozen=True, kw_only=True)
class LexicalDefense(Defense):
    """Knows which words may replace which.

    Args:
        candidates: one or more of wordnet, counterfitted and typos. None: WordNet, or `lexicon` if that is given.
        lexicon: word vectors or a table of neighbours.
    """

    abstract = True
    min_cosine: ClassVar[float] = MIN_COSINE  # of a neighbour, where the lexicon has similarities

    candidates: Name | Sequence[Name] | None = None
    lexicon: Path | None = None

    @cached_property
    def threat(self) -> Threat:
        """That of an attack with the same settings."""
        sources = named_sources(self.candidates, self.lexicon, min_cosine=self.min_cosine)
        return Threat(tuple(sources), protected=self.protected)

    def identity(self) -> Json:
        return self.describe() | {"lexicon": None, "lexicon_name": self.threat.name}

    def closest(self, word: str, counts: Counter[str]) -> list[str]:
        """A folded word's substitutes, nearest first. WordNet has no distances, so there the commonest come first."""
        found = [other for other in self.threat.substitutes(word) if is_word(other) and other not in self.protected]
        return sorted(found, key=lambda other: -counts[other]) if self.threat.name == WordNet.name else found

    def with_synonyms(self, model: NeuralClassifier) -> NeuralClassifier:
        """A word-level model that also knows its words' synonyms. Unknown to it, each would erase a word."""
        network = model.network
        vocabulary = model.tokenizer
        if not (isinstance(network, RecurrentNetwork) and isinstance(vocabulary, Vocabulary)):
            return model
        rng = text_random("", "defense")
        sources = [s for s in self.threat.sources if s.name != "typos"]
        found = {fold(new) for word in filter(is_word, vocabulary.words) for s in sources for new in s.words(word, rng)}
        new = sorted(filter(is_word, found - vocabulary.ids.keys()))
        network.add_words(len(new))
        return NeuralClassifier(network, Vocabulary(vocabulary.words + new, vocabulary.max_length), model.labels)
