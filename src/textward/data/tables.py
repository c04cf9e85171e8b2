"""Reads users' files into numbered rows of cells, without yet knowing what the cells mean."""

import csv
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from textward.errors import TextwardError, first_line

Rows = Iterable[tuple[int, Sequence[Any]]]  # each with the number that an editor or a spreadsheet shows; read once
Lines = Callable[[], Iterator[str]]  # reads a file from its start
IsHeader = Callable[[Sequence[Any]], bool]

_TITLE_ROWS = 50  # how far down the header may be
_SAMPLE_BYTES = 1 << 22
_DELIMITED = (".csv", ".tsv", ".txt")


@dataclass(frozen=True)
class Table:
    where: str  # what messages call it
    header: Sequence[Any]
    rows: Rows
    unit: str = "Row"
    typed: bool = True  # whether it tells an empty text from a missing one

    @property
    def width(self) -> int:
        """Up to the last column that has a name."""
        return (
            max((place for place, cell in enumerate(self.header) if cell is not None and str(cell).strip()), default=-1)
            + 1
        )

    @classmethod
    def from_columns(cls, where: str, columns: dict[str, list[Any]]) -> "Table":
        return cls(where, list(columns), enumerate(zip(*columns.values(), strict=True), 1))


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
        return _read_json_lines(path, text_lines(path, encoding))
    if suffix in _DELIMITED:
        return _read_delimited(path, text_lines(path, encoding), is_header)
    raise TextwardError(f"Cannot read {path}. Save it as .csv, .tsv, .jsonl, .parquet or .xlsx.")


def read_parquet(path: Path, where: str) -> Table:
    import pyarrow
    from pyarrow import parquet

    def rows() -> Iterator[Any]:
        """The header first."""
        try:
            with parquet.ParquetFile(path) as file:
                yield file.schema_arrow.names
                for batch in file.iter_batches(4096):
                    yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)
        except (pyarrow.ArrowException, OSError) as error:
            raise TextwardError(f"{path} is damaged ({first_line(error)}). Copy it again.") from error

    found = rows()
    return Table(where, next(found), enumerate(found, 1))


def text_lines(path: Path, encoding: str | None) -> Lines:
    """The file's lines, with every kind of line end as a newline."""
    from charset_normalizer import from_bytes

    with path.open("rb") as file:
        sample = file.read(_SAMPLE_BYTES)
        if b"\0" not in sample:  # of a long file, later lines that are not ASCII are what tells the encodings apart
            sample += file.readline() + b"".join(islice((line for line in file if not line.isascii()), 1000))
    encodings = [encoding] if encoding else ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
    match = from_bytes(sample, cp_isolation=encodings, threshold=9 if encoding else 0.2).best()
    tried = encoding or "UTF-8, UTF-16 or Windows-1252"
    problem = TextwardError(f"{path} is not text in {tried}. Save it as UTF-8, or name its data.encoding.")
    if match is None:
        raise problem

    def lines() -> Iterator[str]:
        try:
            with path.open(encoding=match.encoding) as file:
                yield from (line.removeprefix("\ufeff") for line in islice(file, 1))
                yield from file
        except UnicodeError as error:
            raise problem from error

    return lines


def _below_header(where: str, rows: Rows, is_header: IsHeader, unit: str) -> Table:
    filled = ((number, cells) for number, cells in rows if any(str(cell).strip() for cell in cells))
    if not (top := list(islice(filled, _TITLE_ROWS))):
        raise TextwardError(f"{where} is empty.")
    place = next((place for place, (_, cells) in enumerate(top) if is_header(cells)), 0)
    return Table(where, top[place][1], chain(top[place + 1 :], filled), unit, typed=False)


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


def _json_records(path: Path, lines: Lines) -> Iterator[tuple[int, dict[str, Any], Sequence[str]]]:
    """Each line's number, its values under their column keys, and those names as they are written."""
    for number, line in enumerate(lines(), 1):
        if line.strip():
            try:
                pairs = json.loads(line, object_pairs_hook=tuple)
                if not isinstance(pairs, tuple):
                    raise ValueError("it is not an object")
                record = json.loads(line)
                values = {column_key(name): value for name, value in record.items()}
                if len(values) < len(pairs):
                    raise ValueError("it has a key twice")
            except ValueError as error:
                raise TextwardError(
                    f"Cannot read line {number} of {path} ({getattr(error, 'msg', error)}). "
                    "JSON Lines has one whole object on each line."
                ) from error
            yield number, values, list(record)


def _read_json_lines(path: Path, lines: Lines) -> Table:
    header = {column_key(name): name for *_, names in _json_records(path, lines) for name in names}
    if not header:
        raise TextwardError(f"{path} is empty.")
    rows = ((number, list(map(values.get, header))) for number, values, _ in _json_records(path, lines))
    return Table(str(path), list(header.values()), rows, "Line")


def _delimiter(line: str) -> str:
    try:
        return csv.Sniffer().sniff(line[:2000], ",;\t|").delimiter
    except csv.Error:
        return ","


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


def _read_delimited(path: Path, lines: Lines, is_header: IsHeader) -> Table:
    csv.field_size_limit(2**31 - 1)
    top = list(islice(lines(), _TITLE_ROWS))
    # Only the header is sniffed: among the commas and quotes of prose, any sniffer goes astray.
    heads = {place: _delimiter(line) for place, line in enumerate(top) if line.strip()}
    found = (p for p, d in heads.items() if is_header(next(csv.reader([top[p]], delimiter=d, skipinitialspace=True))))
    start = next(found, next(iter(heads), 0))
    delimiter = heads.get(start, ",")
    quoted = delimiter != "\t" or not _quotes_are_text(path, lines, start + 1)
    return _below_header(str(path), _parse(path, lines, start + 1, delimiter, quoted), is_header, "Line")
