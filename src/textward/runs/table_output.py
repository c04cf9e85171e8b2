"""Writes a user's rows back out, as CSV or JSON Lines."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from textward.data.columns import cell_text
from textward.data.spreadsheets import csv_lines
from textward.data.table import column_key
from textward.errors import TextwardError

Line = tuple[Sequence[Any], Sequence[Any]]  # the input's cells, and those that are added


def _as_text(cells: Sequence[Any]) -> list[str]:
    return [json.dumps(cell) if isinstance(cell, bool) else cell_text(cell) for cell in cells]


def _json(names: Sequence[str], cells: Sequence[Any], added: Sequence[Any]) -> str:
    record = dict(zip(names, [*(None if cell != cell else cell for cell in cells), *added], strict=True))
    return json.dumps(record, ensure_ascii=False, default=str) + "\n"


@dataclass(frozen=True)
class TableOutput:
    path: Path

    def __post_init__(self) -> None:
        path = self.path
        if path.exists():
            raise TextwardError(f"{path} already exists, so if this command wrote it, it is whole. Name a new file.")
        if path.suffix.lower() not in (".csv", ".jsonl"):
            raise TextwardError(f"Cannot write {path}. Name a new file that ends in .csv or .jsonl.")

    @property
    def is_csv(self) -> bool:
        return self.path.suffix.lower() == ".csv"

    def require_distinct(self, header: Sequence[str], added: Sequence[str], source: Path) -> None:
        names = [*map(column_key, header), *added]
        if repeated := [name for name in names if names.count(name) > 1 and (name in added or not self.is_csv)]:
            raise TextwardError(f"The output would have two columns named '{repeated[0]}'. Rename it in {source}.")

    def heading(self, names: Sequence[str]) -> str:
        """Excel needs the byte-order mark to read all but ASCII."""
        return "\ufeff" + csv_lines([names]) if self.is_csv else ""

    def lines(self, names: Sequence[str], lines: Iterable[Line]) -> str:
        if self.is_csv:
            return csv_lines([*_as_text(cells), *added] for cells, added in lines)
        return "".join(_json(names, *line) for line in lines)
