"""A closer look at a detector's scores, after the TextDefense paper's appendices."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from textward.attacks.results import Results
from textward.detectors import Detector
from textward.detectors.importance import deletion_importance
from textward.detectors.textdefense import TextDefense
from textward.detectors.thresholds import at_false_positive_rate, best_f1
from textward.evaluation.figures import Figures, optional
from textward.text.scanner import fold

_FALSE_POSITIVE_RATES = (0, 0.01, 0.02, 0.05, *np.arange(1, 10) / 10)
_SIZES = (10, 25, 50, 100, 200, 500)
_THRESHOLDS = np.arange(1, 10) / 100  # the paper's, for its entropy
_MISSED = 5
_TEXTS_FOR_IMPORTANCE = 50


@dataclass(frozen=True)
class Rates(Figures):
    threshold: float
    tpr: float
    fpr: float
    f1: float


@dataclass(frozen=True)
class Distributions(Figures):
    entropy: dict[str, float]
    importance: dict[str, float]


@dataclass(frozen=True)
class Diagnostics(Figures):
    roc: dict[str, float]  # the true-positive rate, by the false-positive rate
    best: Rates  # chosen on the same texts, so an upper bound
    by_size: dict[str, Rates]  # of a threshold chosen on so many other texts
    missed: dict[str, int]  # the commonest swaps in examples that were not flagged
    by_threshold: dict[str, Rates] | None = optional()
    clean: Distributions | None = optional()
    attacked: Distributions | None = optional()


def rates_at(threshold: float, clean: np.ndarray, attacked: np.ndarray) -> Rates:
    caught = (attacked > threshold).sum()
    false_alarms = (clean > threshold).sum()
    f1 = 2 * caught / (caught + false_alarms + len(attacked))
    return Rates(threshold, caught / len(attacked), false_alarms / len(clean), f1)


def _histogram(values: np.ndarray, width: float, low: float, high: float) -> dict[str, float]:
    """Shares by the bin's middle. The end bins take all that lies beyond them."""
    edges = np.linspace(low, high, round((high - low) / width) + 1)
    counts = np.histogram(values.clip(low, high), edges)[0]
    return {f"{edge + width / 2:.3f}": count / len(values) for edge, count in zip(edges, counts, strict=False)}


def _distributions(detector: TextDefense, texts: Sequence[str], scores: np.ndarray) -> Distributions:
    words = list(map(detector.sampled_words, texts[:_TEXTS_FOR_IMPORTANCE]))
    with detector.model.session():
        importance = np.concatenate(deletion_importance(detector.model, words))
    return Distributions(_histogram(scores, 0.02, 0, 0.3), _histogram(importance, 0.05, -0.525, 0.525))


def diagnose(
    detector: Detector, results: Results, attacked: np.ndarray, clean_texts: Sequence[str], clean: np.ndarray
) -> Diagnostics:
    """`attacked` are the scores of the successes among `results`."""
    fooling = [result for result in results if result.succeeded]
    best = best_f1(clean, attacked)
    threshold = best if detector.threshold is None else detector.threshold
    unflagged = [result for result, score in zip(fooling, attacked, strict=True) if score <= threshold]
    missed = Counter(f"{fold(edit.old)} → {fold(edit.new)}" for result in unflagged for edit in result.edits)
    roc = {f"{x:g}": (attacked > at_false_positive_rate(clean, x)).mean() for x in _FALSE_POSITIVE_RATES}
    half = min(len(clean), len(attacked)) // 2
    thresholds = {size: best_f1(clean[:size], attacked[:size]) for size in _SIZES if size <= half}
    figures = Diagnostics(
        roc=roc | {"1": 1.0},
        best=rates_at(best, clean, attacked),
        by_size={str(size): rates_at(chosen, clean[half:], attacked[half:]) for size, chosen in thresholds.items()},
        missed=dict(missed.most_common(_MISSED)),
    )
    if not (isinstance(detector, TextDefense) and detector.metric == "entropy"):
        return figures
    return replace(
        figures,
        by_threshold={f"{fixed:g}": rates_at(fixed, clean, attacked) for fixed in _THRESHOLDS},
        clean=_distributions(detector, clean_texts, clean),
        attacked=_distributions(detector, [result.text for result in fooling], attacked),
    )
