"""Figures from detectors' scores."""

import time
from collections.abc import Mapping
from typing import Any

import numpy as np

from textward.data import Split
from textward.detectors import Detector
from textward.detectors.thresholds import at_false_positive_rate
from textward.evaluation.robustness import Results, correct, successes
from textward.evaluation.statistics import auc, rate, roc


def attacked_and_clean(split: Split, size: int, seed: int) -> tuple[Split, Split]:
    """Two stratified samples that share no row: texts to attack, and other texts to stand as clean.

    The first is the beginning of `split.sample(..., seed)`, so that attacks on that sample serve for detection too.
    """
    order, size = split.order(seed), min(size, len(split) // 2)
    return split.take(order[:size]), split.take(order[len(order) - size :])


def left_over(split: Split, size: int, seed: int) -> Split:
    """The rows in neither sample of `attacked_and_clean`."""
    return split.take(split.order(seed)[size : max(0, len(split) - size)])


def detection_figures(clean: np.ndarray, adversarial: np.ndarray, threshold: float | None) -> dict[str, Any]:
    figures = auc(clean, adversarial).fields("auc") | {"clean_count": len(clean)}
    if figures["auc"] is None:
        return figures
    figures["roc"] = roc(clean, adversarial)
    # These are points on the ROC curve. The rates at the detector's own threshold are what a user would get.
    figures["tpr_at_fpr"] = {
        f"{percent}%": float((adversarial > at_false_positive_rate(clean, percent / 100)).mean())
        for percent in (1, 5, 10)
    }
    if threshold is not None:
        caught, false_alarms = adversarial > threshold, clean > threshold
        figures |= rate(caught).fields("tpr") | rate(false_alarms).fields("fpr")
        figures |= {
            "threshold": threshold,
            "f1": float(2 * caught.sum() / (caught.sum() + false_alarms.sum() + len(caught))),
        }
    return figures


def guarded_accuracy(results: Results, scores: np.ndarray, threshold: float) -> dict[str, Any]:
    """The share of attacked texts that were first labelled right, and on which the attack failed or was flagged."""
    flagged = iter(scores > threshold)
    return rate(next(flagged) if result.succeeded else result.survived for result in results).fields("guarded_accuracy")


def score_detector(
    detector: Detector, runs: Mapping[str, Results], clean: Split | None
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Figures for each attack, and for the detector as a whole. With no `clean` texts, the originals stand in."""
    threshold, start = detector.threshold, time.perf_counter()
    overall: dict[str, Any] = {"settings": detector.describe()}
    if clean is not None:
        others = detector.score(clean.texts, f"{detector.name} on clean texts")
    by_attack, count = {}, len(clean or ())
    for name, results in runs.items():
        scores = detector.score(successes(results).texts, f"{detector.name} on {name}")
        if clean is None:
            others = detector.score(result.original for result in results if result.succeeded)
        count += len(scores) * (1 + (clean is None))
        by_attack[name] = detection_figures(others, scores, threshold)
        if threshold is not None:
            by_attack[name] |= guarded_accuracy(results, scores, threshold)
    overall["seconds_per_text"] = (time.perf_counter() - start) / max(1, count)
    if clean is not None and threshold is not None:
        overall |= rate(correct(detector.model, clean) & (others <= threshold)).fields("guarded_clean_accuracy")
    return by_attack, overall
