"""A table's examples, before their labels are understood or any are held out."""

import sys
from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from textward.data.columns import Columns
from textward.data.split import text_key
from textward.data.table import RawTable
from textward.errors import TextwardError


@dataclass(frozen=True)
class LabelledRows:
    """Labels as they are written, and texts, which may stay in their source until some are asked for."""

    table: RawTable
    columns: Columns
    reopen: Callable[[], RawTable] | None
    numbers: list[int] | array = field(default_factory=list)  # of the rows, in the table
    labels: list[str] = field(default_factory=list)
    keys: array = field(default_factory=lambda: array("q"))  # equal for equal texts
    texts: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, table: RawTable, columns: Columns, reopen: Callable[[], RawTable] | None = None) -> Self:
        """Given a way to `reopen` the table, it keeps no text in memory."""
        found = cls(table, columns, reopen, array("q") if reopen else [])
        for number, _, text, label in columns.rows(table):
            found.numbers.append(number)
            found.labels.append(sys.intern(label))
            found.keys.append(text_key(text))
            if not reopen:
                found.texts.append(text)
        if not found.labels:
            raise TextwardError(f"There are no rows in {table.where}.")
        return found

    def texts_at(self, rows: Sequence[int]) -> list[str]:
        if not self.reopen:
            return [self.texts[row] for row in rows]
        table = self.reopen()
        wanted = {self.numbers[row] for row in rows}
        table = replace(table, rows=((number, cells) for number, cells in table.rows if number in wanted))
        texts = {number: text for number, _, text, _ in self.columns.rows(table)}
        return [texts[self.numbers[row]] for row in rows]

    def where(self, row: int) -> str:
        return f"{self.table.unit} {self.numbers[row]} of {self.table.where}"
