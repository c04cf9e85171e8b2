"""What a detector is."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Self, TypedDict

import numpy as np
from pydantic import FiniteFloat

from textward import ranks
from textward.data import Split, as_labels
from textward.detectors.thresholds import at_false_positive_rate, best_f1
from textward.errors import TextwardError
from textward.models import Classifier, View
from textward.progress import progress_bar
from textward.settings import Method, PositiveShare
from textward.text import as_texts

_TEXTS_AT_ONCE = 64
_MOST_TO_LABEL = 10_000  # training texts that come without labels, and so need the model's


@dataclass(frozen=True)
class Finding:
    score: float  # higher is more suspicious
    suspects: Sequence[int] = ()  # indices among the words of the detector's `view`, the most suspicious first


class Fitted(TypedDict):
    threshold: float | None
    spread: float
    memory: Mapping[str, object]


@dataclass(kw_only=True, eq=False)
class Detector(Method):
    """Gives texts a suspicion score from how `model` treats them. A subclass writes `inspect_batch`.

    Args:
        threshold_by: `fpr` flags the share `fpr` of clean texts. `f1` takes the best F1, and needs attacked texts.
            A number is the threshold itself.
    """

    folders = ("textward.detectors",)
    supplied = ("model",)
    learns: ClassVar[bool] = False  # whether it must see training texts before it can score
    calibration_texts: ClassVar[int] = 2000  # how many clean texts an evaluation spends on its threshold

    model: Classifier = field(kw_only=False)
    threshold_by: Literal["fpr", "f1"] | FiniteFloat = "fpr"
    fpr: PositiveShare = 0.05
    threshold: float | None = field(default=None, init=False)
    spread: float = field(default=1.0, init=False)  # the standard deviation of clean texts' scores
    learned: bool = field(default=False, init=False)

    @property
    def wants_attacks(self) -> bool:
        """Whether `fit` makes any use of attacked texts."""
        return self.threshold_by == "f1"

    def inspect_batch(self, texts: list[str]) -> list[Finding]:
        """The findings for a few texts, cut down to what the model sees, inside a float32 session of the model."""
        raise NotImplementedError

    def view(self, text: str) -> View:
        """The words that it reads, and that a finding's `suspects` index."""
        return self.model.full_view(text)

    def learn(self, training: Split, progress: str | None) -> None:
        """For a detector that `learns`."""

    def tune(self, clean: list[str], adversarial: list[str] | None, progress: str | None) -> np.ndarray:
        """Adjust to held-out texts, if this detector does, and return the clean ones' scores."""
        return self.score_on_ranks(clean, progress)

    def memory(self) -> Mapping[str, object]:
        """What it has learned, as tensors and plain containers."""
        return {}

    def recall(self, memory: Any) -> None:
        """Take back what `memory` gave."""

    def state(self) -> Fitted:
        """All that `fit` has set."""
        return {"threshold": self.threshold, "spread": self.spread, "memory": self.memory()}

    def adopt(self, state: Fitted) -> None:
        self.recall(state["memory"])
        self.threshold = state["threshold"]
        self.spread = state["spread"]
        self.learned = True

    def inspect(self, texts: Iterable[str], progress: str | None = None) -> list[Finding]:
        if self.learns and not self.learned:
            raise TextwardError(f"The {self.name} detector has not seen any clean text yet. Call fit first.")
        return self.in_batches(as_texts(texts), self.inspect_batch, progress)

    def in_batches[T](
        self, texts: Sequence[str], work: Callable[[list[str]], list[T]], progress: str | None
    ) -> list[T]:
        found: dict[int, T] = {}
        order = sorted(range(len(texts)), key=lambda row: len(texts[row]))
        with self.model.session(), progress_bar(progress, len(texts)) as bar:
            for start in range(0, len(texts), _TEXTS_AT_ONCE):
                rows = order[start : start + _TEXTS_AT_ONCE]
                findings = work([self.model.seen(texts[row]) for row in rows])
                found.update(zip(rows, findings, strict=True))
                bar.update(len(rows))
        return [found[row] for row in range(len(texts))]

    def score(self, texts: Iterable[str], progress: str | None = None) -> np.ndarray:
        """A score a text; higher means more suspicious."""
        return np.array([finding.score for finding in self.inspect(texts, progress)], float)

    def score_on_ranks(self, texts: Sequence[str], progress: str | None = None) -> np.ndarray:
        """`score`, with the texts shared among the ranks. Every rank must call it."""
        return np.array(ranks.shared(texts, lambda own: self.score(own, progress)), float)

    def fit(
        self,
        clean_texts: Iterable[str],
        adversarial_texts: Iterable[str] | None = None,
        training_texts: Iterable[str] | None = None,
        training_labels: Iterable[int | str] | None = None,
        progress: str | None = None,
    ) -> Self:
        """Learn from the training texts, then set the threshold on clean ones that the model was not trained on.

        With no training texts, half of the clean ones stand in. With no labels, the model's predictions do.
        """
        clean = as_texts(clean_texts)
        adversarial = None if adversarial_texts is None else as_texts(adversarial_texts)
        if len(clean) < 1 + (self.learns and training_texts is None) or adversarial == []:
            raise TextwardError("fit got too few texts. Give clean texts, and either attacked texts or None.")
        if self.threshold_by == "f1" and adversarial is None:
            raise TextwardError("A threshold by F1 needs attacked texts too. Give some, or use threshold_by=fpr.")
        if self.learns:
            if training_texts is None:
                # Texts that it has learned from would look cleaner than any new one, and set too low a threshold.
                distinct = list(dict.fromkeys(clean))
                training_texts = distinct[1::2] or distinct
                clean = distinct[::2]
            self.learn(self._labelled(as_texts(training_texts), training_labels), progress)
            self.learned = True
        scores = self.tune(clean, adversarial, progress)
        self.spread = float(scores.std()) or 1.0
        if self.threshold_by == "f1":
            self.threshold = best_f1(scores, self.score(adversarial or []))
        elif self.threshold_by == "fpr":
            self.threshold = at_false_positive_rate(scores, self.fpr)
        else:
            self.threshold = self.threshold_by
        return self

    def _labelled(self, texts: list[str], labels: Iterable[int | str] | None) -> Split:
        if labels is None:
            texts = texts[:: len(texts) // _MOST_TO_LABEL + 1]
            labels = self.model.predict(texts)
        numbers = as_labels(labels, self.model.labels, "training_labels[{}]")
        if not texts or len(numbers) != len(texts):
            raise TextwardError(
                f"There are {len(texts)} training texts and {len(numbers)} labels. Give one label a text."
            )
        return Split(texts, numbers)

    def flag(self, texts: Iterable[str]) -> np.ndarray:
        """Whether each text's score is above the threshold."""
        if self.threshold is None:
            raise TextwardError("The detector has no threshold yet. Call fit first.")
        return self.score(texts) > self.threshold
