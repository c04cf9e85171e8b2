"""The keys under which results are filed. All that changes a result is in its key."""

import os
from collections.abc import Mapping
from dataclasses import field, fields, is_dataclass
from pathlib import Path
from typing import Any

from textward import __version__
from textward.data import Split
from textward.data.corpus import Corpus
from textward.errors import TextwardError
from textward.evaluation.figures import as_json
from textward.models import Classifier
from textward.runs.source_code import own_code, users_code
from textward.settings import Component, Method
from textward.storage import digest, file_digest

# These change how fast data is read, or which copy of it, but never the result.
_INCIDENTAL_SETTINGS = {
    "textward.datamodules.text.TextDataModule": ("source", "num_workers"),
    "textward.data.sources.DataSource": ("source",),
}


def incidental(default: Any) -> Any:
    """A field that changes where or how fast a result is made, but never the result. Any other is in the key."""
    return field(default=default, metadata={"incidental": True})


def keyed_fields(instance: Any) -> dict[str, object]:
    return {part.name: getattr(instance, part.name) for part in fields(instance) if "incidental" not in part.metadata}


def content_key(value: object) -> str:
    """A hash of settings in which models, data, input files and code stand for their contents."""
    return digest([__version__, own_code(), _contents(value, "")])


def _folder_contents(folder: Path, pattern: str) -> dict[str, str]:
    return {file.relative_to(folder).as_posix(): file_digest(file) for file in folder.glob(pattern) if file.is_file()}


def _named_contents(text: str, name: str) -> Any:
    """A setting that is only a string may still name a file, or a model's folder."""
    path = os.path.expanduser(text)  # noqa: PTH111 (a Path raises errors on any other string)
    is_file = os.path.isfile
    if is_file(path) and not text.isidentifier():  # a bare word is a choice, such as `rat`, whatever files there are
        return file_digest(Path(path))
    if text and is_file(f"{path}/config.json"):
        return _folder_contents(Path(path), "*")
    if name == "acceptability" and is_file(f"{path}/model.ckpt"):
        return file_digest(Path(path, "model.ckpt"))
    return text


def _contents(value: Any, name: str) -> Any:
    if isinstance(value, Classifier | Split):
        return value.fingerprint()
    if isinstance(value, Corpus):
        return value.fingerprint
    if isinstance(value, Method):
        value = value.identity()
    elif isinstance(value, Component):
        value = value.describe()
    elif is_dataclass(value):
        value = keyed_fields(value)
    if isinstance(value, Mapping):
        left_out = _INCIDENTAL_SETTINGS.get(str(value.get("_target_")), ())
        return {str(key): _contents(item, key) for key, item in value.items() if key not in left_out}
    if isinstance(value, list | tuple):
        return [_contents(item, name) for item in value]
    if isinstance(value, Path):
        if not value.exists():
            raise TextwardError(f"There is no file at {name}={value}. Check the path.")
        return _folder_contents(value, "**/*") if value.is_dir() else file_digest(value)
    if not isinstance(value, str):
        return as_json(value)
    names_code = name == "_target_" or (name == "recipe" and "." in value)
    if names_code and not value.startswith(("textward.", "lightning.", "textattack.")):
        return [value, users_code(value)]
    found = _named_contents(value, name)
    return value if found == value else [value, found]
