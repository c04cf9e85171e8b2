"""`textward predict`."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, starmap
from pathlib import Path
from typing import Any

from textward import api
from textward.commands.config import Request, read_options
from textward.commands.keys import content_key
from textward.commands.overrides import groups
from textward.commands.partial_output import partial_output
from textward.data.columns import Columns, cell_text, read_texts
from textward.data.spreadsheets import for_spreadsheet
from textward.data.table import column_key
from textward.errors import TextwardError
from textward.guard import TEXTS_AT_ONCE, Guard
from textward.progress import progress_bar

_ADDED = ("prediction", "probability", "suspicion", "flagged", "suspect_words")


@dataclass(frozen=True, kw_only=True)
class Options:
    """What `predict` takes.

    Args:
        checkpoint: a model.ckpt, a run's folder, or with detector=none a Hugging Face name.
        input: CSV, TSV, JSON, JSON Lines, Parquet or xlsx, or a .txt with a text on each line.
        output: a new .csv or .jsonl file. It has the input's columns, and then the results.
        text_column: the name or position of the texts' column, or a list of several, if it has no usual name.
        encoding: of the input, if it is not UTF-8, UTF-16 or Windows-1252.
        sheet: of a workbook.
        device: cpu or cuda. auto: a CUDA GPU if there is one.
    """

    checkpoint: str
    input: Path
    output: Path
    text_column: str | Sequence[str] | None = None
    encoding: str | None = None
    sheet: str | None = None
    device: str = "auto"


def _cells(cells: list[Any], results: list[Any]) -> list[Any]:
    kept = (json.dumps(cell) if isinstance(cell, bool) else cell_text(cell) for cell in cells)
    return [*kept, *(" ".join(result) if isinstance(result, list) else result for result in results)]


def _csv(rows: Iterable[list[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(for_spreadsheet, row) for row in rows)
    return text.getvalue()


def _json(names: list[str], cells: list[Any], results: list[Any]) -> str:
    record = dict(zip(names, [*(None if cell != cell else cell for cell in cells), *results], strict=True))
    return json.dumps(record, ensure_ascii=False, default=str) + "\n"


def run(request: Request) -> Path:
    options = read_options(Options, request.config, groups("predict"))
    output, as_csv = options.output, options.output.suffix.lower() == ".csv"
    if output.exists():
        raise TextwardError(f"{output} already exists, so if this command wrote it, it is whole. Name a new file.")
    if not (as_csv or output.suffix.lower() == ".jsonl"):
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
    settings = [guard.model.fingerprint(), guard.detector, guard.detector and guard.detector.threshold]
    key = content_key([*settings, options.input, options.text_column, options.encoding, options.sheet])
    with partial_output(output, key) as written:
        done, count, flagged = (written.progress.get(name, 0) for name in ("rows", "texts", "flagged"))
        if as_csv and not written.progress:
            written.add("\ufeff" + _csv([[*header, *added]]), rows=0)  # Excel needs the mark to read all but ASCII
        rest = islice(rows, done, None)
        with progress_bar("Predicting", None, done) as bar:
            while batch := list(islice(rest, TEXTS_AT_ONCE)):
                lines = []
                for (cells, text), verdict in zip(batch, guard(text for _, text in batch), strict=True):
                    results = list(vars(verdict).values())[: len(added)] if text else [None] * len(added)
                    lines.append((cells, results))
                    count, flagged = count + bool(text), flagged + bool(text and verdict.flagged)
                body = _csv(starmap(_cells, lines)) if as_csv else "".join(_json([*header, *added], *x) for x in lines)
                done += len(batch)
                written.add(body, rows=done, texts=count, flagged=flagged)
                bar.update(len(batch))
    flags = f", of which {guard.detector.name} flagged {flagged:,}" if guard.detector else ""
    print(f"Wrote {count:,} texts{flags}, to {output}")
    return output
