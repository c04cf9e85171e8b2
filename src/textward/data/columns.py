"""Finds the texts and the labels in a table."""

import json
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from textward.data.readers import read_table
from textward.data.table import Cells, Layout, RawTable, column_key
from textward.errors import TextwardError
from textward.text.document import MAX_CHARACTERS, TOO_LONG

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
_NESTED = (list, tuple, dict, bytes)

Column = str | int  # a name, or a position counted from 0


class NoLabels(TextwardError):
    """A table has texts, but no column with a usual name for labels."""


def cell_text(value: Any) -> str:
    """A cell as its author saw it: spreadsheets and JSON hold the number 1 as 1.0."""
    if isinstance(value, str):
        return value
    if value is None or value != value:
        return ""
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def tidy(text: str) -> str:
    """Saving a file adds spaces around cells and changes line ends, and neither should change a result."""
    return text.strip(" \t\r\n").replace("\r\n", "\n")


@dataclass(frozen=True)
class Columns:
    """Which columns to read. None: the one with a usual name. Several text columns are joined by `: `."""

    text: Column | Sequence[Column] | None = None
    label: Column | None = None
    labelled: bool = True
    prefix: str | None = "data."  # of the options that say how to read the file. None: there are no such options.

    @cached_property
    def _wanted(self) -> list[tuple[str, Sequence[str]]]:
        """For each column, its role and the names that it may have. The label comes last."""
        texts = self.text if isinstance(self.text, list | tuple) else [self.text]
        wanted: list[tuple[str, Sequence[str]]]
        wanted = [("text", _TEXT if name is None else [column_key(name)]) for name in texts or [None]]
        if self.labelled:
            wanted.append(("label", _LABEL if self.label is None else [column_key(self.label)]))
        return wanted

    def _is_header(self, cells: Cells) -> bool:
        keys = [column_key(cell_text(cell)) for cell in cells]
        named = [names for _, names in self._wanted if not names[0].isdecimal()]
        if named:
            return all(set(keys).intersection(names) for names in named)
        # With positions alone, a header shows by a usual name, or by numbering the columns, as pandas does.
        numbers = [key for key in keys if key]
        return numbers == list(map(str, range(len(numbers)))) or not set(keys).isdisjoint((*_TEXT, *_LABEL))

    def open(self, path: Path, encoding: str | None = None, sheet: str | None = None) -> RawTable:
        by_position = all(names[0].isdecimal() for _, names in self._wanted)
        layout = Layout(self._is_header, by_position, encoding, sheet, self.prefix)
        return read_table(path, layout, plain_lines=not self.labelled and self.text is None)

    def places(self, table: RawTable) -> list[int]:
        keys = [column_key(cell_text(cell)) for cell in table.header]
        in_use = set(keys) if self.text is None else {names[0] for _, names in self._wanted}
        for pair in _PAIRS:
            if in_use.issuperset(pair):
                raise TextwardError(
                    f"{table.where} holds sentence pairs ({' and '.join(pair)}), which are out of scope: textward "
                    "classifies single texts."
                )
        places = []
        for role, names in self._wanted:
            accepted = names[:1] if names[0] in keys else names
            found = [place for place, key in enumerate(keys) if key in accepted]
            if not found and names[0].isdecimal() and int(names[0]) < table.width:
                found = [int(names[0])]
            if len(found) != 1:
                raise self._unclear(table, role, names, several=bool(found))
            places += found
        return places

    def _unclear(self, table: RawTable, role: str, names: Sequence[str], several: bool) -> TextwardError:
        listing = ", ".join(f"'{cell_text(cell):.30}'" for cell in table.header[: min(20, table.width)])
        named = f" named {names[0]}" if len(names) == 1 else ""
        problem = f"{table.where} has {'more than one' if several else 'no'} {role} column{named}: it begins {listing}."
        if self.prefix is None:
            return TextwardError(f"{problem} Give it a header row, with one column named {names[0]}.")
        positions = f"'{self.prefix}text_column=[1,2]'"
        if self.labelled:
            positions = f"{self.prefix}label_column=0 {positions}"
        kind = NoLabels if names is _LABEL and not several else TextwardError
        return kind(
            f"{problem} Name the column with {self.prefix}{role}_column=NAME. If the file has no header row, give "
            f"positions from 0, as in {positions}. A title above the header must be narrower than the table."
        )

    def rows(self, table: RawTable) -> Iterator[tuple[int, list[Any], str, str]]:
        """The number, named cells, text and label of every row but blank ones and repeats of the header.

        A row that cannot be used is an error.
        """
        places = self.places(table)
        header = list(table.header)
        width = table.width
        text_places = places[:-1] if self.labelled else places
        with_unnamed_cells = 0
        for number, row in table.rows:
            row = [*row, *[None] * (width - len(row))]
            cells = list(map(cell_text, row))
            # In a single column, the header's word may as well be a text.
            if not any(map(str.strip, cells)) or (row == header and width > 1):
                continue
            text = ": ".join([cells[place] for place in text_places if cells[place]])
            label = cells[places[-1]] if self.labelled else ""
            has_text = text.strip() or (table.typed and any(isinstance(row[place], str) for place in text_places))
            if len(cells) > len(header) and any(map(str.strip, cells[len(header) :])):
                problem = f"has more cells than the header's {width}. Put a text that holds the delimiter in quotes"
            elif table.typed and any(isinstance(row[place], _NESTED) for place in places):
                problem = "has a list or an object for its text or label. Give one text and one label a row"
            elif len(text) > MAX_CHARACTERS:
                problem = TOO_LONG
            elif self.labelled and not (has_text and label.strip()):
                problem = f"has no {'label' if has_text else 'text'}. Fill it in, or remove the row"
            else:
                with_unnamed_cells += len(cells) > width and any(map(str.strip, cells[width:]))
                yield number, row[:width], text, label
                continue
            raise TextwardError(f"{table.unit} {number} of {table.where} {problem}.")
        if with_unnamed_cells:
            print(
                f"Rows of {table.where} with cells in unnamed columns, which were not read: {with_unnamed_cells:,}.",
                file=sys.stderr,
            )


def read_texts(
    path: Path, columns: Columns, encoding: str | None = None, sheet: str | None = None
) -> tuple[list[str], list[int], Iterator[tuple[list[Any], str]]]:
    """The header of a file that needs no labels, the places of its texts, and each row's cells and text."""
    table = columns.open(path, encoding, sheet)
    places = columns.places(table)
    header = [cell_text(name).strip() for name in table.header[: table.width]]
    return header, places, ((cells, tidy(text)) for _, cells, text, _ in columns.rows(table))
