"""Matches a data set's classes to a model's, by name."""

import re
from collections.abc import Mapping, Sequence

from textward.errors import TextwardError

_SHORT_FORMS = {"neg": "negative", "pos": "positive"}


def class_key(name: str) -> str:
    """A class name without its letter case, spaces and hyphens."""
    key = re.sub(r"[\s_/]+|(?<=\w)-", "", name.casefold())
    return _SHORT_FORMS.get(key, key)


def _are_numbered(names: Sequence[str]) -> bool:
    return all(name.casefold().removeprefix("label_") == str(number) for number, name in enumerate(names))


def match_classes(data: Sequence[str], model: Sequence[str], label_map: Mapping[str, str] | None = None) -> list[int]:
    """For each of the data's classes, the number of the model's class.

    Positions decide only where one side has numbers for names, such as LABEL_0 and LABEL_1.
    """
    label_map = {str(ours): str(theirs) for ours, theirs in (label_map or {}).items()}
    wanted = [label_map.get(name, name) for name in data]
    for key in (str, class_key):
        keys = [key(name) for name in model]
        if all(keys.count(key(name)) == 1 for name in wanted) and set(label_map) <= set(data):
            return [keys.index(key(name)) for name in wanted]
    if not label_map and len(data) == len(model) and (_are_numbered(model) or _are_numbered(data)):
        return list(range(len(data)))
    example = ",".join(f"{name}:..." for name in data[:2])
    raise TextwardError(
        f"The data's classes ({', '.join(data)}) do not match the model's ({', '.join(model)}). Choose data that "
        f"suits the model, or name the model's class for each of the data's: 'label_map={{{example}}}'."
    )
