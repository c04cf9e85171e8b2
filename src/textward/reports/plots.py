"""The curves in records, laid out for drawing."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from textward.evaluation.record import history_by_epoch
from textward.reports.tables import Record

Points = Sequence[tuple[float, float]]
Runs = Mapping[str, Record]  # by the name to show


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
        return _ticks(0, max(x for points in self.lines.values() for x, _ in points))

    @property
    def y_ticks(self) -> list[float]:
        values = [y for points in self.lines.values() for _, y in points]
        return _ticks(0 if self.from_zero else min(values), max(values))


def budget_plots(runs: Runs) -> list[Plot]:
    shown = {name: record for name, record in runs.items() if "worst_case" in record}
    if len(runs) == 1 and shown:
        [record] = shown.values()
        shown = {"this model": record} | ({"plain victim": record["victim"]} if "victim" in record else {})
    curves = {name: figures["worst_case"]["curve"] for name, figures in shown.items()}
    lines: dict[str, Points] = {
        name: [(100 * x, 100 * y) for x, y in zip(curve["budget"], curve["accuracy"], strict=True)]
        for name, curve in curves.items()
    }
    return [Plot("Worst case over the attacks", "Words that may change, %", "Accuracy, %", lines)] if lines else []


_KINDS = {"loss": "Loss", "auc": "Detection AUC", "": "Accuracy and attack success"}  # by a metric's ending


def training_plots(runs: Runs) -> list[Plot]:
    """For one run, a plot for each kind of metric. For several, a plot for each validation metric."""
    found: dict[str, dict[str, list[tuple[float, float]]]] = {}
    for run, record in runs.items():
        for epochs, row in history_by_epoch(record):
            for metric, value in row.items():
                if "/" not in metric or value is None or (len(runs) > 1 and metric.startswith("train/")):
                    continue
                kind = next(title for ending, title in _KINDS.items() if metric.endswith(ending))
                title, line = (kind, metric) if len(runs) == 1 else (metric, run)
                found.setdefault(title, {}).setdefault(line, []).append((epochs, value))
    return [Plot(title, "Epochs", "", dict(lines), from_zero=False) for title, lines in found.items()]


def roc_plots(runs: Runs) -> list[Plot]:
    found: dict[str, dict[str, Points]] = {}
    for run, record in runs.items():
        for detector, attacks in record.get("detectors", {}).items():
            for attack, figures in attacks.items():
                if roc := figures.get("roc"):
                    title, line = (attack, detector) if len(runs) == 1 else (f"{attack}, by {detector}", run)
                    points = list(zip(roc["fpr"], roc["tpr"], strict=True))
                    found.setdefault(title, {})[f"{line} (AUC {figures['auc']:.2f})"] = points
    return [
        Plot(f"Against {title}", "False-positive rate", "True-positive rate", lines, diagonal=True)
        for title, lines in found.items()
    ]
