"""TextAttack's CSV logs, read and written without TextAttack."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from textward.attacks.results import AttackResult, Outcome
from textward.attacks.textattack_marks import holds_pair, unmarked
from textward.data.readers import read_table
from textward.data.spreadsheets import csv_text, from_spreadsheet
from textward.data.table import Layout, column_key
from textward.errors import TextwardError, first_line
from textward.storage import write_text
from textward.text import Document, apply_edits

_NEEDED = ("original_text", "perturbed_text", "ground_truth_output", "result_type")
_OUTCOMES = {"successful": Outcome.SUCCESS, "failed": Outcome.FAILURE, "skipped": Outcome.MISCLASSIFIED}
_NEWLINE = "<SPLIT>"


def _number(row: Mapping[str, Any], name: str, default: float | None = None) -> float:
    if row.get(name) in (None, "") and default is not None:
        return default
    try:
        return float(str(row.get(name)).replace(",", "."))
    except ValueError:
        raise ValueError(f"{name} is {row.get(name)!r:.30}, not a number") from None


def _class(row: Mapping[str, Any], name: str, default: float | None = None) -> int:
    value = _number(row, name, default)
    if not value.is_integer():
        raise ValueError(f"{name} is {value}, not a class number")
    return int(value)


def _result(index: int, row: Mapping[str, Any]) -> AttackResult:
    if (outcome := _OUTCOMES.get(str(row["result_type"]).strip().lower())) is None:
        raise ValueError(f"result_type is {row['result_type']!r:.30}, not Successful, Failed or Skipped")
    if not all(row[name] not in (None, "") for name in _NEEDED[:2]) and outcome is Outcome.SUCCESS:
        raise ValueError("a text is missing")
    marked = [from_spreadsheet(str(row[name] or "")).replace(_NEWLINE, "\n") for name in _NEEDED[:2]]
    if holds_pair(marked[0]):
        raise ValueError("it holds a sentence pair, and textward classifies single texts")
    original, text, edits = unmarked(*marked)
    side, text = ("perturbed", text) if outcome is Outcome.SUCCESS else ("original", original)
    return AttackResult(
        index=index,
        outcome=outcome,
        original=original,
        text=text,
        edits=edits if outcome is Outcome.SUCCESS else (),
        label=_class(row, "ground_truth_output"),
        prediction=_class(row, f"{side}_output", -1.0),
        label_probability=1 - _number(row, f"{side}_score", math.nan),
        original_probability=1 - _number(row, "original_score", math.nan),
        words=len(Document(original).words),
        queries=_class(row, "num_queries", 0.0),
    )


def read_csv(path: Path) -> list[AttackResult]:
    table = read_table(path, Layout(lambda cells: set(_NEEDED) <= set(map(column_key, cells))))
    header = list(map(column_key, table.header))
    if unclear := [name for name in _NEEDED if header.count(name) != 1]:
        raise TextwardError(f"{path} is not a TextAttack log: it needs one column named {unclear[0]}.")
    results = []
    for index, (number, cells) in enumerate(table.rows):
        try:
            if any(str(cell).strip() for cell in cells[len(header) :]):
                raise ValueError("it has more cells than the header")
            results.append(_result(index, dict.fromkeys(header) | dict(zip(header, cells, strict=False))))
        except ValueError as error:
            raise TextwardError(
                f"Cannot read {table.unit.lower()} {number} of {table.where}: {first_line(error)}."
            ) from error
    return results


def _marked(result: AttackResult, words: Iterable[str]) -> str:
    """The original, with these words in brackets where it was edited."""
    edits = [replace(edit, new=word and f"[[{word}]]") for edit, word in zip(result.edits, words, strict=True)]
    return apply_edits(result.original, edits).replace("\n", _NEWLINE)


def _row(result: AttackResult) -> dict[str, str | float | None]:
    kinds = {Outcome.SUCCESS: "Successful", Outcome.MISCLASSIFIED: "Skipped"}
    return {
        "original_text": _marked(result, (edit.old for edit in result.edits)),
        "perturbed_text": _marked(result, (edit.new for edit in result.edits)),
        "original_score": None if result.original_probability is None else 1 - result.original_probability,
        "perturbed_score": 1 - result.label_probability,
        "original_output": result.label if result.succeeded else result.prediction,
        "perturbed_output": result.prediction,
        "ground_truth_output": result.label,
        "num_queries": result.queries,
        "result_type": kinds.get(result.outcome, "Failed"),
    }


def write_csv(path: Path, results: Iterable[AttackResult]) -> None:
    """The format has one outcome, Failed, for all that neither succeeded nor were skipped."""
    write_text(path, csv_text([_row(result) for result in results]))
