"""Turns labels, as a table writes them, into class numbers."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache

from textward.data.columns import Examples
from textward.data.split import Split
from textward.errors import TextwardError

_NO_LABEL = "-1"  # how the Hub marks rows whose labels are hidden


@lru_cache(maxsize=4096)
def _key(label: str) -> str:
    """A label, whatever its letter case and spacing. `1.0`, `1,0`, `1e+00` and `01` are `1`."""
    key = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
    if re.fullmatch(r"[+-]?\d{1,15}(\.\d+(e[+-]\d\d)?|e[+-]\d\d|,00?)?", key):
        number = float(key.replace(",", "."))
        return str(int(number)) if number.is_integer() else key
    return key


def _is_number(key: str) -> bool:
    return key.removeprefix("-").isdecimal()


def infer_classes(examples: Examples, training: bool) -> list[str]:
    """The labels that occur, sorted. In training data, one that occurs once is taken for a slip or a footer."""
    keys = list(map(_key, examples.labels))
    counts = Counter(keys)
    numbered = sum(count for key, count in counts.items() if _is_number(key))
    for row, key in enumerate(keys):
        if key == _NO_LABEL:
            reason = "which marks a row with no label"
        elif 2 * numbered > len(keys) and not _is_number(key):
            reason = "where most labels are whole numbers"
        elif training and counts[key] == 1:
            reason = "which no other row has"
        else:
            continue
        raise TextwardError(
            f"{examples.where(row)} has the label {examples.labels[row]!r:.40}, {reason}. Correct or remove that row; "
            "if the class is real, list all the classes in data.labels=[...]."
        )
    if training and len(counts) < 2:
        raise TextwardError(f"Every row of {examples.table.where} has one label. Training needs two or more classes.")
    return sorted(counts, key=int if numbered == len(keys) else str)


def as_split(examples: Examples, classes: Sequence[str], values: Mapping[str, str] | None = None) -> Split:
    """A label is a class's name or, where the names are not numbers, its position. `values` renames labels first."""
    numbers = {_key(name): number for number, name in enumerate(classes)}
    if len(numbers) < len(classes):
        raise TextwardError(f"data.labels names a class twice: {', '.join(classes)}.")
    if not any(map(_is_number, numbers)):
        numbers |= {str(number): number for number in range(len(classes))}
    renamed = {_key(value): _key(name) for value, name in (values or {}).items()}
    labels = []
    for row, label in enumerate(examples.labels):
        key = renamed.get(_key(label), _key(label))
        if key not in numbers:
            raise TextwardError(
                f"{examples.where(row)} has the label {label!r:.40}, but the classes are {', '.join(classes[:20])}. "
                "Correct or remove that row."
            )
        labels.append(numbers[key])
    return Split(examples.texts, labels)
