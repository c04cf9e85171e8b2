"""What a study's jobs measured, gathered over seeds."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict

from textward.evaluation.record import Progress
from textward.storage import Json

EPOCHS = "epochs"  # the option that tells apart the measurements of one training
ABSENT = "-"


class Strict(BaseModel):
    """A part of a study's file."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


def _entries(item: object) -> Iterable[tuple[str, object]]:
    if isinstance(item, list):
        return ((str(place), value) for place, value in enumerate(item))
    return item.items() if isinstance(item, Mapping) else ()


class Measure(Strict):
    """A figure at `path` in a job's results.json, or a training metric, taken at the checkpoint that was kept.

    With a `*` in the path, it is the mean of all that match. A `{name}` matches anything too, but keeps the matches
    apart, as values of an option of that name. A list's items are named 0, 1 and so on. `complement`
    gives one minus the figure.
    """

    path: str
    label: str
    percent: bool = False
    complement: bool = False
    optional: bool = False  # whether to keep quiet when no job gives it
    digits: int | None = None

    @property
    def heading(self) -> str:
        return f"{self.label}, %" if self.percent else self.label

    @property
    def form(self) -> str:
        return f".{(1 if self.percent else 3) if self.digits is None else self.digits}f"

    @property
    def names(self) -> list[str]:
        return re.findall(r"{(\w+)}", self.path)

    def read(self, record: Json) -> dict[tuple[str, ...], float]:
        """The figures, by the values of the path's names."""
        found: list[tuple[tuple[str, ...], Any]] = [((), record)]
        for part in self.path.split("."):
            pattern = re.sub(r"\\{\w+\\}", "(.+)", re.escape(part)).replace(r"\*", ".*")
            found = [
                (bound + match.groups(), value)
                for bound, item in found
                for key, value in _entries(item)
                if (match := re.fullmatch(pattern, key))
            ]
        values = defaultdict(list)
        for bound, value in found:
            if isinstance(value, int | float):
                values[bound].append(1 - value if self.complement else value)
        return {bound: float(np.mean(each)) * (100 if self.percent else 1) for bound, each in values.items()}


def as_number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


@dataclass(frozen=True)
class Observation:
    options: Mapping[str, str]
    values: Mapping[str, float | None]  # by measure

    def key(self, names: Iterable[str]) -> tuple[str, ...]:
        """The values of these options, with numbers in one spelling."""
        texts = [self.options.get(name, ABSENT) for name in names]
        return tuple(text if (value := as_number(text)) is None else f"{value:.10g}" for text in texts)

    def number(self, name: str) -> float | None:
        """A measure, or an option that is a number."""
        return self.values[name] if name in self.values else as_number(self.options.get(name, ABSENT))


def observe(
    options: Mapping[str, str], record: Json, measures: Mapping[str, Measure], over_training: bool
) -> list[Observation]:
    """A job's final figures, or those of each validation."""
    progress = Progress(**record["training"]) if "training" in record else Progress(0, [])
    rows = [(options, record | progress.kept)]
    if over_training:
        history = [(epochs, row) for epochs, row in progress.by_epoch() if "val/accuracy" in row]
        rows = [({**options, EPOCHS: str(epochs)}, row) for epochs, row in history]
    return [observation for given, row in rows for observation in _expanded(given, row, measures)]


def _expanded(options: Mapping[str, str], record: Json, measures: Mapping[str, Measure]) -> list[Observation]:
    """One for each fullest match of the measures' names. A measure with fewer names repeats across them."""
    figures = {name: measure.read(record) for name, measure in measures.items()}
    matches = [dict(zip(measures[n].names, bound, strict=True)) for n, found in figures.items() for bound in found]
    fullest = {tuple(sorted(m.items())): m for m in matches if not any(m.items() < other.items() for other in matches)}
    return [
        Observation(
            {**options, **match},
            {n: found.get(tuple(match.get(key, ABSENT) for key in measures[n].names)) for n, found in figures.items()},
        )
        for match in fullest.values() or [{}]
    ]


def grouped(observations: Iterable[Observation], names: Sequence[str]) -> dict[tuple[str, ...], list[Observation]]:
    groups = defaultdict(list)
    for observation in observations:
        groups[observation.key(names)].append(observation)
    return dict(groups)


def lowest(observations: Sequence[Observation], over: Collection[str]) -> list[Observation]:
    """Each measure's minimum over the values of these options."""
    rest = list(dict.fromkeys(name for seen in observations for name in seen.options if name not in over))
    return [
        Observation(
            {name: value for name, value in group[0].options.items() if name not in over},
            {
                measure: min((value for seen in group if (value := seen.values[measure]) is not None), default=None)
                for measure in group[0].values
            },
        )
        for group in grouped(observations, rest).values()
    ]


def distinguishing(
    observations: Sequence[Observation], named: Sequence[str], besides: Collection[str] = ()
) -> list[str]:
    """The options in `named`, and any other that varies among them, so that only seeds are ever averaged."""
    names = [name for name in named if name not in besides]
    for name in dict.fromkeys(name for observation in observations for name in observation.options):
        groups = grouped(observations, [*names, *besides]).values()
        if name != "seed" and any(len(grouped(group, [name])) > 1 for group in groups):
            names.append(name)
    return names


@dataclass(frozen=True)
class Spread:
    mean: float | None
    deviation: float | None  # the sample standard deviation
    count: int

    @classmethod
    def of(cls, observations: Iterable[Observation], measure: str) -> "Spread":
        values = [value for observation in observations if (value := observation.values.get(measure)) is not None]
        deviation = float(np.std(values, ddof=1)) if len(values) > 1 else None
        return cls(float(np.mean(values)) if values else None, deviation, len(values))

    def text(self, form: str, joiner: str = " ± ") -> str:
        return joiner.join(format(value, form) for value in (self.mean, self.deviation) if value is not None) or ABSENT


@dataclass(frozen=True)
class Findings:
    """All that one table or figure is drawn from."""

    ours: list[Observation]
    paper: list[Observation]
    measures: Mapping[str, Measure]
    labels: Mapping[str, str]  # of options

    def label(self, name: str) -> str:
        return self.measures[name].label if name in self.measures else self.labels.get(name, name)

    def published(self, observation: Observation, measure: str) -> float | None:
        """The paper's figure for this setting, if it gives one."""
        for entry in self.paper:
            if measure in entry.values and entry.key(entry.options) == observation.key(entry.options):
                return entry.values[measure]
        return None


class Exhibit(Strict):
    """A table or a figure.

    Args:
        grids: those to draw from. Empty: all.
        by: the options that name rows or panels. Any other that varies is added.
        over_training: draw from each validation, not from the final figures.
        only: keep just these values of some options.
        lowest_over: options over whose values to take the lowest of each figure.
    """

    title: str
    note: str = ""
    grids: list[str] = []
    by: list[str] = []
    over_training: bool = False
    only: dict[str, list[str]] = {}
    lowest_over: list[str] = []

    def measured(self) -> list[str]:
        """The measures that it shows."""
        raise NotImplementedError

    def gather(
        self, jobs: Iterable[tuple[Mapping[str, str], Json]], measures: Mapping[str, Measure]
    ) -> list[Observation]:
        """From each job's options and record."""
        own = {name: measures[name] for name in self.measured()}
        found = [seen for options, record in jobs for seen in observe(options, record, own, self.over_training)]
        found = [
            seen for seen in found if all(seen.options.get(name, ABSENT) in kept for name, kept in self.only.items())
        ]
        return lowest(found, self.lowest_over) if self.lowest_over else found
