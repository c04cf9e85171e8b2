"""Reads users' files into tables, without yet knowing what the cells mean."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from textward.data.delimited import read_delimited
from textward.data.json_rows import read_json
from textward.data.table import Layout, RawTable
from textward.data.text_files import Lines, kind_of, text_lines
from textward.errors import TextwardError, first_line

_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)")


def read_table(path: Path, layout: Layout, plain_lines: bool = False) -> RawTable:
    """With `plain_lines`, a .txt has a text on each line, and no header."""
    if path.is_dir():
        return _read_folders(path, layout)
    if not path.is_file():
        raise TextwardError(f"There is no file at {path}. Check the path.")
    if path.suffix.lower() == ".parquet":
        return read_parquet(path, str(path))
    if path.suffix.lower() == ".xlsx":
        return _read_workbook(path, layout)
    kind = kind_of(path)
    lines = text_lines(path, layout)
    if kind in (".jsonl", ".ndjson", ".json"):
        return read_json(path, lines)
    if kind == ".txt" and next(filter(str.strip, lines()), "").lstrip().startswith("__label__"):
        return RawTable(str(path), ["label", "text"], _fasttext_rows(path, lines), "Line", typed=False)
    if kind == ".txt" and plain_lines:
        rows = ((number, [line.strip(" \t\n")]) for number, line in enumerate(lines(), 1))
        return RawTable(str(path), ["text"], rows, "Line", typed=False)
    if kind in (".csv", ".tsv", ".txt"):
        return read_delimited(path, lines, layout)
    raise TextwardError(f"Cannot read {path}. Save it as .csv, .tsv, .json, .jsonl, .parquet or .xlsx.")


def read_parquet(path: Path, where: str) -> RawTable:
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
    return RawTable(where, next(found), enumerate(found, 1))


def _read_workbook(path: Path, layout: Layout) -> RawTable:
    from python_calamine import CalamineError, CalamineWorkbook

    tables = {}
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        for name in [layout.sheet] if layout.sheet else book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            if cells := sheet.to_python(skip_empty_area=False):
                tables[name] = layout.table(f"{path} (sheet {name})", list(enumerate(cells, 1)), "Row")
    except CalamineError as error:
        raise TextwardError(f"Cannot read {path} ({first_line(error)}). Save it again as xlsx or CSV.") from error
    with_data = [name for name, table in tables.items() if layout.is_header(table.header)]
    if len(with_data) > 1:
        mend = "Keep one" if layout.prefix is None else f"Choose one with {layout.prefix}sheet=NAME"
        raise TextwardError(f"{path} has data in the sheets {', '.join(with_data)}. {mend}.")
    if not tables:
        raise TextwardError(f"{path} is empty.")
    return tables[(with_data or list(tables))[0]]


def _fasttext_rows(path: Path, lines: Lines) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(lines(), 1):
        labels = _FASTTEXT_LABEL.findall(line)
        if len(labels) > 1:
            raise TextwardError(f"Line {number} of {path} has several labels. textward needs one class a text.")
        yield number, ["".join(labels), _FASTTEXT_LABEL.sub("", line).strip(" \t\n")]


def _read_folders(path: Path, layout: Layout) -> RawTable:
    """A folder for each class, with a .txt for each text."""
    files = [file for file in sorted(path.glob("[!.]*/**/[!.]*")) if kind_of(file) == ".txt"]
    if not files:
        raise TextwardError(f"{path} is a folder, so it needs a folder of .txt files for each class. Or name a file.")
    names = [file.relative_to(path) for file in files]
    rows: Any = ((name, [str(name), "".join(text_lines(path / name, layout)()), name.parts[0]]) for name in names)
    return RawTable(str(path), ["file", "text", "label"], rows, "File")
