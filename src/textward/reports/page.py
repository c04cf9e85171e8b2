"""The HTML reports: single files that need no network and run no script."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from textward.evaluation.examples import ExplainedResult
from textward.reports import comparison, plots, tables, verdict
from textward.storage import write_text


@dataclass(frozen=True)
class Piece:
    """A stretch of an example's text."""

    text: str
    changed: bool
    importance: float
    shade: float  # its importance beside the largest in that text


def _changed_spans(example: ExplainedResult, side: str) -> Iterator[tuple[int, int]]:
    shift = 0
    for edit in example.edits:
        if side == "original":
            yield edit.start, edit.end
        else:
            yield edit.start + shift, edit.start + shift + len(edit.new)
            shift += len(edit.new) - len(edit.old)


def pieces(example: ExplainedResult, side: str) -> Iterator[Piece]:
    """An example's `original` or `text`, cut wherever the marking changes."""
    text = getattr(example, side)
    changed = list(_changed_spans(example, side))
    words = example.importance.get(side, [])
    largest = max([0.01, *(abs(value) for *_, value in words)])
    for start, end in pairwise(sorted({0, len(text), *(cut for span in (*changed, *words) for cut in span[:2])})):
        value = next((value for first, last, value in words if first <= start < last), 0)
        yield Piece(text[start:end], any(a <= start < b for a, b in changed), value, abs(value) / largest)


@cache
def _templates() -> Environment:
    loader = PackageLoader("textward.reports")
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)


def write_page(template: str, path: Path, **values: Any) -> None:
    write_text(path, _templates().get_template(template).render(values))


def write_report(runs: plots.Records, path: Path) -> None:
    """The report of one run, or of several side by side."""
    modules = {"comparison": comparison, "plots": plots, "tables": tables, "verdict": verdict}
    write_page("report.html", path, runs=runs, pieces=pieces, **modules)
