"""How much each word of a text matters to a model."""

from collections.abc import Sequence

import numpy as np

from textward.models import Classifier, View
from textward.models.classifier import GainQuery


def deletion_importance(model: Classifier, words: Sequence[tuple[View, Sequence[int]]]) -> list[np.ndarray]:
    """For the given words of each text, how far the predicted class's probability falls when one is deleted."""
    groups = [model.encode_variants(view, [(), *(((index, ""),) for index in indices)]) for view, indices in words]
    probabilities = np.exp(model.log_proba([item for group in groups for item in group]))
    importance = []
    for rows in np.split(probabilities, np.cumsum([len(group) for group in groups]))[:-1]:
        predicted = rows[:, rows[0].argmax()]
        importance.append(predicted[0] - predicted[1:])
    return importance


def gradient_importance(model: Classifier, words: Sequence[tuple[View, Sequence[int]]]) -> list[np.ndarray]:
    """For the given words of each text, the L1 norm of the gradient of the predicted class's loss."""
    log_proba = model.log_proba(model.encode([view.document.text for view, _ in words]))
    sizes = model.gains(
        [GainQuery(view, (), int(row.argmax()), None) for (view, _), row in zip(words, log_proba, strict=True)]
    )
    # Those are gradients of the log-odds. The loss's are smaller by the probability of any other class.
    return [
        size[list(indices)] * -np.expm1(row.max())
        for size, row, (_, indices) in zip(sizes, log_proba, words, strict=True)
    ]


def confidence_lost(model: Classifier, texts: Sequence[str], mended: Sequence[str]) -> list[float]:
    """How far the probability of each text's predicted class falls when the text is mended."""
    before, after = np.split(np.exp(model.log_proba(model.encode([*texts, *mended]))), 2)
    return (before - after)[np.arange(len(texts)), before.argmax(1)].tolist()
