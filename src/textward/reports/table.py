"""Tables of text, for the terminal and the report alike."""

from dataclasses import dataclass

from textward.evaluation.figures import Estimate


@dataclass(frozen=True)
class Table:
    title: str
    columns: dict[str, list[str]]
    note: str = ""
    labels: int = 1  # how many columns name the rows

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*self.columns.values(), strict=True))


def number(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)


def estimate(figure: Estimate | None, scale: int = 100, form: str = ".1f") -> str:
    if figure is None or figure.value is None or figure.interval is None:
        return "-"
    value, low, high = (format(scale * x, form) for x in (figure.value, *figure.interval))
    return f"{value} ({low}-{high})"


def p_value(value: float | None) -> str:
    if value is None:
        return "not tested"
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"
