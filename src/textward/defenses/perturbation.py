"""Random synonym replacement during training."""

from dataclasses import dataclass, field
from typing import Protocol

from textward.lexicons import wordnet
from textward.text import Document, text_random
from textward.threats.protection import Protected


class Perturbation(Protocol):
    def __call__(self, text: str, seed: int, epoch: int) -> str:
        """The text to train on. It must depend on the arguments alone, so that any loader worker gives the same."""


@dataclass(frozen=True)
class SynonymPerturbation:
    """With probability `trr`, gives random synonyms to a share of a text's words, drawn from the range `wrr`.

    The share is of all the words, rounded to the nearest but at least one, and capped by those that have synonyms.
    """

    trr: float
    wrr: tuple[float, float]
    protected: Protected = field(default_factory=Protected)

    def __call__(self, text: str, seed: int, epoch: int) -> str:
        rng = text_random(text, "perturb", seed, epoch)
        if rng.random() >= self.trr or not max(self.wrr):
            return text
        document = Document(text)
        candidates = list(map(wordnet().candidates, document.words))
        indices = [index for index, found in enumerate(candidates) if found]
        if self.protected.words:
            indices = [index for index in indices if document.words[index] not in self.protected]
        count = min(len(indices), max(1, round(rng.uniform(*self.wrr) * len(candidates))))
        return document.apply((index, rng.choice(candidates[index])) for index in rng.sample(indices, count))
