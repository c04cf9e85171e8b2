"""The curves in a record, laid out for drawing."""

from collections.abc import Sequence
from dataclasses import dataclass

from textward.reports.tables import Record

Points = Sequence[tuple[float, float]]


@dataclass(frozen=True)
class Plot:
    """Lines of fractions between 0 and 1, over x from 0 to `x_max`."""

    title: str
    x_label: str
    lines: dict[str, Points]

    @property
    def x_max(self) -> float:
        return max(x for points in self.lines.values() for x, _ in points) or 1


def _budget_curve(figures: Record) -> Points:
    curve = figures["worst_case"]["curve"]
    return [(100 * budget, accuracy) for budget, accuracy in zip(curve["budget"], curve["accuracy"], strict=True)]


def plots(record: Record) -> list[Plot]:
    found = []
    if "worst_case" in record:
        lines = {"this model": _budget_curve(record)}
        if "victim" in record:
            lines["plain victim"] = _budget_curve(record["victim"])
        found.append(Plot("Accuracy against the edit budget", "words that may change, %", lines))
    curves: dict[str, list[tuple[float, float]]] = {}
    for row in record.get("training", {}).get("history", []):
        for name, value in row.items():
            if name.endswith(("accuracy", "success_rate", "auc")) and value is not None:
                curves.setdefault(name, []).append((row["step"] + 1, value))
    if curves:
        found.append(Plot("During training", "steps", dict(curves)))
    return found
