"""Numbered rows of cells, as any kind of file gives them, and how to find their header."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from textward.errors import TextwardError

Cells = Sequence[Any]
Rows = Iterable[tuple[int, Cells]]  # each with the number that an editor or a spreadsheet shows; read once

TOP_ROWS = 50  # how far down the header may be


@dataclass(frozen=True)
class RawTable:
    where: str  # what messages call it
    header: Cells
    rows: Rows
    unit: str = "Row"
    typed: bool = True  # whether it tells an empty text from a missing one

    @property
    def width(self) -> int:
        """Up to the last column that has a name."""
        return filled_width(self.header)

    @classmethod
    def from_columns(cls, where: str, columns: dict[str, list[Any]]) -> "RawTable":
        return cls(where, list(columns), enumerate(zip(*columns.values(), strict=True), 1))


@dataclass(frozen=True)
class Layout:
    """What a reader must know to find the table in a file."""

    is_header: Callable[[Cells], bool]
    headerless: bool = False  # whether the file may do without a header
    encoding: str | None = None
    sheet: str | None = None
    prefix: str | None = None  # of the options `encoding` and `sheet`. None: the user has no such options.

    def header_place(self, top: Sequence[Cells]) -> int | None:
        """Which of the first rows is the header. A title may stand above it, but no row as wide as the table."""
        widest_above = 0
        for place, cells in enumerate(top[:1] if self.headerless else top):
            if filled_width(cells) > widest_above and self.is_header(cells):
                return place
            widest_above = max(widest_above, filled_width(cells))
        return None

    def table(self, where: str, rows: Rows, unit: str) -> RawTable:
        """The rows below the header. Where no row passes as one, the first stands in, for messages to quote."""
        filled = ((number, cells) for number, cells in rows if any(str(cell).strip() for cell in cells))
        top = list(islice(filled, TOP_ROWS))
        if not top:
            raise TextwardError(f"{where} is empty.")
        place = self.header_place([cells for _, cells in top])
        if place is None and self.headerless:
            positions = [str(position) for position in range(len(top[0][1]))]
            return RawTable(where, positions, chain(top, filled), unit, typed=False)
        (_, header), *below = top[place:]
        return RawTable(where, header, chain(below, filled), unit, typed=False)


def filled_width(cells: Cells) -> int:
    """Up to the last cell that holds anything."""
    return max((place for place, cell in enumerate(cells, 1) if cell is not None and str(cell).strip()), default=0)


def column_key(name: Any) -> str:
    """A column's name, whatever its letter case and spacing."""
    return "_".join(str(name).casefold().replace("-", " ").split())
