"""Reads users' files into numbered rows of cells, without yet knowing what the cells mean."""

import csv
import io
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from textward.errors import TextwardError, first_line

Rows = list[tuple[int, Sequence[Any]]]  # each with the number that an editor or a spreadsheet shows
IsHeader = Callable[[Sequence[Any]], bool]

_TITLE_ROWS = 50  # how far down the header may be
_DELIMITED = (".csv", ".tsv", ".txt")


@dataclass(frozen=True)
class Table:
    where: str  # what messages call it
    header: Sequence[Any]
    rows: Rows
    unit: str = "Row"
    typed: bool = True  # whether it tells an empty text from a missing one

    @classmethod
    def from_columns(cls, where: str, columns: dict[str, list[Any]]) -> "Table":
        return cls(where, list(columns), list(enumerate(zip(*columns.values(), strict=True), 1)))


def column_key(name: Any) -> str:
    """A column's name, whatever its letter case and spacing."""
    return "_".join(str(name).casefold().replace("-", " ").split())


def read_table(path: Path, is_header: IsHeader, encoding: str | None = None, sheet: str | None = None) -> Table:
    """`is_header` tells the header from a title above it. Where no row passes, the first stands as the header."""
    if not path.is_file():
        raise TextwardError(f"There is no file at {path}. Check the path.")
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        return read_parquet(path, str(path))
    if suffix == ".xlsx":
        return _read_workbook(path, is_header, sheet)
    if suffix in (".jsonl", ".ndjson", ".json"):
        return _read_json_lines(path, _decode(path, encoding))
    if suffix in _DELIMITED:
        return _read_delimited(path, _decode(path, encoding), is_header)
    raise TextwardError(f"Cannot read {path}. Save it as .csv, .tsv, .jsonl, .parquet or .xlsx.")


def read_parquet(path: Path, where: str) -> Table:
    import pyarrow
    from pyarrow import parquet

    try:
        with parquet.ParquetFile(path) as file:
            return Table.from_columns(where, file.read().to_pydict())
    except (pyarrow.ArrowException, OSError) as error:
        raise TextwardError(f"{path} is damaged ({first_line(error)}). Copy it again.") from error


def _decode(path: Path, encoding: str | None) -> io.StringIO:
    """The file's text, with every kind of line end as a newline."""
    from charset_normalizer import from_bytes

    encodings = [encoding] if encoding else ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
    match = from_bytes(path.read_bytes(), cp_isolation=encodings, threshold=9 if encoding else 0.2).best()
    if match is None:
        tried = encoding or "UTF-8, UTF-16 or Windows-1252"
        raise TextwardError(f"{path} is not text in {tried}. Save it as UTF-8, or name its data.encoding.")
    return io.StringIO(str(match), newline=None)


def _below_header(where: str, rows: Rows, is_header: IsHeader, unit: str) -> Table:
    rows = [(number, cells) for number, cells in rows if any(str(cell).strip() for cell in cells)]
    if not rows:
        raise TextwardError(f"{where} is empty.")
    place = next((place for place, (_, cells) in enumerate(rows[:_TITLE_ROWS]) if is_header(cells)), 0)
    return Table(where, rows[place][1], rows[place + 1 :], unit, typed=False)


def _read_workbook(path: Path, is_header: IsHeader, sheet: str | None) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook

    tables = {}
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        for name in [sheet] if sheet else book.sheet_names:
            if cells := book.get_sheet_by_name(name).to_python(skip_empty_area=False):
                tables[name] = _below_header(f"{path} (sheet {name})", list(enumerate(cells, 1)), is_header, "Row")
    except CalamineError as error:
        raise TextwardError(f"Cannot read {path} ({first_line(error)}). Save it again as xlsx or CSV.") from error
    with_data = [name for name, table in tables.items() if is_header(table.header)]
    if len(with_data) > 1:
        raise TextwardError(f"{path} has data in the sheets {', '.join(with_data)}. Choose one with data.sheet=NAME.")
    if not tables:
        raise TextwardError(f"{path} is empty.")
    return tables[(with_data or list(tables))[0]]


def _read_json_lines(path: Path, lines: io.StringIO) -> Table:
    records = {}
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                pairs = json.loads(line, object_pairs_hook=tuple)
                if not isinstance(pairs, tuple):
                    raise ValueError("it is not an object")
                records[number] = {column_key(name): value for name, value in pairs}
                if len(records[number]) < len(pairs):
                    raise ValueError("it has a key twice")
            except ValueError as error:
                raise TextwardError(
                    f"Cannot read line {number} of {path} ({getattr(error, 'msg', error)}). "
                    "JSON Lines has one whole object on each line."
                ) from error
    if not records:
        raise TextwardError(f"{path} is empty.")
    header = list(dict.fromkeys(name for record in records.values() for name in record))
    return Table(str(path), header, [(n, list(map(record.get, header))) for n, record in records.items()], "Line")


def _delimiter(line: str) -> str:
    try:
        return csv.Sniffer().sniff(line[:2000], ",;\t|").delimiter
    except csv.Error:
        return ","


def _parse(path: Path, lines: list[str], first: int, delimiter: str, quoted: bool = True) -> Iterator[tuple[int, Any]]:
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    reader = csv.reader(lines, delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=True)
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


def _read_delimited(path: Path, text: io.StringIO, is_header: IsHeader) -> Table:
    csv.field_size_limit(2**31 - 1)
    lines = text.readlines()
    # Only the header is sniffed: among the commas and quotes of prose, any sniffer goes astray.
    heads = {place: _delimiter(line) for place, line in enumerate(islice(lines, _TITLE_ROWS)) if line.strip()}
    found = (p for p, d in heads.items() if is_header(next(csv.reader([lines[p]], delimiter=d, skipinitialspace=True))))
    start = next(found, next(iter(heads), 0))
    arguments = (path, lines[start:], start + 1, heads.get(start, ","))
    plain: Rows = list(_parse(*arguments, quoted=False)) if heads.get(start) == "\t" else []
    # Many TSV files quote nothing. Where every line is a whole row, quotes that do not fit are part of the text.
    whole_lines = len({len(cells) for _, cells in plain}) == 1
    try:
        rows: Rows = list(_parse(*arguments))
    except TextwardError:
        if not whole_lines:
            raise
        rows = []
    return _below_header(str(path), plain if whole_lines and len(rows) < len(plain) else rows, is_header, "Line")
