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
        values = [x for points in self.lines.values() for x, _ in points]
        ticks = _ticks(0, max(values))
        whole = all(isinstance(x, int) for x in values) and max(values) > 0
        return [tick for tick in ticks if tick == int(tick)] if whole else ticks

    @property
    def y_ticks(self) -> list[float]:
        values = [y for points in self.lines.values() for _, y in points]
        return _ticks(0 if self.from_zero else min(values), max(values))


def budget_plots(runs: Runs) -> list[Plot]:
    shown = {name: record for name, record in runs.items() if "worst_case" in record}
    if len(runs) == 1 and shown:
        [record] = shown.values()
        shown = {"this model": record} | ({"plain victim": record["victim"]} if "victim" in record else {})
    worst = {name: figures["worst_case"] for name, figures in shown.items() if figures["worst_case"]["curve"]}
    if all("by_words" in figures for figures in worst.values()):
        x_label = "Words that may change"
        lines = {name: _steps(figures["by_words"]) for name, figures in worst.items()}
    else:  # results of format 1
        x_label = "Words that may change, %, but always one"
        lines = {name: _percentages(figures["curve"]) for name, figures in worst.items()}
    return [Plot("Worst case over the attacks", x_label, "Accuracy, %", lines)] if lines else []


def _steps(curve: Record) -> Points:
    """A point for every number of words. Accuracy stays level between the numbers at which it was recorded."""
    known = dict(zip(curve["words"], curve["accuracy"], strict=True))
    points = [(0, 100 * known[0])]
    for words in range(1, max(known) + 1):
        points.append((words, 100 * known[words] if words in known else points[-1][1]))
    return points


def _percentages(curve: Record) -> Points:
    return [(100 * x, 100 * y) for x, y in zip(curve["budget"], curve["accuracy"], strict=True)]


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
