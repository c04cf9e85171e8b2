"""Content digests, and writes that a kill cannot leave half done."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

Json = dict[str, Any]  # on its way to or from a file or a server


def digest(value: Any) -> str:
    """A digest of JSON-like data that is the same in every process."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once the block has finished."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.tmp")
    try:
        yield scratch
        if scratch.is_file():
            with scratch.open("ab") as file:
                os.fsync(file.fileno())  # some file systems report a full disk only now
        scratch.replace(path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)  # it may be a folder
        scratch.unlink(missing_ok=True)


def remove_scratch(folder: Path) -> None:
    """Delete what killed writers left in a folder that the caller holds."""
    for pattern in ("", "attacks/"):
        for scratch in filter(Path.is_file, folder.glob(f"{pattern}.*.{'[0-9a-f]' * 8}.tmp")):
            scratch.unlink()


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="backslashreplace", newline="")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n")
