"""Figures from detectors' scores."""

import io
import time
from dataclasses import dataclass, replace

import numpy as np
import torch

from textward.attacks.results import Results
from textward.data import Split
from textward.detectors import Detector
from textward.detectors.thresholds import at_false_positive_rate
from textward.evaluation.diagnostics import Diagnostics, diagnose, rates_at
from textward.evaluation.figures import Estimate, Figures, inline, optional
from textward.evaluation.robustness import AttackFigures, Runs, correct, successes
from textward.evaluation.statistics import Roc, auc, rate, roc
from textward.storage import Json


@dataclass(frozen=True)
class DetectionFigures(Figures):
    """One detector against one attack."""

    auc: Estimate
    clean_count: int
    roc: Roc | None = optional()
    tpr_at_fpr: dict[str, float] | None = optional()  # points on that curve
    threshold: float | None = optional()
    tpr: Estimate | None = optional()  # these three are what a user would get, at that threshold
    fpr: Estimate | None = optional()
    f1: float | None = optional()
    guarded_accuracy: Estimate | None = optional()
    diagnostics: Diagnostics | None = optional()


@dataclass(frozen=True)
class Adaptive(Figures):
    adaptive: dict[str, AttackFigures]
    adaptive_accuracy: Estimate | None = optional()  # what the TextDefense paper calls empirical robustness


@dataclass(frozen=True)
class DetectorFigures(Figures):
    settings: Json
    seconds_per_text: float
    megabytes: float | None = None
    guarded_clean_accuracy: Estimate | None = optional()
    evaded: Adaptive | None = inline("adaptive")


def attacked_and_clean(shuffled: Split, size: int) -> tuple[Split, Split]:
    """Two samples that share no row: texts to attack, and other texts to stand as clean.

    The first is the beginning of the split, so that an audit's attacks serve for detection too.
    """
    size = min(size, len(shuffled) // 2)
    return shuffled.take(range(size)), shuffled.take(range(len(shuffled) - size, len(shuffled)))


def left_over(shuffled: Split, size: int) -> Split:
    """The rows in neither sample of `attacked_and_clean`."""
    return shuffled.take(range(size, len(shuffled) - size))


def detection_figures(clean: np.ndarray, adversarial: np.ndarray, threshold: float | None) -> DetectionFigures:
    figures = DetectionFigures(auc(clean, adversarial), len(clean))
    if figures.auc.value is None:
        return figures
    cuts = {f"{percent}%": at_false_positive_rate(clean, percent / 100) for percent in (1, 5, 10)}
    caught = {name: float((adversarial > cut).mean()) for name, cut in cuts.items()}
    figures = replace(figures, roc=roc(clean, adversarial), tpr_at_fpr=caught)
    if threshold is None:
        return figures
    f1 = rates_at(threshold, clean, adversarial).f1
    return replace(figures, threshold=threshold, tpr=rate(adversarial > threshold), fpr=rate(clean > threshold), f1=f1)


def guarded_accuracy(results: Results, scores: np.ndarray, threshold: float) -> Estimate:
    """The share of attacked texts that were first labelled right, and on which the attack failed or was flagged."""
    flagged = iter(scores > threshold)
    return rate(next(flagged) if result.succeeded else result.survived for result in results if result.counts)


def _megabytes(detector: Detector) -> float:
    """What it adds to a checkpoint."""
    stored = io.BytesIO()
    torch.save(detector.memory(), stored)
    return stored.tell() / 1e6


def score_detector(
    detector: Detector, runs: Runs, clean: Split | None, diagnostics: bool = False
) -> tuple[dict[str, DetectionFigures], DetectorFigures]:
    """Figures for each attack, and for the detector as a whole. With no `clean` texts, the originals stand in."""
    threshold = detector.threshold
    seconds = 0.0
    count = 0

    def score(texts: list[str], title: str) -> np.ndarray:
        nonlocal seconds, count
        start = time.perf_counter()
        scores = detector.score_on_ranks(texts, f"{detector.name} on {title}")
        seconds += time.perf_counter() - start
        count += len(texts)
        return scores

    guarded_clean = None
    if clean is not None:
        clean_texts = clean.texts
        clean_scores = score(clean_texts, "clean texts")
        if threshold is not None:
            guarded_clean = rate(correct(detector.model, clean) & (clean_scores <= threshold))
    by_attack = {}
    for name, results in runs.items():
        scores = score(successes(results).texts, name)
        if clean is None:
            clean_texts = [result.original for result in results if result.succeeded]
            clean_scores = score(clean_texts, "originals")
        figures = detection_figures(clean_scores, scores, threshold)
        if threshold is not None:
            figures = replace(figures, guarded_accuracy=guarded_accuracy(results, scores, threshold))
        if diagnostics and figures.auc.value is not None:
            figures = replace(figures, diagnostics=diagnose(detector, results, scores, clean_texts, clean_scores))
        by_attack[name] = figures
    return by_attack, DetectorFigures(detector.describe(), seconds / max(1, count), _megabytes(detector), guarded_clean)
