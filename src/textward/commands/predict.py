"""`textward predict`."""

import csv
import json
from dataclasses import astuple, dataclass
from itertools import tee
from pathlib import Path

from textward import api
from textward.commands.config import Request, read_options
from textward.commands.overrides import groups
from textward.data.columns import Columns, cell_text, read_texts
from textward.data.spreadsheets import for_spreadsheet
from textward.data.tables import column_key
from textward.errors import TextwardError
from textward.guard import Guard
from textward.progress import progress_bar
from textward.storage import replacing

_ADDED = ("prediction", "probability", "suspicion", "flagged", "suspect_words")


@dataclass(frozen=True, kw_only=True)
class Options:
    """What `predict` takes.

    Args:
        checkpoint: a model.ckpt, a run's folder, or with detector=none a Hugging Face name.
        input: CSV, TSV, JSON Lines, Parquet or xlsx, or a .txt with a text on each line.
        output: a new .csv or .jsonl file. It has the input's columns, and then the results.
        text_column: where the texts are, if that column has no usual name.
        encoding: of the input, if it is not UTF-8, UTF-16 or Windows-1252.
        sheet: of a workbook.
        device: cpu or cuda. auto: a CUDA GPU if there is one.
    """

    checkpoint: str
    input: Path
    output: Path
    text_column: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    device: str = "auto"


def run(request: Request) -> Path:
    options = read_options(Options, request.config, groups("predict"))
    output, as_csv = options.output, options.output.suffix.lower() == ".csv"
    if output.exists() or not (as_csv or output.suffix.lower() == ".jsonl"):
        raise TextwardError(f"Cannot write {output}. Name a new file that ends in .csv or .jsonl.")
    columns = Columns(options.text_column, labelled=False, prefix="")
    header, rows = read_texts(options.input, columns, options.encoding, options.sheet)
    names = [*map(column_key, header), *_ADDED]
    if repeated := [name for name in names if names.count(name) > 1 and (name in _ADDED or not as_csv)]:
        raise TextwardError(f"The output would have two columns named '{repeated[0]}'. Rename it in {options.input}.")
    if (request.config.get("detector") or {}).keys() - {"name"}:
        raise TextwardError("A detector's settings are fixed when it is fitted. Give them to `textward calibrate`.")
    name = request.choices["detector"] or (request.config.get("detector") or {}).get("name")
    guard = Guard(api.load(options.checkpoint, options.device), None if name in (None, "default") else str(name))
    added = _ADDED if guard.detector else _ADDED[:2]
    rows, texts = tee(rows)
    count = flagged = 0
    # With a byte-order mark, or Excel would misread all but ASCII.
    with (
        replacing(output) as scratch,
        scratch.open("w", encoding="utf-8-sig" if as_csv else "utf-8", errors="backslashreplace", newline="") as file,
        progress_bar("Predicting", None) as bar,
    ):
        writer = csv.writer(file)
        if as_csv:
            writer.writerow(map(for_spreadsheet, [*header, *added]))
        for (cells, text), verdict in zip(rows, guard.stream(text for _, text in texts), strict=True):
            results = astuple(verdict)[: len(added)] if text else (None,) * len(added)
            if as_csv:
                kept = (cell if isinstance(cell, str) else cell_text(cell) for cell in cells)
                writer.writerow(
                    map(for_spreadsheet, [*kept, *(" ".join(r) if isinstance(r, list) else r for r in results)])
                )
            else:
                record = dict(zip([*header, *added], [*(None if c != c else c for c in cells), *results], strict=True))
                file.write(json.dumps(record, ensure_ascii=False, default=str) + "\n")
            count, flagged = count + bool(text), flagged + bool(text and verdict.flagged)
            bar.update()
    flags = f", of which {guard.detector.name} flagged {flagged:,}" if guard.detector else ""
    print(f"Wrote {count:,} texts{flags}, to {output}")
    return output
