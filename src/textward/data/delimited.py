"""Reads CSV and TSV files."""

import csv
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from textward.data.table import TOP_ROWS, Layout, RawTable
from textward.data.text_files import Lines
from textward.errors import TextwardError

_DELIMITERS = ",\t;|"


def _parse(path: Path, lines: Lines, first: int, delimiter: str, quoted: bool = True) -> Iterator[tuple[int, Any]]:
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    reader = csv.reader(
        islice(lines(), first - 1, None), delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=True
    )
    number = first
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield number, cells
            number = first + reader.line_num
    except csv.Error as error:
        raise TextwardError(
            f"Line {number} of {path} has a stray or unclosed quote ({error}). Put the whole text in double quotes, "
            "and double any inside it."
        ) from error


def _quotes_are_text(path: Path, lines: Lines, first: int) -> bool:
    """Many TSV files quote nothing. Where every line is a whole row, quotes that do not fit are part of the text."""
    widths = Counter(len(cells) for _, cells in _parse(path, lines, first, "\t", quoted=False))
    try:
        return len(widths) == 1 and sum(1 for _ in _parse(path, lines, first, "\t")) < widths.total()
    except TextwardError:
        return True


def _start(top: list[str], layout: Layout) -> tuple[int, str]:
    """The number of the table's first line, and its delimiter: the one with which a line reads as the header."""
    filled = {number: line for number, line in enumerate(top, 1) if line.strip()}
    for delimiter in _DELIMITERS:
        # Line by line, since a title may open a quote and never close it.
        rows = [next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) for line in filled.values()]
        place = layout.header_place(rows)
        if place is not None:
            return list(filled)[place], delimiter

    def irregularity(delimiter: str) -> tuple[bool, int, bool]:
        widths = [len(cells) for cells in csv.reader(top, delimiter=delimiter) if cells]
        return widths[:1] == [1], len(set(widths[:-1])), delimiter != "\t"  # the last row may be cut short

    best = min(_DELIMITERS, key=irregularity)
    return 1, best if best in "".join(top) else ","


def read_delimited(path: Path, lines: Lines, layout: Layout) -> RawTable:
    csv.field_size_limit(2**31 - 1)
    first, delimiter = _start(list(islice(lines(), TOP_ROWS)), layout)
    quoted = delimiter != "\t" or not _quotes_are_text(path, lines, first)
    return layout.table(str(path), _parse(path, lines, first, delimiter, quoted), "Line")
