"""CSV in which text stays text when a spreadsheet opens it."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

# Leading apostrophes count too, so that taking one off always gives the text back.
_FORMULA = re.compile(r"'*(?:\s*[=+@]|\s*-(?![\d.]*$)|[\t\r])")
_NUMBER = re.compile(r" *[+-][\d.,]*\d\.?(?:[eE][+-]?\d+)? ?%? *", re.ASCII)


def for_spreadsheet(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it. A number stays a number."""
    risky = isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value)
    return f"'{value}" if risky else value


def from_spreadsheet(text: str) -> str:
    return text.removeprefix("'") if _FORMULA.match(text) else text


def csv_lines(lines: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(for_spreadsheet, line) for line in lines)
    return text.getvalue()


def csv_text(rows: Sequence[Mapping[str, Any]]) -> str:
    return csv_lines([next(iter(rows), ()), *(row.values() for row in rows)])
