"""Tables as Markdown, LaTeX and CSV. Users' text stays text in each."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from textward.reports.tables import Table

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "*": "{*}", "±": r"$\pm$", "\n": " "}
)


def markdown(table: Table) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[\\|*`<>\[\]&$~]|\b_|_\b", r"\\\g<0>", " ".join(text.split()))

    rule = ["---" if place < table.labels else "--:" for place in range(len(table.columns))]
    lines = [map(escaped, table.columns), rule, *(map(escaped, row) for row in table.rows)]
    body = "".join(f"| {' | '.join(cells)} |\n" for cells in lines)
    return f"**{escaped(table.title)}**\n\n{body}\n{escaped(table.note)}\n"


def latex(table: Table) -> str:
    def line(cells: Iterable[str]) -> str:
        return " & ".join(cell.translate(_LATEX) for cell in cells) + r" \\"

    return "\n".join(
        [
            r"% Needs \usepackage{booktabs}",
            r"\begin{table*}",
            r"\centering",
            rf"\caption{{{f'{table.title}. {table.note}'.translate(_LATEX)}}}",
            rf"\begin{{tabular}}{{{('l' * table.labels).ljust(len(table.columns), 'r')}}}",
            *(r"\toprule", line(table.columns), r"\midrule", *map(line, table.rows), r"\bottomrule"),
            r"\end{tabular}",
            "\\end{table*}\n",
        ]
    )


def spreadsheet_safe(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    risky = isinstance(value, str) and re.match(r"\s*[=+\-@]|[\t\r]", value) and not re.fullmatch(r"-[\d.]*", value)
    return f"'{value}" if risky else value


def csv_text(rows: Sequence[Mapping[str, Any]]) -> str:
    text = io.StringIO()
    lines = [list(next(iter(rows), ())), *(row.values() for row in rows)]
    csv.writer(text).writerows([map(spreadsheet_safe, line) for line in lines])
    return text.getvalue()
