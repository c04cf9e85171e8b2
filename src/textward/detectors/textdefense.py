"""TextDefense."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from textward.detectors.base import Detector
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

    def _importance(self, texts: list[str]) -> list[np.ndarray]:
        groups = []
        for text in texts:
            view = self.model.view(text)
            indices = list(range(view.visible))
            if self.k is not None and self.k < view.visible:
                indices = text_random(text, self.name, self.seed).sample(indices, self.k)
            groups.append(self.model.encode_variants(view, [(), *(((index, ""),) for index in indices)]))
        probabilities = np.exp(self.model.log_proba([item for group in groups for item in group]))
        importance = []
        for rows in np.split(probabilities, np.cumsum([len(group) for group in groups])[:-1]):
            predicted = rows[:, rows[0].argmax()]
            importance.append(predicted[0] - predicted[1:])
        return importance

    def score_batch(self, texts: list[str]) -> np.ndarray:
        scores = []
        for importance in self._importance(texts):
            sizes = abs(importance[importance != 0])
            entropy = (sizes * -np.log(sizes)).sum()
            scores.append(entropy / max(1, len(importance)) if self.reduction == "mean" else entropy)
        return np.array(scores)
