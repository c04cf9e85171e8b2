"""`textward export`."""

from dataclasses import dataclass
from pathlib import Path

from textward import api
from textward.commands.config import Request, read_options


@dataclass(frozen=True, kw_only=True)
class Options:
    """What `export` takes.

    Args:
        checkpoint: a transformer's model.ckpt, or the run folder that holds one.
        output_dir: a new or empty folder.
    """

    checkpoint: str
    output_dir: Path


def run(request: Request) -> Path:
    options = read_options(Options, request.config, ())
    api.export(api.load(options.checkpoint, "cpu"), options.output_dir)
    print(f"transformers can load {options.output_dir}")
    return options.output_dir
