"""How much each word of a text matters to a model."""

from collections.abc import Sequence

import numpy as np

from textward.models import Classifier, View
from textward.models.classifier import GainQuery


def deletion_importance(model: Classifier, words: Sequence[tuple[View, Sequence[int]]]) -> list[np.ndarray]:
    """For the given words of each text, how far the predicted class's probability falls when one is deleted."""
    groups = [model.encode_variants(view, [(), *(((index, ""),) for index in indices)]) for view, indices in words]
    log_proba = model.log_proba([item for group in groups for item in group])
    importance = []
    for rows in np.split(log_proba, np.cumsum([len(group) for group in groups]))[:-1]:
        predicted = np.exp(rows)[:, model.decision.classes(rows[:1])[0]]
        importance.append(predicted[0] - predicted[1:])
    return importance


def gradient_importance(model: Classifier, words: Sequence[tuple[View, Sequence[int]]]) -> list[np.ndarray]:
    """For the given words of each text, the L1 norm of the gradient of the predicted class's loss."""
    log_proba = model.log_proba(model.encode([view.document.text for view, _ in words]))
    predicted = model.decision.classes(log_proba).tolist()
    sizes = model.gains([GainQuery(view, (), label, None) for (view, _), label in zip(words, predicted, strict=True)])
    # Those are gradients of the log-odds. The loss's are smaller by the probability of any other class.
    scales = -np.expm1(log_proba[np.arange(len(words)), predicted])
    return [size[list(indices)] * scale for size, scale, (_, indices) in zip(sizes, scales, words, strict=True)]


def confidence_lost(model: Classifier, texts: Sequence[str], mended: Sequence[str]) -> list[float]:
    """How far the probability of each text's predicted class falls when the text is mended."""
    before, after = np.split(model.log_proba(model.encode([*texts, *mended])), 2)
    lost = np.exp(before) - np.exp(after)
    return lost[np.arange(len(texts)), model.decision.classes(before)].tolist()
