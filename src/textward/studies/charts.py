"""A study's figures."""

import math
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any, Literal

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from textward.storage import replacing
from textward.studies.observations import (
    EPOCHS,
    Exhibit,
    Findings,
    Observation,
    Spread,
    as_number,
    distinguishing,
    grouped,
)

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
_STYLE: Any = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "pdf.fonttype": 42,
    "text.parse_math": False,
}


class Chart(Exhibit):
    """Plots for each setting of the options in `by`."""

    def _within_a_plot(self) -> list[str]:
        raise NotImplementedError

    def _columns(self) -> list[list[str]]:
        raise NotImplementedError

    def _plot(self, axes: Any, observations: list[Observation], measures: list[str], findings: Findings) -> None:
        raise NotImplementedError

    def measured(self) -> list[str]:
        return [name for column in self._columns() for name in column]

    def save(self, findings: Findings, paths: Sequence[Path]) -> None:
        panels = grouped(findings.ours, distinguishing(findings.ours, self.by, self._within_a_plot()))
        columns = self._columns()
        with matplotlib.rc_context(_STYLE):
            # Panels of one plot each stand side by side too, or many would make a long ribbon.
            across = min(len(panels), 4) if len(columns) == 1 else len(columns)
            down = math.ceil(len(panels) * len(columns) / across)
            figure = Figure(figsize=(3.9 * across, 2.9 * down), layout="constrained")
            for place, ((key, observations), measures) in enumerate(product(panels.items(), columns), 1):
                axes = figure.add_subplot(down, across, place)
                axes.set_title(", ".join(key), fontsize=10)
                self._plot(axes, observations, measures, findings)
            for path in paths:
                with replacing(path) as scratch:
                    figure.savefig(scratch, format=path.suffix[1:], dpi=130)


class Lines(Chart):
    """Means against the option `x`, in bands of one standard deviation, with the paper's figures as stars.

    Args:
        plots: for each plot, its axis label and the measures on it.
        series: an option whose values get a line each.
    """

    kind: Literal["lines"]
    x: str = EPOCHS
    log_x: bool = False
    log_y: bool = False
    series: str | None = None
    plots: dict[str, list[str]]

    def _within_a_plot(self) -> list[str]:
        return [self.x, *filter(None, [self.series])]

    def _columns(self) -> list[list[str]]:
        return list(self.plots.values())

    def _plot(self, axes: Any, observations: list[Observation], measures: list[str], findings: Findings) -> None:
        series = grouped(observations, self._within_a_plot()[1:])
        for place, (key, measure) in enumerate((key, measure) for key in series for measure in measures):
            points = {as_number(x): group for (x,), group in grouped(series[key], [self.x]).items()}
            xs = sorted(x for x in points if x is not None)
            spreads = [Spread.of(points[x], measure) for x in xs]
            mean, deviation = np.array([(s.mean, s.deviation or 0) for s in spreads], float).reshape(-1, 2).T
            colour = _COLOURS[place % len(_COLOURS)]
            label = ", ".join(key) if len(measures) == 1 and key else ", ".join([*key, findings.label(measure)])
            axes.plot(xs, mean, "o-", color=colour, markersize=3, label=label)
            axes.fill_between(xs, mean - deviation, mean + deviation, color=colour, alpha=0.15, linewidth=0)
            paper = np.array([findings.published(points[x][0], measure) for x in xs], float)
            if np.isfinite(paper).any():
                axes.plot(xs, paper, "*", color=colour, markersize=9, label=f"{label}, paper")
        if self.log_x:
            ticks = sorted({x for observation in observations if (x := observation.number(self.x))})
            axes.set_xscale("log")
            axes.set_xticks(ticks, [f"{tick / 1000:g}k" if tick >= 1000 else f"{tick:g}" for tick in ticks])
            axes.minorticks_off()
        if self.log_y and any(seen.values[measure] for seen in observations for measure in measures):
            axes.set_yscale("log", nonpositive="mask")
        axes.set_xlabel(findings.label(self.x))
        axes.set_ylabel(next(label for label, shown in self.plots.items() if shown is measures))
        axes.grid(alpha=0.25)
        axes.legend(fontsize=7.5, frameon=False)


class HeatMaps(Chart):
    """A map of each measure over two options, with the paper's figures in brackets."""

    kind: Literal["heat_maps"]
    x: str
    y: str
    measures: list[str]

    def _within_a_plot(self) -> list[str]:
        return [self.x, self.y]

    def _columns(self) -> list[list[str]]:
        return [[measure] for measure in self.measures]

    def _plot(self, axes: Any, observations: list[Observation], measures: list[str], findings: Findings) -> None:
        [name] = measures
        cells = grouped(observations, [self.x, self.y])
        xs, ys = (sorted(set(keys), key=lambda key: (as_number(key) or 0, key)) for keys in zip(*cells, strict=True))
        means = np.full((len(ys), len(xs)), np.nan)
        for (x, y), group in cells.items():
            spread = Spread.of(group, name)
            paper = findings.published(group[0], name)
            form = findings.measures[name].form
            means[ys.index(y), xs.index(x)] = spread.mean
            text = spread.text(form, "\n± ") + ("" if paper is None else f"\n({paper:{form}})")
            axes.text(xs.index(x), ys.index(y), text, ha="center", va="center", fontsize=8)
        axes.imshow(means, origin="lower", aspect="auto", cmap="YlGn", alpha=0.6)
        axes.set(xlabel=findings.label(self.x), ylabel=findings.label(self.y))
        axes.set_xticks(range(len(xs)), xs)
        axes.set_yticks(range(len(ys)), ys)
        axes.set_title(f"{axes.get_title()}: {findings.measures[name].heading}".lstrip(": "), fontsize=10)
