"""Turns labels, as a table writes them, into class numbers."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import repeat

import numpy as np

from textward.data.labelled_rows import LabelledRows
from textward.errors import TextwardError

_NO_LABEL = "-1"  # how the Hub marks rows whose labels are hidden
_CUTOFF = "Add data.label_cutoff=0.5 to make two classes of the scores"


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


def _score(label: str) -> float | None:
    try:
        score = float(label.replace(",", "."))
    except ValueError:
        return None
    return score if math.isfinite(score) else None


def _is_fraction(key: str) -> bool:
    return not _is_number(key) and _score(key) is not None


def _bad_label(examples: LabelledRows, label: str, problem: str) -> TextwardError:
    return TextwardError(f"{examples.where(examples.labels.index(label))} has the label {label!r:.40}, {problem}.")


def cut_off(examples: LabelledRows, cutoff: float) -> LabelledRows:
    """Scores as the labels 0 and 1. A score of `cutoff` is 1."""
    classes = {}
    for label in dict.fromkeys(examples.labels):
        score = _score(label)
        if score is None:
            raise _bad_label(examples, label, "but data.label_cutoff needs a number. Correct or remove that row")
        classes[label] = str(int(score >= cutoff))
    return replace(examples, labels=[classes[label] for label in examples.labels])


def same_names(first: Sequence[str], second: Sequence[str]) -> bool:
    return {_key(str(name)) for name in first} == {_key(str(name)) for name in second}


def infer_classes(examples: LabelledRows, training: bool) -> list[str]:
    """The labels that occur, sorted. In training data, one that occurs once is taken for a slip or a footer."""
    counts = Counter(map(_key, examples.labels))
    numbered = sum(count for key, count in counts.items() if _is_number(key))
    written = dict.fromkeys(examples.labels)
    if all(_score(key) is not None for key in counts):
        for label in (label for label in written if _is_fraction(_key(label))):
            raise _bad_label(examples, label, f"which is a score. {_CUTOFF}, or list the classes in data.labels=[...]")
    for label in written:
        key = _key(label)
        if key == _NO_LABEL:
            reason = "which marks a row with no label"
        elif 2 * numbered > counts.total() and not _is_number(key):
            reason = "where most labels are whole numbers"
        elif training and counts[key] == 1:
            reason = "which no other row has"
        else:
            continue
        mend = "Correct or remove that row; if the class is real, list all the classes in data.labels=[...]"
        raise _bad_label(examples, label, f"{reason}. {mend}")
    if training and len(counts) < 2:
        raise TextwardError(f"Every row of {examples.table.where} has one label. Training needs two or more classes.")
    return sorted(counts, key=int if numbered == counts.total() else str)


def _advice(key: str, keys: set[str], classes: Sequence[str], by_position: bool) -> str:
    """What to do about the label `key`, which is no class, given all the `keys` that the table has."""
    if _is_fraction(key):
        return _CUTOFF
    named = not any(_is_number(_key(name)) for name in classes)
    if named and all(map(str.isdecimal, keys)) and len(keys) <= len(classes) and (not by_position or "0" not in keys):
        pairs = zip(sorted(keys, key=int), classes if len(keys) == len(classes) else repeat("..."), strict=False)
        example = ",".join(f"{number}:{name}" for number, name in pairs)
        return f"Say which number is which class, as in 'data.label_values={{{example}}}'"
    return "Correct or remove that row"


def class_numbers(
    examples: LabelledRows, classes: Sequence[str], values: Mapping[str, str] | None, by_position: bool
) -> np.ndarray:
    """A label is a class's name or, `by_position` and where no name is a number, its place. `values` renames first."""
    numbers = {_key(name): number for number, name in enumerate(classes)}
    if len(numbers) < len(classes):
        raise TextwardError(f"data.labels names a class twice: {', '.join(classes)}.")
    by_position = by_position and not any(map(_is_number, numbers))
    renamed = {_key(str(value)): _key(str(name)) for value, name in (values or {}).items()}
    positions = {str(number): number for number in range(len(classes))} if by_position else {}
    keys = {label: renamed.get(_key(label), _key(label)) for label in dict.fromkeys(examples.labels)}
    known = positions | numbers
    for label, key in keys.items():
        if key not in known:
            advice = _advice(key, set(keys.values()), classes, by_position)
            raise _bad_label(examples, label, f"but the classes are {', '.join(classes[:20])}. {advice}")
    found = {label: known[key] for label, key in keys.items()}
    return np.fromiter(map(found.__getitem__, examples.labels), int, len(examples.labels))
