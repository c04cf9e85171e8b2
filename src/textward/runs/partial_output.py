"""An output file that grows over a long run, and that a killed run carries on with."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from textward.errors import TextwardError
from textward.runs.folder import locked
from textward.storage import write_json


@dataclass
class PartialOutput:
    file: BinaryIO
    marker: Path
    key: str
    progress: dict[str, int]  # the caller's account of what the file holds

    def add(self, text: str, **progress: int) -> None:
        self.file.write(text.encode(errors="backslashreplace"))
        self.file.flush()
        os.fsync(self.file.fileno())
        self.progress = progress
        write_json(self.marker, {"key": self.key, "bytes": self.file.tell(), "progress": progress})


@contextmanager
def partial_output(path: Path, key: str) -> Iterator[PartialOutput]:
    """`path` appears only once it is whole. Work left under another `key` is discarded."""
    folder = path.with_name(f".{path.name}.partial")
    part = folder / "output"
    marker = folder / "progress.json"
    with locked(folder, wait=False, option="output"):
        state = json.loads(marker.read_bytes()) if marker.exists() and part.exists() else {}
        if state.get("key") != key:
            state = {"bytes": 0, "progress": {}}
            marker.unlink(missing_ok=True)
        part.touch()
        try:
            with part.open("r+b") as file:
                file.truncate(file.seek(state["bytes"]))
                yield PartialOutput(file, marker, key, state["progress"])
        except TextwardError:  # bad input, whose mending will change the key
            shutil.rmtree(folder, ignore_errors=True)
            raise
        part.replace(path)
    shutil.rmtree(folder, ignore_errors=True)
