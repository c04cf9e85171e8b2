"""Checks a composed config, and turns it into plain data to store or to hash."""

import inspect
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from textward.errors import TextwardError, unknown
from textward.settings import Component, Method, Natural, import_class

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """What every verb takes.

    Args:
        seed: seeds all that is random.
        output_dir: where results go. None: runs/<name>-<hash>.
        cache_dir: where plain models, pools and attacks on victims are kept for other runs.
    """

    seed: Natural = 0
    output_dir: Path | None = None
    cache_dir: Path = Path("runs/cache")


@dataclass(frozen=True)
class Request:
    """One job as Hydra composed it."""

    config: dict[str, Any]
    choices: Mapping[str, str]  # the file chosen in each group
    sweep: bool  # whether it is one of several


def read_options(cls: type[T], config: Mapping[str, Any], groups: Collection[str]) -> T:
    """The options of `config` that are not in a group."""
    names = [*inspect.signature(cls).parameters, *groups]
    for name in config:
        if name not in names:
            raise unknown("option", name, names)
    return Component.of(cls, {name: value for name, value in config.items() if name not in groups}, "").make()


def component(config: Mapping[str, Any], group: str, base: type[T], supplied: Collection[str] = ()) -> Component[T]:
    """The class that a group's `_target_` names, with the group's settings."""
    settings = dict(config[group])
    if "_target_" not in settings:
        raise TextwardError(f"The chosen {group} has no setting '{next(iter(settings))}'. Choose another {group}=.")
    return Component.of(import_class(settings.pop("_target_"), base), settings, f"{group}.", supplied)


def plain(value: Any) -> Any:
    """`value` as JSON and YAML can hold it."""
    if isinstance(value, Component | Method):
        return plain(value.describe())
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value if isinstance(value, str | int | float | None) else str(value)
