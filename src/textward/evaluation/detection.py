"""Figures from detectors' scores."""

from typing import Any

import numpy as np

from textward.data import Split
from textward.evaluation.statistics import auc, rate, roc


def attacked_and_clean(split: Split, size: int, seed: int) -> tuple[Split, Split]:
    """Two stratified samples that share no row: texts to attack, and other texts to stand as clean.

    The first is the beginning of `split.sample(..., seed)`, so that attacks on that sample serve for detection too.
    """
    order, size = split.order(seed), min(size, len(split) // 2)
    return split.take(order[:size]), split.take(order[len(order) - size :])


def detection_figures(clean: np.ndarray, adversarial: np.ndarray, threshold: float | None) -> dict[str, Any]:
    figures = auc(clean, adversarial).fields("auc") | {"clean_count": len(clean)}
    if figures["auc"] is None:
        return figures
    figures["roc"] = roc(clean, adversarial)
    if threshold is not None:
        caught, false_alarms = adversarial > threshold, clean > threshold
        figures |= rate(caught).fields("tpr") | rate(false_alarms).fields("fpr")
        figures |= {
            "threshold": threshold,
            "f1": float(2 * caught.sum() / (caught.sum() + false_alarms.sum() + len(caught))),
        }
    return figures
