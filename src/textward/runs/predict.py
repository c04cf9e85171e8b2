"""The job that labels a file's texts, and flags the attacked ones."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from textward import api
from textward.data.columns import Columns, read_texts
from textward.detectors import stored
from textward.errors import TextwardError
from textward.guard.guard import TEXTS_AT_ONCE, Guard, Verdict
from textward.models import Classifier
from textward.progress import progress_bar
from textward.runs.keys import incidental
from textward.runs.partial_output import partial_output
from textward.runs.spec import FilterSpec, Request, group
from textward.runs.table_output import TableOutput

_ADDED = ("prediction", "probability", "suspicion", "flagged", "suspect_words", "reasons")


def _detector_name(request: Request) -> str | None:
    """None for the first that the checkpoint holds."""
    settings = request.config.get("detector") or {}
    if settings.keys() - {"name"}:
        raise TextwardError("A detector's settings are fixed when it is fitted. Give them to `textward calibrate`.")
    name = request.choices["detector"] or settings.get("name")
    return None if name in (None, "default") else str(name)


@dataclass(frozen=True, kw_only=True)
class PredictSpec(FilterSpec):
    """What `predict` takes.

    Args:
        checkpoint: a model.ckpt, a run's folder, or a Hugging Face name.
        input: CSV, TSV, JSON, JSON Lines, Parquet or xlsx, or a .txt with a text on each line.
        output: a new .csv or .jsonl file. It has the input's columns, and then the results.
        text_column: the name or position of the texts' column, or a list of several, if it has no usual name.
        encoding: of the input, if it is not UTF-8, UTF-16 or Windows-1252.
        sheet: of a workbook.
        guard: false gives the model's own answers, with no repair, no flag and no detector.
        device: cpu or cuda. auto: a CUDA GPU if there is one.
    """

    detector: str | None = group(_detector_name)
    checkpoint: str
    input: Path
    output: Path
    text_column: str | Sequence[str] | None = None
    encoding: str | None = None
    sheet: str | None = None
    guard: bool = True
    device: str = incidental("auto")


def _results(verdict: Verdict, text: str, added: Sequence[str], as_csv: bool) -> list[Any]:
    """A row with no text gets only its reason."""
    results = dict(zip(_ADDED, vars(verdict).values(), strict=True))
    if as_csv:
        results["suspect_words"] = " ".join(verdict.suspect_words or ())
        results["reasons"] = "; ".join(verdict.reasons)
    return [results[name] if text or name == "reasons" else None for name in added]


def _unguarded(model: Classifier, texts: Sequence[str]) -> list[Verdict]:
    log_proba = model.predict_log_proba(texts)
    rows = zip(np.exp(log_proba).tolist(), model.decision.classes(log_proba).tolist(), strict=True)
    return [Verdict(model.labels[number], row[number], None, False, None, []) for row, number in rows]


def _added_columns(spec: PredictSpec, guard: Guard) -> Sequence[str]:
    if not spec.guard:
        return _ADDED[:2]
    return _ADDED if guard.detector else [name for name in _ADDED if name not in ("suspicion", "suspect_words")]


def predict(spec: PredictSpec) -> str:
    """Write the output, or what is left of it, and say what it holds."""
    output = TableOutput(spec.output)
    columns = Columns(spec.text_column, labelled=False, prefix="")
    header, _, rows = read_texts(spec.input, columns, spec.encoding, spec.sheet)
    output.require_distinct(header, _ADDED, spec.input)
    guard = Guard(api.load(spec.checkpoint, spec.device, spec.positive, spec.threshold), spec.detector)
    added = _added_columns(spec, guard)
    key = spec.key(checkpoint=guard.model, fitted=stored.fingerprint(guard.model), output=None)
    with partial_output(spec.output, key) as written:
        totals = Counter(written.progress)
        if not totals:
            written.add(output.heading([*header, *added]), rows=0)
        rest = islice(rows, totals["rows"], None)
        with progress_bar("Predicting", None, totals["rows"]) as bar:
            while batch := list(islice(rest, TEXTS_AT_ONCE)):
                lines = []
                texts = [text for _, text in batch]
                verdicts = guard(texts) if spec.guard else _unguarded(guard.model, texts)
                for (cells, text), verdict in zip(batch, verdicts, strict=True):
                    lines.append((cells, _results(verdict, text, added, output.is_csv)))
                    totals["texts"] += bool(text)
                    totals["flagged"] += bool(text and verdict.flagged)
                totals["rows"] += len(batch)
                written.add(output.lines([*header, *added], lines), **totals)
                bar.update(len(batch))
    flags = f", of which {totals['flagged']:,} are flagged" if spec.guard else ""
    return f"Wrote {totals['texts']:,} texts{flags}, to {spec.output}"
