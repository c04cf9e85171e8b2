"""Rates, AUC and paired tests, with 95% intervals.

Every audit needs Wilson's interval, and most a ROC curve. Importing `scipy.stats` or `sklearn.metrics` for them was
measured to add over half to a command's start, so those two are written out here, and tested against the libraries.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from textward.evaluation.figures import Estimate, Figures

_Z = 1.959964
_ROC_POINTS = 200
MIN_FOR_AUC = 10  # texts of each kind; from fewer, an AUC is missing rather than a number


@dataclass(frozen=True)
class Roc(Figures):
    fpr: list[float]
    tpr: list[float]


def _wilson(share: float, count: float) -> tuple[float, float]:
    centre = share + _Z**2 / (2 * count)
    spread = _Z * math.sqrt(share * (1 - share) / count + _Z**2 / (4 * count**2))
    scale = 1 + _Z**2 / count
    return min(share, max(0.0, (centre - spread) / scale)), max(share, min(1.0, (centre + spread) / scale))


def rate(hits: Iterable[bool]) -> Estimate:
    """The share of true values, with Wilson's interval."""
    values = np.fromiter(hits, bool)
    if not len(values):
        return Estimate(None, 0, None)
    return Estimate(float(values.mean()), len(values), _wilson(float(values.mean()), len(values)))


def _placements(scores: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each score, the share of `others` below it. A tie counts half."""
    others = np.sort(others)
    return (np.searchsorted(others, scores, "left") + np.searchsorted(others, scores, "right")) / (2 * len(others))


def auc(clean: np.ndarray, adversarial: np.ndarray) -> Estimate:
    """The chance that an attacked text outscores a clean one. Its count is of attacked texts.

    The interval is Wilson's at the sample size that DeLong's variance implies, so it stays inside [0, 1]
    and does not shrink to a point at a perfect score.
    """
    fewer = min(len(clean), len(adversarial))
    if fewer < MIN_FOR_AUC:
        return Estimate(None, len(adversarial), None)
    above = _placements(adversarial, clean)
    below = _placements(clean, adversarial)
    area = float(above.mean())
    variance = float(above.var(ddof=1) / len(above) + below.var(ddof=1) / len(below))
    return Estimate(area, len(adversarial), _wilson(area, area * (1 - area) / variance if variance else fewer))


def roc(clean: np.ndarray, adversarial: np.ndarray) -> Roc:
    """The corners of the ROC curve. Of very many, an even selection."""
    cuts = np.concatenate([np.unique(np.concatenate([clean, adversarial]))[::-1], [-np.inf]])
    counts = np.stack([len(s) - np.searchsorted(np.sort(s), cuts, side="right") for s in (clean, adversarial)], 1)
    steps = np.diff(counts, axis=0)
    turns = steps[:-1, 0] * steps[1:, 1] != steps[:-1, 1] * steps[1:, 0]
    corners = counts[np.concatenate([[True], turns, [True]])] / [len(clean), len(adversarial)]
    kept = corners[np.linspace(0, len(corners) - 1, min(len(corners), _ROC_POINTS)).round().astype(int)].round(4)
    return Roc(kept[:, 0].tolist(), kept[:, 1].tolist())


def rank_correlation(series: Iterable[tuple[Sequence[float], Sequence[float]]]) -> Estimate:
    """The mean of Spearman's correlation over independent series, such as seeds, with Student's interval."""
    from scipy import stats

    found = [stats.spearmanr(x, y).statistic for x, y in series if len(x) > 2 and min(len(set(x)), len(set(y))) > 1]
    if len(found) < 2:
        return Estimate(float(found[0]) if found else None, len(found), None)
    mean = float(np.mean(found))
    spread = float(stats.t.ppf(0.975, len(found) - 1) * stats.sem(found))
    return Estimate(mean, len(found), (max(-1.0, mean - spread), min(1.0, mean + spread)))


def paired_p_value(first: Iterable[bool], second: Iterable[bool]) -> float:
    """McNemar's exact two-sided test that two models are right equally often on the same texts."""
    from scipy.special import bdtr

    disagreements = [bool(a) for a, b in zip(first, second, strict=True) if a != b]
    wins = sum(disagreements)
    fewer = min(wins, len(disagreements) - wins)
    return min(1.0, 2 * float(bdtr(fewer, len(disagreements), 0.5)))
