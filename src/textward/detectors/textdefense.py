"""TextDefense."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from textward.detectors.base import Detector, Finding
from textward.detectors.importance import deletion_importance, gradient_importance
from textward.errors import TextwardError
from textward.models import View
from textward.settings import Count, Natural
from textward.text import text_random

_SUSPECTS = 5

Metric = Literal[
    "entropy",
    "mean",
    "deviation",
    "range",
    "midrange",
    "first_quartile",
    "third_quartile",
    "quartile_deviation",
    "variation",
]


def _entropy(importance: np.ndarray) -> float:
    sizes = abs(importance[importance != 0])
    return (sizes * -np.log(sizes)).sum()


_METRICS: dict[str, Callable[[np.ndarray], float]] = {
    "entropy": _entropy,
    "mean": np.mean,
    "deviation": np.std,
    "range": np.ptp,
    "midrange": lambda s: (s.max() + s.min()) / 2,
    "first_quartile": lambda s: float(np.quantile(s, 0.25)),
    "third_quartile": lambda s: float(np.quantile(s, 0.75)),
    "quartile_deviation": lambda s: float(np.ptp(np.quantile(s, [0.25, 0.75]))),
    "variation": lambda s: s.std() / s.mean() if s.mean() else 0.0,
}


@dataclass(kw_only=True, eq=False)
class TextDefense(Detector):
    """The entropy of word importance, from the TextDefense paper, section 3.3 and appendix A.

    A word's importance `s` is how far the predicted class's probability falls when the word is deleted. In an
    attacked text many words matter, so -|s| log |s| is large. The paper prints a sum over words, but its
    thresholds only fit the mean, which is the default here.

    Args:
        k: how many words to sample from each text. None: all that the model sees.
        metric: what to make of the importance scores, from the paper's Table 10.
        importance: `gradient` takes the L1 norm of the loss's gradient at each word, as in its Table 9.
        reduction: of the entropy.
        seed: seeds the sample of words, together with the text.
    """

    name = "textdefense"
    calibration_texts = 200  # each costs a query for every word

    k: Count | None = None
    metric: Metric = "entropy"
    importance: Literal["deletion", "gradient"] = "deletion"
    reduction: Literal["mean", "sum"] = "mean"
    seed: Natural = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.importance == "gradient" and not self.model.has_gradients:
            raise TextwardError("A black box gives no gradients. Use importance=deletion.")

    def sampled_words(self, text: str) -> tuple[View, list[int]]:
        view = self.view(text)
        indices = list(range(view.visible))
        if self.k is not None and self.k < view.visible:
            indices = text_random(text, self.name, self.seed).sample(indices, self.k)
        return view, indices

    def inspect_batch(self, texts: list[str]) -> list[Finding]:
        words = [self.sampled_words(text) for text in texts]
        measure = deletion_importance if self.importance == "deletion" else gradient_importance
        findings = []
        for (_, indices), importance in zip(words, measure(self.model, words), strict=True):
            score = _METRICS[self.metric](importance) if indices else 0.0
            if (self.metric, self.reduction) == ("entropy", "mean"):
                score /= max(1, len(indices))
            leading = np.argsort(-importance, kind="stable")[:_SUSPECTS]
            findings.append(Finding(float(score), [indices[place] for place in leading if importance[place] > 0]))
        return findings
