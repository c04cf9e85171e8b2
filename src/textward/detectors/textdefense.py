"""TextDefense."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from textward.detectors.base import Detector
from textward.detectors.importance import deletion_importance
from textward.models import View
from textward.settings import Count, Natural
from textward.text import text_random


@dataclass(kw_only=True, eq=False)
class TextDefense(Detector):
    """The entropy of word importance, from the TextDefense paper, section 3.3.

    A word's importance `s` is how far the predicted class's probability falls when the word is deleted. In an
    attacked text many words matter, so -|s| log |s| is large. The paper prints a sum over words, but its
    thresholds only fit the mean, which is the default here.

    Args:
        k: how many words to sample from each text. None: all that the model sees.
        seed: seeds that sample, together with the text.
    """

    name = "textdefense"

    k: Count | None = None
    reduction: Literal["mean", "sum"] = "mean"
    seed: Natural = 0

    def _sampled_words(self, text: str) -> tuple[View, list[int]]:
        view = self.model.view(text)
        indices = list(range(view.visible))
        if self.k is not None and self.k < view.visible:
            indices = text_random(text, self.name, self.seed).sample(indices, self.k)
        return view, indices

    def score_batch(self, texts: list[str]) -> np.ndarray:
        scores = []
        for importance in deletion_importance(self.model, [self._sampled_words(text) for text in texts]):
            sizes = abs(importance[importance != 0])
            entropy = (sizes * -np.log(sizes)).sum()
            scores.append(entropy / max(1, len(importance)) if self.reduction == "mean" else entropy)
        return np.array(scores)
