"""Matches a data set's classes to a model's, by name."""

import re
from collections.abc import Mapping, Sequence

from textward.errors import TextwardError

_SHORT_FORMS = {"neg": "negative", "pos": "positive"}


def class_key(name: str) -> str:
    """A class name without its letter case, spaces and hyphens."""
    key = re.sub(r"[\s_/]+|(?<=\w)-", "", name.casefold())
    return _SHORT_FORMS.get(key, key)


def is_unnamed(model: Sequence[str]) -> bool:
    """Whether a model has only the names that `transformers` makes up: LABEL_0, LABEL_1 and so on."""
    return all(name.casefold() == f"label_{number}" for number, name in enumerate(model))


def match_classes(data: Sequence[str], model: Sequence[str], label_map: Mapping[str, str] | None = None) -> list[int]:
    """For each of the data's classes, the number of the model's class. Positions decide only for an unnamed model."""
    label_map = {str(ours): str(theirs) for ours, theirs in (label_map or {}).items()}
    wanted = [label_map.get(name, name) for name in data]
    for key in (str, class_key):
        keys = [key(name) for name in model]
        if all(keys.count(key(name)) == 1 for name in wanted) and set(label_map) <= set(data):
            return [keys.index(key(name)) for name in wanted]
    if not label_map and is_unnamed(model):
        if set(data) <= set(map(str, range(len(model)))):
            return list(map(int, data))
        if len(data) == len(model):
            return list(range(len(data)))
    raise TextwardError(
        f"The data's classes ({', '.join(data)}) do not match the model's ({', '.join(model)}). Choose data that "
        f"suits the model, or {how_to_map(data)}."
    )


def how_to_map(data: Sequence[str]) -> str:
    example = ",".join(f"{name}:..." for name in data[:2])
    return f"name the model's class for each of the data's: 'label_map={{{example}}}'"
