"""The curves in records, laid out for drawing."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from textward.evaluation.record import Record
from textward.evaluation.robustness import ByBudget, ByWords

Points = Sequence[tuple[float, float]]
Records = Mapping[str, Record]  # by the name to show


def _ticks(low: float, high: float) -> list[float]:
    """Round numbers that span the range."""
    rough = (high - low or abs(high) / 10 or 1) / 5
    unit = 10 ** math.floor(math.log10(rough))
    step = next(size * unit for size in (1, 2, 5, 10) if size * unit >= rough * 0.999)
    first = math.floor(low / step + 1e-6)
    return [round(place * step, 9) for place in range(first, max(first + 1, math.ceil(high / step - 1e-6)) + 1)]


@dataclass(frozen=True)
class Plot:
    title: str
    x_label: str
    y_label: str
    lines: dict[str, Points]
    from_zero: bool = True
    diagonal: bool = False  # chance, on a ROC curve

    @property
    def x_ticks(self) -> list[float]:
        values = [x for points in self.lines.values() for x, _ in points]
        ticks = _ticks(0, max(values))
        whole = all(isinstance(x, int) for x in values) and max(values) > 0
        return [tick for tick in ticks if tick == int(tick)] if whole else ticks

    @property
    def y_ticks(self) -> list[float]:
        values = [y for points in self.lines.values() for _, y in points]
        return _ticks(0 if self.from_zero else min(values), max(values))


def budget_plots(runs: Records) -> list[Plot]:
    shown = {name: record.robustness for name, record in runs.items()}
    if len(runs) == 1:
        [record] = runs.values()
        shown = {"this model": record.robustness, "plain victim": record.victim}
    worst = {name: figures.worst_case for name, figures in shown.items() if figures}
    x_label = "Words that may change"
    lines = {name: _steps(case.by_words) for name, case in worst.items() if case.by_words}
    if any(case.curve and not case.by_words for case in worst.values()):  # results of format 1
        x_label = "Words that may change, %, but always one"
        lines = {name: _percentages(case.curve) for name, case in worst.items() if case.curve}
    return [Plot("Worst case over the attacks", x_label, "Accuracy, %", lines)] if lines else []


def threshold_plots(runs: Records) -> list[Plot]:
    lines: dict[str, Points] = {}
    for run, record in runs.items():
        if not (record.robustness and record.robustness.filter):
            continue
        curve = record.robustness.filter.curve
        for name, values in {"recall": curve.recall, "false positives": curve.false_positive_rate}.items():
            points = [(x, 100 * y) for x, y in zip(curve.threshold, values, strict=True) if y is not None]
            if points:
                lines[name if len(runs) == 1 else f"{run}: {name}"] = points
    return [Plot("On clean texts", "Threshold", "%", lines)] if lines else []


def _steps(curve: ByWords) -> Points:
    """A point for every number of words. Accuracy stays level between the numbers at which it was recorded."""
    known = dict(zip(curve.words, curve.accuracy, strict=True))
    points = [(0, 100 * known[0])]
    for words in range(1, max(known) + 1):
        points.append((words, 100 * known[words] if words in known else points[-1][1]))
    return points


def _percentages(curve: ByBudget) -> Points:
    return [(100 * x, 100 * y) for x, y in zip(curve.budget, curve.accuracy, strict=True)]


_KINDS = {"loss": "Loss", "auc": "Detection AUC", "": "Accuracy and attack success"}  # by a metric's ending


def training_plots(runs: Records) -> list[Plot]:
    """For one run, a plot for each kind of metric. For several, a plot for each validation metric."""
    left_out = ("class/",) if len(runs) == 1 else ("class/", "train/")
    found: dict[str, dict[str, list[tuple[float, float]]]] = {}
    for run, record in runs.items():
        for epochs, row in record.trained.training.by_epoch() if record.trained else ():
            for metric, value in row.items():
                if "/" not in metric or value is None or metric.startswith(left_out):
                    continue
                kind = next(title for ending, title in _KINDS.items() if metric.endswith(ending))
                title, line = (kind, metric) if len(runs) == 1 else (metric, run)
                found.setdefault(title, {}).setdefault(line, []).append((epochs, value))
    return [Plot(title, "Epochs", "", dict(lines), from_zero=False) for title, lines in found.items()]


def roc_plots(runs: Records) -> list[Plot]:
    found: dict[str, dict[str, Points]] = {}
    for run, record in runs.items():
        for detector, attacks in (record.detectors or {}).items():
            for attack, figures in attacks.items():
                if figures.roc:
                    title, line = (attack, detector) if len(runs) == 1 else (f"{attack}, by {detector}", run)
                    points = list(zip(figures.roc.fpr, figures.roc.tpr, strict=True))
                    found.setdefault(title, {})[f"{line} (AUC {figures.auc.value:.2f})"] = points
    return [
        Plot(f"Against {title}", "False-positive rate", "True-positive rate", lines, diagonal=True)
        for title, lines in found.items()
    ]
