"""Tables as Markdown and LaTeX. Users' text stays text in each."""

import re
from collections.abc import Iterable

from textward.reports.table import Table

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
