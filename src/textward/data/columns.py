"""Finds the texts and the labels in a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from textward.data.tables import Table, column_key
from textward.errors import TextwardError

# The first name wins; failing that, a table must have exactly one of the others.
_TEXT = ("text", "sentence", "review", "content", "comment", "comment_text", "tweet", "message", "body", "document")
_LABEL = ("label", "labels", "class", "category", "sentiment", "target")
_PAIRS = (
    ("premise", "hypothesis"),
    ("sentence1", "sentence2"),
    ("question1", "question2"),
    ("question", "sentence"),
    ("text", "text_pair"),
    ("text_a", "text_b"),
    ("text1", "text2"),
)


@dataclass(frozen=True)
class Examples:
    """A table's texts, and its labels as they are written."""

    table: Table
    label_column: str
    numbers: list[int]
    texts: list[str]
    labels: list[str]

    def where(self, row: int) -> str:
        return f"{self.table.unit} {self.numbers[row]} of {self.table.where}"


def cell_text(value: Any) -> str:
    """A cell as its author saw it: spreadsheets and JSON hold the number 1 as 1.0."""
    if value is None or value != value:
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


@dataclass(frozen=True)
class Columns:
    """Which columns to read. None: the one with a usual name. Several text columns are joined by `: `."""

    text: str | Sequence[str] | None = None
    label: str | None = None

    def _wanted(self) -> list[tuple[str, Sequence[str]]]:
        texts = [self.text] if isinstance(self.text, str) or not self.text else self.text
        return [
            *(("text", [column_key(name)] if name else _TEXT) for name in texts),
            ("label", [column_key(self.label)] if self.label else _LABEL),
        ]

    def is_header(self, cells: Sequence[Any]) -> bool:
        keys = set(map(column_key, cells))
        return all(keys.intersection(names) for _, names in self._wanted())

    def _places(self, table: Table) -> list[int]:
        keys = [column_key(cell) for cell in table.header]
        in_use = set(keys) if not self.text else {names[0] for _, names in self._wanted()}
        for pair in _PAIRS:
            if in_use.issuperset(pair):
                raise TextwardError(
                    f"{table.where} holds sentence pairs ({' and '.join(pair)}), which are out of scope: textward "
                    "classifies single texts."
                )
        places = []
        for role, names in self._wanted():
            found = [place for place, key in enumerate(keys) if key in (names[:1] if names[0] in keys else names)]
            if len(found) != 1:
                listing = ", ".join(f"'{cell_text(cell):.30}'" for cell in table.header[:20])
                raise TextwardError(
                    f"{table.where} has {'more than one' if found else 'no'} {role} column"
                    f"{f' named {names[0]}' if len(names) == 1 else ''}: its header is {listing}. "
                    f"Give the table a header row, and name the column with data.{role}_column=NAME."
                )
            places += found
        return places

    def read(self, table: Table) -> Examples:
        """Every row but blank ones and repeats of the header. A row that cannot be used is an error."""
        *text_places, label_place = self._places(table)
        width = max(place for place, cell in enumerate(table.header) if cell_text(cell).strip()) + 1
        found = Examples(table, column_key(table.header[label_place]), [], [], [])
        for number, row in table.rows:
            cells = [cell_text(cell) for cell in row] + [""] * (width - len(row))
            if not any(map(str.strip, cells)) or list(row) == list(table.header):
                continue
            found.numbers.append(number)
            found.texts.append(": ".join(cells[place] for place in text_places if cells[place]))
            found.labels.append(cells[label_place])
            has_text = found.texts[-1].strip() or (
                table.typed and any(isinstance(c, str) for c in _at(row, *text_places))
            )
            if any(map(str.strip, cells[width:])):
                problem = f"has more cells than the header's {width}. Put a text that holds the delimiter in quotes"
            elif any(isinstance(cell, list | tuple | dict | bytes) for cell in _at(row, *text_places, label_place)):
                problem = "has a list or an object for its text or label. Give one text and one label a row"
            elif not (has_text and found.labels[-1].strip()):
                problem = f"has no {'label' if has_text else 'text'}. Fill it in, or remove the row"
            else:
                continue
            raise TextwardError(f"{found.where(-1)} {problem}.")
        if not found.texts:
            raise TextwardError(f"There are no rows in {table.where}.")
        return found


def _at(row: Sequence[Any], *places: int) -> list[Any]:
    return [row[place] for place in places if place < len(row)]
