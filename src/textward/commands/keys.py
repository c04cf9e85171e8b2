"""The keys under which results are filed. All that changes a result is in its key."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from textward import __version__
from textward.commands.config import plain
from textward.commands.source_code import own_code, users_code
from textward.errors import TextwardError
from textward.settings import Component, Method
from textward.storage import digest, file_digest

# These change where or how fast a result is made, or which copy of the same data is read, but never the result.
_INCIDENTAL_OPTIONS = ("output_dir", "cache_dir", "http")
_INCIDENTAL_SETTINGS = {
    "textward.datamodules.text.TextDataModule": ("source", "num_workers"),
    "textward.data.sources.DataSource": ("source",),
}


def content_key(value: Any) -> str:
    """A hash of settings in which input files, and code, stand for their contents."""
    return digest([__version__, own_code(), _contents(value, "")])


def job_key(options: Mapping[str, Any]) -> str:
    """The `content_key` of a command's options."""
    return content_key({name: value for name, value in options.items() if name not in _INCIDENTAL_OPTIONS})


def _folder_contents(folder: Path, pattern: str) -> dict[str, str]:
    return {file.relative_to(folder).as_posix(): file_digest(file) for file in folder.glob(pattern) if file.is_file()}


def _named_contents(text: str, name: str) -> Any:
    """A setting that is only a string may still name a file, or a model's folder."""
    path, is_file = os.path.expanduser(text), os.path.isfile  # noqa: PTH111 (a Path raises errors on any other string)
    if is_file(path) and not text.isidentifier():  # a bare word is a choice, such as `rat`, whatever files there are
        return file_digest(Path(path))
    if text and is_file(f"{path}/config.json"):
        return _folder_contents(Path(path), "*")
    if name == "acceptability" and is_file(f"{path}/model.ckpt"):
        return file_digest(Path(path, "model.ckpt"))
    return text


def _contents(value: Any, name: str) -> Any:
    if isinstance(value, Component | Method):
        value = value.identity() if isinstance(value, Method) else value.describe()
    if isinstance(value, Mapping):
        incidental = _INCIDENTAL_SETTINGS.get(str(value.get("_target_")), ())
        return {str(key): _contents(item, key) for key, item in value.items() if key not in incidental}
    if isinstance(value, list | tuple):
        return [_contents(item, name) for item in value]
    if isinstance(value, Path):
        if not value.exists():
            raise TextwardError(f"There is no file at {name}={value}. Check the path.")
        return _folder_contents(value, "**/*") if value.is_dir() else file_digest(value)
    if not isinstance(value, str):
        return plain(value)
    names_code = name == "_target_" or (name == "recipe" and "." in value)
    if names_code and not value.startswith(("textward.", "lightning.", "textattack.")):
        return [value, users_code(value)]
    found = _named_contents(value, name)
    return value if found == value else [value, found]
