"""The job that writes perturbed copies of a file's rows."""

from collections import Counter
from dataclasses import dataclass
from itertools import batched, islice
from pathlib import Path

from textward.attacks import Attack
from textward.data.columns import Columns, read_texts
from textward.models.devices import resolve_device
from textward.progress import progress_bar
from textward.runs.keys import incidental
from textward.runs.partial_output import partial_output
from textward.runs.spec import Spec, group
from textward.runs.table_output import Line, TableOutput
from textward.settings import Component, Count, Natural
from textward.threats.listing import random_copies

_ROWS_AT_ONCE = 256


@dataclass(frozen=True, kw_only=True)
class AugmentSpec(Spec):
    """What `augment` takes. The attack gives only its threat: no model is asked.

    Args:
        input: CSV, TSV, JSON, JSON Lines, Parquet or xlsx, or a .txt with a text on each line.
        output: a new .csv or .jsonl file, with the input's columns. It holds the copies, and not the originals.
        copies: the most for each row. One that equals the original or another copy is left out.
        text_column: the name or position of the texts' column, if it has no usual name.
        encoding: of the input, if it is not UTF-8, UTF-16 or Windows-1252.
        sheet: of a workbook.
        device: for helper models: cpu or cuda. auto: a CUDA GPU if there is one.
    """

    attack: Component[Attack] = group(lambda request: Attack.choose_one(request.config["attack"], "attack."))
    input: Path
    output: Path
    copies: Count = 1
    seed: Natural = 0
    text_column: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    device: str = incidental("auto")


def augment(spec: AugmentSpec) -> str:
    """Write the output, or what is left of it, and say what it holds."""
    output = TableOutput(spec.output)
    attack = spec.attack.make()
    threat = attack.word_threat()
    columns = Columns(spec.text_column, labelled=False, prefix="")
    header, [text_place], rows = read_texts(spec.input, columns, spec.encoding, spec.sheet)
    output.require_distinct(header, (), spec.input)
    device = resolve_device(spec.device)

    with partial_output(spec.output, spec.key(attack=attack, output=None)) as written:
        totals = Counter(written.progress)
        if not totals:
            written.add(output.heading(header), rows=0)
        with progress_bar("Augmenting", None, totals["rows"]) as bar:
            for batch in batched(islice(rows, totals["rows"], None), _ROWS_AT_ONCE):
                lines: list[Line] = []
                for cells, text in batch:
                    copies = dict.fromkeys(random_copies(threat, text, spec.copies, spec.seed, device))
                    copies.pop(text, None)
                    lines += [([*cells[:text_place], copy, *cells[text_place + 1 :]], ()) for copy in copies]
                    totals.update(rows=1, copies=len(copies), unchanged=not copies)
                    bar.update(1)
                written.add(output.lines(header, lines), **totals)
    unchanged = f" {totals['unchanged']:,} had no word to change." if totals["unchanged"] else ""
    return f"Wrote {totals['copies']:,} copies of {totals['rows']:,} rows to {spec.output}.{unchanged}"
