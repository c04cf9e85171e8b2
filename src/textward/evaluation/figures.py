"""The base of typed results, and how they map to the flat keys of `results.json`."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, is_dataclass
from enum import EnumType
from functools import cache
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

from textward.settings import Component, Method
from textward.storage import Json

_hints = cache(get_type_hints)


@dataclass(frozen=True)
class Estimate:
    """A figure from `count` cases, with its 95% interval. In JSON it is `x`, `x_count` and `x_interval`."""

    value: float | None
    count: int
    interval: tuple[float, float] | None

    def withheld(self) -> "Estimate":
        return Estimate(None, self.count, None)


def optional() -> Any:
    """A field that JSON leaves out when it is None."""
    return field(default=None, metadata={"optional": True})


def inline(first_key: str) -> Any:
    """An optional field whose own fields stand beside its parent's. It is present if `first_key` is."""
    return field(default=None, metadata={"optional": True, "inline": first_key})


@dataclass(frozen=True)
class Figures:
    """`as_json` writes a subclass, and `from_json` reads it back."""

    @classmethod
    def _nested(cls, flat: Json) -> Json:
        nested = dict(flat)
        for part in fields(cls):
            name = part.name
            if f"{name}_interval" in flat:
                nested[name] = {
                    "value": flat[name],
                    "count": flat[f"{name}_count"],
                    "interval": flat[f"{name}_interval"],
                }
            elif part.metadata.get("inline") in flat:
                nested[name] = flat
        return nested

    def _flat(self) -> Json:
        flat: Json = {}
        for part in fields(self):
            name = part.name
            value = getattr(self, name)
            if isinstance(value, Estimate):
                flat |= {name: value.value, f"{name}_count": value.count, f"{name}_interval": value.interval}
            elif value is not None and "inline" in part.metadata:
                flat |= value._flat()
            elif value is not None or "optional" not in part.metadata:
                flat[name] = value
        return flat


def from_json(kind: Any, value: Any) -> Any:
    """`value` as the type `kind`. A field that an older format lacks takes its default."""
    container = get_origin(kind)
    if value is None or kind is Any:
        return value
    if container is UnionType:
        return from_json(get_args(kind)[0], value)
    if container is dict:
        return {key: from_json(get_args(kind)[1], item) for key, item in value.items()}
    if container in (list, tuple):
        return container(from_json(get_args(kind)[0], item) for item in value)
    if isinstance(kind, type) and is_dataclass(kind):
        stored = kind._nested(value) if issubclass(kind, Figures) else value
        present = [part.name for part in fields(kind) if part.name in stored]
        return kind(**{name: from_json(_hints(kind)[name], stored[name]) for name in present})
    return kind(value) if isinstance(kind, EnumType) else value


def as_json(value: Any) -> Any:
    """Results or settings as JSON and YAML can hold them."""
    if isinstance(value, Figures):
        return as_json(value._flat())
    if isinstance(value, Component | Method):
        return as_json(value.describe())
    if is_dataclass(value) and not isinstance(value, type):
        return as_json(asdict(value))
    if isinstance(value, Mapping):
        return {str(key): as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    return value if isinstance(value, str | int | float | None) else str(value)
