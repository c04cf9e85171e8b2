"""What an attack is: its limits, its goal, its candidates, and a search that yields queries."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, ClassVar

import numpy as np

from textward.attacks.ties import TOLERANCE
from textward.errors import TextwardError
from textward.lexicons import WordNet, wordnet
from textward.models import Classifier, Precision
from textward.settings import Count, Method, PositiveShare
from textward.text import Swap, Swaps


@dataclass(frozen=True)
class Scores:
    """Asks how near the goal each variant of the text is. The reply is an `Answer`."""

    variants: Sequence[Swaps]


@dataclass(frozen=True)
class Gains:
    """Asks for the gradient's estimate of what each option would add to the score of `swaps`: an array."""

    swaps: Swaps
    options: Sequence[Swap]


@dataclass(frozen=True)
class Claim:
    """Offers a solution. The runner checks it in float32, and resumes the search only if it does not hold."""

    swaps: Swaps


@dataclass(frozen=True)
class Answer:
    scores: np.ndarray  # the log-odds against the true class; higher is nearer the goal
    met: np.ndarray  # whether the goal is reached


# A search that returns has failed.
Search = Generator[Scores | Gains | Claim, Any, None]


@dataclass(frozen=True)
class Target:
    """One correctly classified text, as a search sees it."""

    words: Sequence[str]  # those that the model sees
    candidates: dict[int, Sequence[str]]  # by word index, in order, for each word that has any
    max_edits: int
    goal_score: float  # about where the score meets the goal
    unknown_token: str
    rng: Random


def edit_budget(rate: float | None, words: int) -> int:
    """How many words may change: a share of them, rounded down but at least one."""
    return words if rate is None else max(1, int(rate * words + 1e-9))


@dataclass(frozen=True, kw_only=True)
class Attack(Method):
    """Makes a model misclassify a text by replacing words.

    Args:
        max_rate: the most words to change, as a share of those that the model sees. None: no cap.
        target_score: if given, success also needs the true class's probability below it.
        budget: the most queries for one text. None: no cap.
        precision: the arithmetic of the search. `auto` is bfloat16 on a CPU that has it.
    """

    needs_gradients: ClassVar[bool] = False

    max_rate: PositiveShare | None = 0.25
    target_score: PositiveShare | None = None
    budget: Count | None = None
    precision: Precision = "auto"

    @property
    def lexicon(self) -> WordNet:
        return wordnet()

    def candidates(self, word: str) -> Sequence[str]:
        """What may replace `word`."""
        return self.lexicon.candidates(word)

    def suits(self, model: Classifier) -> bool:
        return model.has_gradients or not self.needs_gradients

    def require_support(self, model: Classifier) -> None:
        if not self.suits(model):
            raise TextwardError(f"The {self.name} attack needs gradients, which a black box does not give. Use pwws.")

    def search(self, target: Target) -> Search:
        raise NotImplementedError

    @property
    def goal_score(self) -> float:
        ceiling = min(0.5, self.target_score or 0.5)
        return float(np.log((1 - ceiling) / ceiling))

    def judge(self, log_proba: np.ndarray, label: int) -> Answer:
        """The goal. It must be met by more than rounding error, so that a success holds in any batch."""
        own, others = log_proba[:, label], log_proba.copy()
        others[:, label] = -np.inf
        met = others.max(1) > own + TOLERANCE
        if self.target_score is not None:
            met &= own < np.log(self.target_score) - TOLERANCE
        return Answer(np.logaddexp.reduce(others, axis=1) - own, met)
