"""All that attacks and detectors see of a model."""

from abc import ABC, abstractmethod
from collections.abc import Container, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
import torch

from textward.errors import TextwardError
from textward.models.decision import Decision, TopClass
from textward.models.devices import resolve_device
from textward.models.filter import Filter
from textward.progress import progress_bar
from textward.text import Document, Swap, Swaps, as_texts

# The arithmetic of a search. Verdicts and reported scores are always float32.
Precision = Literal["auto", "float32", "bfloat16"]

_TEXTS_AT_ONCE = 1024
_TRUSTED_CHARACTERS = 1200


@dataclass
class View:
    """A document as one model reads it: the first `visible` words fit in its window."""

    document: Document
    visible: int
    row: bytes = b""  # the whole document's ids, for a tokenizer that splices edits into them
    codes: dict[int, str] = field(default_factory=dict)  # by word index, for a tokenizer that replaces words
    shifts: tuple[object, torch.Tensor, torch.Tensor] | None = None  # the last options, their words and their vectors

    @property
    def words(self) -> list[str]:
        return self.document.words[: self.visible]


@dataclass(frozen=True)
class GainQuery:
    """Asks how far each of `options`, made on top of `swaps`, would move a text away from class `label`.

    With no options, it asks for the L1 norm of that gradient at each word.
    """

    view: View
    swaps: Swaps
    label: int
    options: Sequence[Swap] | None


class Classifier(ABC):
    """Scores texts and edits of documents.

    Texts first become *inputs*: hashable values that are equal when the model cannot tell the texts apart,
    so that callers can drop duplicates. A black box's inputs are the texts themselves.
    """

    labels: tuple[str, ...]
    filter: Filter | None = None
    has_gradients = False
    cheap = False  # whether a query costs less than checking a constraint
    unknown_token = "[UNK]"
    known_words: Container[str] = ()  # in lower case: those that it reads as one token
    caveats: tuple[str, ...] = ()  # what readers of its robustness figures should know

    @property
    def decision(self) -> Decision:
        return self.filter or TopClass()

    @cached_property
    def device(self) -> torch.device:
        """Where it runs or, for a black box, where the models that help an attack or a detector do."""
        return torch.device(resolve_device())

    def batch_tokens(self) -> int:
        """How many tokens fill a batch on its GPU. 0 if it has none."""
        return 0

    @abstractmethod
    def _log_proba(self, inputs: Sequence[Any], fast: bool) -> np.ndarray: ...

    def fingerprint(self) -> str:
        """Equal for models that give equal scores. Cached work is filed under it."""
        raise NotImplementedError

    def encode(self, texts: Sequence[str]) -> Sequence[Hashable]:
        return texts

    def view(self, text: str) -> View:
        document = Document(text)
        return View(document, len(document.words))

    def full_view(self, text: str) -> View:
        """The view for detectors, whose words are all that the model reads, not only what an attack may edit."""
        document = Document(text, words="all")
        return View(document, len(document.words))

    def seen(self, text: str) -> str:
        """The text without what the model ignores: what lies past its window, and characters that it drops."""
        return text

    def sees_all_of(self, text: str) -> bool:
        """A black box does not say, so it is trusted with a few hundred words."""
        return len(text) <= _TRUSTED_CHARACTERS

    def encode_variants(self, view: View, variants: Sequence[Swaps]) -> Sequence[Hashable]:
        return self.encode([view.document.apply(swaps) for swaps in variants])

    @contextmanager
    def session(self, precision: Precision = "float32") -> Iterator[str]:
        """Hold the model ready for `log_proba` and `gains`, and yield the arithmetic that `fast` calls use."""
        yield "float32"

    def gains(self, queries: Sequence[GainQuery]) -> list[np.ndarray]:
        """First-order estimates of each option's change to the log-odds against the label."""
        raise NotImplementedError

    def features(self, inputs: Sequence[Any]) -> tuple[np.ndarray, np.ndarray]:
        """The input of the last layer, and the predicted classes. A model with gradients has these too."""
        raise NotImplementedError

    def log_proba(self, inputs: Sequence[Hashable], fast: bool = False) -> np.ndarray:
        """Log-probabilities, inputs x classes, inside a session. Equal inputs are scored once."""
        if not inputs:
            return np.empty((0, len(self.labels)))
        places: dict[Hashable, int] = {}
        rows = [places.setdefault(item, len(places)) for item in inputs]
        scores = self._log_proba(list(places), fast)
        if np.isnan(scores).any():
            raise TextwardError("The model returned NaN. If its training diverged, lower the learning rate.")
        return scores[rows]

    def predict_log_proba(self, texts: Iterable[str], progress: str | None = None) -> np.ndarray:
        """Log-probabilities, which keep apart the confident texts whose probability rounds to 1."""
        texts = as_texts(texts)
        scores = np.empty((len(texts), len(self.labels)))
        order = sorted(range(len(texts)), key=lambda row: len(texts[row]))
        with self.session(), progress_bar(progress, len(texts)) as bar:
            for start in range(0, len(texts), _TEXTS_AT_ONCE):
                rows = order[start : start + _TEXTS_AT_ONCE]
                scores[rows] = self.log_proba(self.encode([texts[row] for row in rows]))
                bar.update(len(rows))
        return scores

    def predict_proba(self, texts: Iterable[str]) -> np.ndarray:
        """Class probabilities, texts x classes, in float32 arithmetic."""
        return np.exp(self.predict_log_proba(texts)).astype(np.float32)

    def predict(self, texts: Iterable[str], progress: str | None = None) -> np.ndarray:
        """Class numbers, which index `labels`."""
        return self.decision.classes(self.predict_log_proba(texts, progress))
