"""A study's tables."""

from dataclasses import dataclass
from typing import Any, Literal

from textward.evaluation.statistics import rank_correlation
from textward.reports.observations import ABSENT, EPOCHS, Exhibit, Findings, Spread, distinguishing, grouped
from textward.reports.tables import Table, number


@dataclass(frozen=True)
class Sheet:
    """A table to read, and its numbers, unrounded, for other programs."""

    table: Table
    rows: list[dict[str, Any]]


def _sheet(exhibit: Exhibit, shown: list[dict[str, str]], rows: list[dict[str, Any]], labels: int, note: str) -> Sheet:
    columns = {name: [row[name] for row in shown] for name in next(iter(shown), ())}
    return Sheet(Table(exhibit.title, columns, f"{note} {exhibit.note}".strip(), labels), rows)


class Means(Exhibit):
    """Mean and standard deviation over seeds, beside the paper's figure. Its settings that we lack get rows too."""

    kind: Literal["means"] = "means"
    measures: list[str]

    def measured(self) -> list[str]:
        return self.measures

    def draw(self, findings: Findings) -> Sheet:
        names = distinguishing(findings.ours, self.by)
        groups = grouped(findings.ours, names)
        paper = [entry for entry in findings.paper if entry.values.keys() & set(self.measures)]
        examples = {key: group[0] for key, group in groups.items()}
        for entry in paper:
            if not grouped(findings.ours, list(entry.options)).get(entry.key(entry.options)):
                examples.setdefault(entry.key(names), entry)
        shown, rows = [], []
        for key, example in examples.items():
            group = groups.get(key, [])
            cells = dict(zip(map(findings.label, names), key, strict=True)) | {"Seeds": str(len(group) or ABSENT)}
            row: dict[str, Any] = dict(zip(names, key, strict=True))
            for name in self.measures:
                measure, spread = findings.measures[name], Spread.of(group, name)
                cells[measure.heading] = spread.text(measure.form) + f" ({spread.count})" * (
                    0 < spread.count < len(group)
                )
                row |= {f"{name}_mean": spread.mean, f"{name}_sd": spread.deviation, f"{name}_seeds": spread.count}
                if any(name in entry.values for entry in paper):
                    row[f"{name}_paper"] = findings.published(example, name)
                    cells[f"{measure.label}, paper"] = number(row[f"{name}_paper"], measure.form)
            shown.append(cells)
            rows.append(row)
        note = "Mean ± standard deviation over seeds. Where fewer seeds gave a figure, their number is in brackets."
        return _sheet(self, shown, rows, len(names), note)


class Correlations(Exhibit):
    """Spearman's correlation of each pair of measures as the option `along` changes, taken for each seed."""

    kind: Literal["correlations"]
    along: str = EPOCHS
    pairs: list[tuple[str, str]]

    def measured(self) -> list[str]:
        return [name for pair in self.pairs for name in pair if name != self.along]

    def draw(self, findings: Findings) -> Sheet:
        names = distinguishing(findings.ours, self.by, [self.along])
        shown, rows = [], []
        for key, group in grouped(findings.ours, names).items():
            seeds = grouped(group, ["seed"]).values()
            cells = dict(zip(map(findings.label, names), key, strict=True)) | {"Seeds": str(len(seeds))}
            row: dict[str, Any] = dict(zip(names, key, strict=True))
            for x, y in self.pairs:
                points: list[Any] = [
                    [p for o in seed if None not in (p := (o.number(x), o.number(y)))] for seed in seeds
                ]
                found = rank_correlation(([a for a, _ in pairs], [b for _, b in pairs]) for pairs in points)
                low, high = found.interval or (None, None)
                interval = f" ({low:.2f} to {high:.2f})" if found.interval else ""
                cells[f"{findings.label(y)} with {findings.label(x).lower()}"] = number(found.value, ".2f") + interval
                parts = {"mean": found.value, "low": low, "high": high, "seeds": found.count}
                row |= {f"{y}_with_{x}_{part}": value for part, value in parts.items()}
            shown.append(cells)
            rows.append(row)
        note = "Spearman's correlation within each seed: the mean, and Student's 95% interval over seeds."
        return _sheet(self, shown, rows, len(names), note)
