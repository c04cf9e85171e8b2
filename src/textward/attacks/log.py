"""Attack logs: JSON Lines, a row a text."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

from textward.attacks.results import AttackResult, Outcome
from textward.errors import TextwardError, first_line
from textward.storage import write_text
from textward.text import Edit

FORMAT_VERSION = 2  # 1 has no `target_class` or `covered_words`


def _line(result: AttackResult) -> str:
    return json.dumps({"format_version": FORMAT_VERSION, **asdict(result)}) + "\n"


def write_log(path: Path, results: Iterable[AttackResult]) -> None:
    write_text(path, "".join(map(_line, results)))


def append_log(path: Path, results: Iterable[AttackResult]) -> None:
    with path.open("a", encoding="utf-8", newline="") as file:
        file.writelines(map(_line, results))


def read_log(path: str | Path, unfinished: bool = False) -> list[AttackResult]:
    """The rows of a log. An `unfinished` one may end in a line that a kill cut short, which is left out."""
    results = []
    with Path(path).open("rb") as lines:
        for number, line in enumerate(lines, 1):
            if not line.strip() or (unfinished and not line.endswith(b"\n")):
                continue
            try:
                row = json.loads(line)
                if row.pop("format_version") > FORMAT_VERSION:
                    raise ValueError("it has a newer format, so upgrade textward")
                row |= {"outcome": Outcome(row["outcome"]), "edits": tuple(Edit(**e) for e in row["edits"])}
                results.append(AttackResult(**row))
            except (ValueError, KeyError, TypeError, AttributeError) as error:
                raise TextwardError(
                    f"Line {number} of {path} is not a row of an attack log ({first_line(error)})."
                ) from error
    return results
