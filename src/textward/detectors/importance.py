"""How much each word of a text matters to a model."""

from collections.abc import Sequence

import numpy as np

from textward.models import Classifier, View


def deletion_importance(model: Classifier, words: Sequence[tuple[View, Sequence[int]]]) -> list[np.ndarray]:
    """For the given words of each text, how far the predicted class's probability falls when one is deleted."""
    groups = [model.encode_variants(view, [(), *(((index, ""),) for index in indices)]) for view, indices in words]
    probabilities = np.exp(model.log_proba([item for group in groups for item in group]))
    importance = []
    for rows in np.split(probabilities, np.cumsum([len(group) for group in groups]))[:-1]:
        predicted = rows[:, rows[0].argmax()]
        importance.append(predicted[0] - predicted[1:])
    return importance
