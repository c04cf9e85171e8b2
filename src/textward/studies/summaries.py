"""A study's tables."""

from dataclasses import dataclass
from typing import Any, Literal

from textward.evaluation.statistics import rank_correlation
from textward.reports.table import Table, number
from textward.storage import Json
from textward.studies.observations import (
    ABSENT,
    EPOCHS,
    Exhibit,
    Findings,
    Observation,
    Spread,
    distinguishing,
    grouped,
)


@dataclass(frozen=True)
class Sheet:
    """A table to read, and its numbers, unrounded, for other programs."""

    table: Table
    rows: list[Json]


def _sheet(exhibit: Exhibit, shown: list[dict[str, str]], rows: list[Json], labels: int, note: str) -> Sheet:
    columns = {name: [row[name] for row in shown] for name in next(iter(shown), ())}
    return Sheet(Table(exhibit.title, columns, f"{note} {exhibit.note}".strip(), labels), rows)


class Means(Exhibit):
    """Mean and standard deviation over seeds, beside the paper's figure.

    Args:
        across: an option whose values get columns, not rows.
        once: the measures that keep one column even so, taken at its first value.
        all_published: give rows to the paper's settings that we lack, too.
    """

    kind: Literal["means"] = "means"
    measures: list[str]
    across: str | None = None
    once: tuple[str, ...] = ()
    all_published: bool = True

    def measured(self) -> list[str]:
        return self.measures

    def _columns(self, findings: Findings) -> list[tuple[str, dict[str, str]]]:
        """Each column's measure, and the option that it fixes, if any."""
        if self.across is None:
            return [(name, {}) for name in self.measures]
        values = dict.fromkeys(seen.options[self.across] for seen in findings.ours if self.across in seen.options)
        spread = [(name, {self.across: value}) for value in values for name in self.measures if name not in self.once]
        return [*((name, {}) for name in self.once), *spread]

    def draw(self, findings: Findings) -> Sheet:
        names = distinguishing(findings.ours, self.by, [self.across] if self.across else [])
        groups = grouped(findings.ours, names)
        columns = self._columns(findings)
        examples = {key: group[0] for key, group in groups.items()}
        for entry in findings.paper if self.all_published else ():
            shared = [name for name in entry.options if name != self.across]
            if entry.values.keys() & set(self.measures) and entry.key(shared) not in grouped(findings.ours, shared):
                examples.setdefault(entry.key(names), entry)
        published = {
            key: [findings.published(Observation({**seen.options, **fixed}, {}), name) for name, fixed in columns]
            for key, seen in examples.items()
        }
        shown, rows = [], []
        for key in examples:
            seeds = len(grouped(groups.get(key, []), ["seed"]))
            cells = dict(zip(map(findings.label, names), key, strict=True)) | {"Seeds": str(seeds or ABSENT)}
            row: Json = dict(zip(names, key, strict=True))
            for place, (name, fixed) in enumerate(columns):
                group = [seen for seen in groups.get(key, []) if fixed.items() <= seen.options.items()]
                measure = findings.measures[name]
                spread = Spread.of((same[0] for same in grouped(group, ["seed"]).values()), name)
                prefix = "".join(f"{value}: " for value in fixed.values())
                stem = "_".join([name, *fixed.values()])
                fewer = f" ({spread.count})" if 0 < spread.count < seeds else ""
                cells[prefix + measure.heading] = spread.text(measure.form) + fewer
                row |= {f"{stem}_mean": spread.mean, f"{stem}_sd": spread.deviation, f"{stem}_seeds": spread.count}
                if any(figures[place] is not None for figures in published.values()):
                    row[f"{stem}_paper"] = published[key][place]
                    cells[f"{prefix}{measure.label}, paper"] = number(published[key][place], measure.form)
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
            row: Json = dict(zip(names, key, strict=True))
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
