"""The Synonym Encoding Method."""

from collections.abc import Sequence
from dataclasses import dataclass

from textward.defenses.lexical import LexicalDefense, word_counts
from textward.models.coded import Coded
from textward.models.neural import NeuralClassifier
from textward.settings import Count


@dataclass(frozen=True, kw_only=True)
class SEM(LexicalDefense):
    """Wang et al., UAI 2021: the model reads one code for each cluster of synonyms, in training and ever after.

    From the commonest word down, a word with no code takes that of its first synonym that has one, or else is its own,
    and hands it to the rest. The paper's lexicon is `candidates=counterfitted`.

    The authors give codes only to the 50,000 commonest training words. Here a checkpoint may name no rare training
    word, so those start no cluster. Instead any synonym may join one, whether training had it or not.

    Args:
        neighbours: how many of a word's synonyms count.
    """

    name = "sem"
    min_cosine = 0.75  # the authors' squared distance of 0.5, between unit vectors

    neighbours: Count = 10

    def codes(self, texts: Sequence[str]) -> dict[str, str]:
        counts = word_counts(texts)
        codes: dict[str, str] = {}
        for word, _ in counts.most_common():
            if word not in codes:
                synonyms = self.closest(word, counts)[: self.neighbours]
                codes[word] = next((codes[synonym] for synonym in synonyms if synonym in codes), word)
                codes |= {synonym: codes[word] for synonym in synonyms if synonym not in codes}
        return {word: code for word, code in codes.items() if word != code}

    def prepare(self, model: NeuralClassifier, texts: Sequence[str]) -> NeuralClassifier:
        return NeuralClassifier(model.network, Coded(model.tokenizer, self.codes(texts)), model.labels)
