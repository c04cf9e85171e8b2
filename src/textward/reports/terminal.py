"""What a command prints when it ends."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import rich.table
from rich import box
from rich.console import Console

from textward.evaluation.record import Record
from textward.reports.table import Table
from textward.reports.tables import data_summary, tables


def _drawn(table: Table, names: list[str]) -> rich.table.Table:
    drawn = rich.table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for place, name in enumerate(names):
        drawn.add_column(name, justify="left" if place < table.labels else "right", overflow="fold")
    for row in zip(*(table.columns[name] for name in names), strict=True):
        drawn.add_row(*row)
    return drawn


def _parts(table: Table, width: int) -> Iterator[list[str]]:
    """The columns, in groups that fit the terminal. Each group begins with those that name the rows."""
    widths = {name: 3 + max(map(len, [*name.splitlines(), *cells])) for name, cells in table.columns.items()}
    labels = list(widths)[: table.labels]
    part = list[str]()
    for name in list(widths)[table.labels :]:
        if part and sum(widths[column] for column in (*labels, *part, name)) > width + 3:
            yield labels + part
            part = []
        part.append(name)
    yield labels + part


def print_tables(heading: str, shown: Iterable[Table], warnings: Iterable[str], outputs: Iterable[Path]) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    console.print(f"\n{heading}")
    for table in shown:
        console.print(f"\n{table.title}", style="bold")
        for place, names in enumerate(_parts(table, console.width)):
            if place:
                console.print("", _drawn(table, names))
            else:
                console.print(_drawn(table, names))
        console.print(table.note, style="dim")
    for warning in warnings:
        console.print(f"\nWarning: {warning}", style="yellow")
    console.print("\nOutputs", style="bold")
    for path in outputs:
        console.print(f"  {path}", soft_wrap=True)


def print_summary(record: Record, outputs: Iterable[Path]) -> None:
    print_tables(data_summary(record.data), tables(record), record.warnings, outputs)
