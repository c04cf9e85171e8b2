"""What a command prints when it ends."""

from collections.abc import Iterable
from pathlib import Path

import rich.table
from rich import box
from rich.console import Console

from textward.reports.tables import Record, data_summary, tables


def print_summary(record: Record, outputs: Iterable[Path]) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    console.print(f"\n{data_summary(record)}")
    for table in tables(record):
        drawn = rich.table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for place, heading in enumerate(table.columns):
            drawn.add_column(heading, justify="right" if place else "left", overflow="fold")
        for row in table.rows:
            drawn.add_row(*row)
        console.print(f"\n{table.title}", style="bold")
        console.print(drawn)
        console.print(table.note, style="dim")
    for warning in record["warnings"]:
        console.print(f"\nWarning: {warning}", style="yellow")
    console.print("\nOutputs", style="bold")
    for path in outputs:
        console.print(f"  {path}", soft_wrap=True)
