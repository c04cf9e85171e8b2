"""Figures from detectors' scores."""

import io
import time
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from textward.data import Split
from textward.detectors import Detector
from textward.detectors.thresholds import at_false_positive_rate
from textward.evaluation.diagnostics import diagnose, rates_at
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
        figures |= rates_at(threshold, clean, adversarial)
        figures |= rate(adversarial > threshold).fields("tpr") | rate(clean > threshold).fields("fpr")
    return figures


def guarded_accuracy(results: Results, scores: np.ndarray, threshold: float) -> dict[str, Any]:
    """The share of attacked texts that were first labelled right, and on which the attack failed or was flagged."""
    flagged = iter(scores > threshold)
    held = (next(flagged) if result.succeeded else result.survived for result in results if result.counts)
    return rate(held).fields("guarded_accuracy")


def _megabytes(detector: Detector) -> float:
    """What it adds to a checkpoint."""
    torch.save(detector.memory(), stored := io.BytesIO())
    return stored.tell() / 1e6


def score_detector(
    detector: Detector, runs: Mapping[str, Results], clean: Split | None, diagnostics: bool = False
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Figures for each attack, and for the detector as a whole. With no `clean` texts, the originals stand in."""
    threshold, seconds, count = detector.threshold, 0.0, 0

    def score(texts: list[str], title: str) -> np.ndarray:
        nonlocal seconds, count
        start, scores = time.perf_counter(), detector.score(texts, f"{detector.name} on {title}")
        seconds, count = seconds + time.perf_counter() - start, count + len(texts)
        return scores

    overall: dict[str, Any] = {"settings": detector.describe(), "megabytes": _megabytes(detector)}
    if clean is not None:
        texts, others = clean.texts, score(clean.texts, "clean texts")
    by_attack = {}
    for name, results in runs.items():
        scores = score(successes(results).texts, name)
        if clean is None:
            texts = [result.original for result in results if result.succeeded]
            others = score(texts, "originals")
        by_attack[name] = figures = detection_figures(others, scores, threshold)
        if threshold is not None:
            figures |= guarded_accuracy(results, scores, threshold)
        if diagnostics and figures["auc"] is not None:
            figures["diagnostics"] = diagnose(detector, results, scores, texts, others)
    overall["seconds_per_text"] = seconds / max(1, count)
    if clean is not None and threshold is not None:
        overall |= rate(correct(detector.model, clean) & (others <= threshold)).fields("guarded_clean_accuracy")
    return by_attack, overall
