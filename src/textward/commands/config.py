"""Checks a composed config, and turns it into plain data to store or to hash."""

import inspect
import pkgutil
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from textward import __version__
from textward.errors import TextwardError, unknown
from textward.settings import Component, Method, Natural, import_class
from textward.storage import digest, file_digest

T = TypeVar("T")

# These change where or how fast a result is made, or which copy of the same data is read, but never the result.
_INCIDENTAL = {"output_dir", "cache_dir", "num_workers", "source", "enable_progress_bar", "http"}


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


def content_key(value: Any) -> str:
    """A hash of settings in which input files, and users' own classes, stand for their contents."""
    return digest([__version__, _contents(value, "")])


def _contents(value: Any, name: str) -> Any:
    if isinstance(value, Component | Method):
        value = value.identity() if isinstance(value, Method) else value.describe()
    if name == "lexicon" and isinstance(value, str):  # inside another method's settings, where it is not yet a Path
        value = Path(value).expanduser()
    if isinstance(value, Mapping):
        return {str(key): _contents(item, key) for key, item in value.items() if key not in _INCIDENTAL}
    if isinstance(value, list | tuple):
        return [_contents(item, name) for item in value]
    if isinstance(value, Path):
        if not value.is_file():
            raise TextwardError(f"There is no file at {name}={value}. Check the path.")
        return file_digest(value)
    if name == "name" and (Path(str(value)) / "config.json").is_file():  # a Hugging Face model's folder
        return {file.name: file_digest(file) for file in Path(value).iterdir() if file.is_file()}
    if name == "_target_" and not value.startswith(("textward.", "lightning.")):
        return [value, file_digest(Path(inspect.getfile(pkgutil.resolve_name(value))))]
    return plain(value)
