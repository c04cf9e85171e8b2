"""`textward export`."""

from dataclasses import dataclass
from pathlib import Path

from textward import api
from textward.errors import TextwardError
from textward.runs.spec import Spec


@dataclass(frozen=True, kw_only=True)
class ExportSpec(Spec):
    """What `export` takes.

    Args:
        checkpoint: a transformer's model.ckpt, or the run folder that holds one.
        output_dir: for a checkpoint, a new or empty folder.
        log: an attack log, ours or TextAttack's.
        output: for a log, a new file. A .csv has TextAttack's format, and a .jsonl ours.
    """

    checkpoint: str | None = None
    output_dir: Path | None = None
    log: Path | None = None
    output: Path | None = None


SPEC = ExportSpec


def run(spec: ExportSpec) -> Path:
    match spec:
        case ExportSpec(checkpoint=str(checkpoint), output_dir=Path() as folder, log=None, output=None):
            api.export(api.load(checkpoint, "cpu"), folder)
            print(f"transformers can load {folder}")
            return folder
        case ExportSpec(checkpoint=None, output_dir=None, log=Path() as log, output=Path() as output):
            api.write_attacks(api.read_attacks(log), output)
            print(f"Wrote {output}")
            return output
    raise TextwardError("Give either checkpoint=CKPT output_dir=FOLDER, or log=FILE output=FILE.")
