"""Choices that rounding error cannot sway.

The batch that a text lands in moves its float32 logits by about 4e-7. Scores closer than `TOLERANCE`
count as equal, and the earlier one wins.
"""

import numpy as np

TOLERANCE = 1e-5


def best(scores: np.ndarray) -> int:
    return int(np.argmax(scores >= scores.max() - TOLERANCE))


def ranking(scores: np.ndarray) -> list[int]:
    """Positions from the highest score to the lowest."""
    order = np.argsort(-scores)
    tier = np.cumsum(np.diff(scores[order], prepend=np.inf) < -TOLERANCE)
    return order[np.argsort(tier * len(order) + order)].tolist()
