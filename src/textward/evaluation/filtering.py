"""What an audit says of a filter: how much it catches, and how often it is wrong to."""

from dataclasses import dataclass

import numpy as np

from textward.data import Split
from textward.evaluation.figures import Estimate, Figures
from textward.evaluation.statistics import rate
from textward.models.filter import POSITIVE, Filter

_THRESHOLDS = [0.01, 0.02, *(step / 20 for step in range(1, 20)), 0.98, 0.99]


@dataclass(frozen=True)
class ByThreshold(Figures):
    """On clean texts. An attack stops at the threshold that it faces, so its examples say nothing of another."""

    threshold: list[float]
    recall: list[float | None]
    false_positive_rate: list[float | None]


@dataclass(frozen=True)
class FilterFigures(Figures):
    positive: str
    threshold: float
    recall: Estimate
    recall_under_attack: Estimate
    false_positive_rate: Estimate
    curve: ByThreshold


def filter_figures(decision: Filter, clean: Split, log_proba: np.ndarray, under_attack: Estimate) -> FilterFigures:
    is_positive = np.equal(clean.labels, POSITIVE)
    raised = decision.classes(log_proba) == POSITIVE
    thresholds = sorted({*_THRESHOLDS, decision.threshold})
    raised_at = [log_proba[:, POSITIVE] >= np.log(threshold) for threshold in thresholds]
    curve = ByThreshold(
        threshold=thresholds,
        recall=[rate(found[is_positive]).value for found in raised_at],
        false_positive_rate=[rate(found[~is_positive]).value for found in raised_at],
    )
    return FilterFigures(
        positive=decision.positive,
        threshold=decision.threshold,
        recall=rate(raised[is_positive]),
        recall_under_attack=under_attack,
        false_positive_rate=rate(raised[~is_positive]),
        curve=curve,
    )
