"""The HTML report: one file that needs no network and runs no script."""

from collections.abc import Iterator
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from textward.reports.plots import plots
from textward.reports.tables import Record, data_summary, tables
from textward.storage import write_text


def _stretches(example: Record) -> Iterator[tuple[str, Record | None]]:
    """The original text as untouched stretches, each with the edit that follows it."""
    kept_from = 0
    for edit in example["edits"]:
        yield example["original"][kept_from : edit["start"]], edit
        kept_from = edit["end"]
    yield example["original"][kept_from:], None


def write_report(record: Record, path: Path) -> None:
    templates = Environment(loader=PackageLoader("textward.reports", "."), autoescape=True, undefined=StrictUndefined)
    page = templates.get_template("report.html")
    write_text(
        path,
        page.render(
            record=record, data=data_summary(record), tables=tables(record), plots=plots(record), stretches=_stretches
        ),
    )
