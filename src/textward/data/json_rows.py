"""Reads JSON Lines, and JSON arrays of objects."""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from textward.data.table import RawTable, column_key
from textward.data.text_files import Lines
from textward.errors import TextwardError
from textward.storage import Json

Items = Callable[[], Iterable[tuple[int, Any]]]  # each with its number


def _object(pairs: list[tuple[str, Any]]) -> Json:
    found = dict(pairs)
    if len(found) < len(pairs):
        raise ValueError("an object has a key twice")
    return found


_decode = json.JSONDecoder(object_pairs_hook=_object).decode


def _decoded(text: str, path: Path, first_line: int) -> Any:
    try:
        return _decode(text)
    except (ValueError, RecursionError) as error:
        number = first_line + getattr(error, "lineno", 1) - 1
        raise TextwardError(
            f"Cannot read line {number} of {path} ({getattr(error, 'msg', error)}). Give one array of objects, or one "
            "whole object on each line."
        ) from error


def _lines(path: Path, lines: Lines) -> Iterator[tuple[int, Any]]:
    return ((number, _decoded(line.rstrip(), path, number)) for number, line in enumerate(lines(), 1) if line.strip())


def _table(path: Path, items: Items, unit: str) -> RawTable:
    header: dict[str, str] = {}
    for number, item in items():
        if not isinstance(item, dict):
            raise TextwardError(f'{unit} {number} of {path} is not an object, such as {{"text": "...", "label": 1}}.')
        names = {column_key(name): name for name in item}
        if len(names) < len(item):
            raise TextwardError(f"{unit} {number} of {path} has a key twice. Rename one.")
        header |= names
    if not header:
        raise TextwardError(f"{path} is empty.")

    def cells(item: Json) -> list[Any]:
        values = {column_key(name): value for name, value in item.items()}
        return list(map(values.get, header))

    return RawTable(str(path), list(header.values()), ((number, cells(item)) for number, item in items()), unit)


def read_json(path: Path, lines: Lines) -> RawTable:
    if next(filter(str.strip, lines()), "").lstrip().startswith("["):
        array = _decoded("".join(lines()), path, 1)
        return _table(path, partial(enumerate, array, 1), "Item")
    return _table(path, partial(_lines, path, lines), "Line")
