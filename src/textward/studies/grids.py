"""A study's file: grids of ordinary jobs, and the tables and figures to draw from them."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal, Self

import yaml
from pydantic import Field, ValidationError, model_validator

from textward.errors import TextwardError, unknown
from textward.runs.spec import CONFIGS, choices
from textward.settings import read_options
from textward.studies.charts import HeatMaps, Lines
from textward.studies.observations import Measure, Observation, Strict
from textward.studies.summaries import Correlations, Means

Size = Literal["toy", "small", "medium", "paper"]
# Options as on a command line: for every size, or under `all` and under each size's name.
Line = str | dict[Size | Literal["all"], str]


def _options(line: Line, size: Size) -> dict[str, str]:
    text = line if isinstance(line, str) else f"{line.get('all', '')} {line.get(size, '')}"
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise TextwardError(f"Cannot read the options `{text.strip()}` ({error}).") from error
    return read_options(words)


class Study(Strict):
    about: str
    common: Line = ""
    grids: dict[str, Line] = Field(min_length=1)
    labels: dict[str, str] = Field(default_factory=dict)
    measures: dict[str, Measure]
    paper: dict[str, dict[str, float]] = Field(default_factory=dict)  # its figures, under their options
    exhibits: dict[
        Annotated[str, Field(pattern=r"^[\w-]+$")],  # names its files
        Annotated[Means | Correlations | Lines | HeatMaps, Field(discriminator="kind")],
    ]

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        measured = [name for exhibit in self.exhibits.values() for name in exhibit.measured()]
        for name in [*measured, *(name for figures in self.paper.values() for name in figures)]:
            if name not in self.measures:
                raise unknown("measure", name, self.measures)
        for name in (name for exhibit in self.exhibits.values() for name in exhibit.grids):
            if name not in self.grids:
                raise unknown("grid", name, self.grids)
        return self

    @classmethod
    def load(cls, name: str) -> Self:
        """A built-in study, or a user's file."""
        path = Path(name).expanduser()
        if path.suffix.lower() not in (".yaml", ".yml"):
            if name not in choices("study"):
                raise unknown("study", name, choices("study"))
            path = CONFIGS / "study" / f"{name}.yaml"
        try:
            return cls.model_validate(yaml.safe_load(path.read_bytes()))
        except yaml.YAMLError as error:
            raise TextwardError(f"{path} is not YAML: {' '.join(str(error).split())}") from error
        except ValidationError as error:
            problem = error.errors()[0]
            place = ".".join(map(str, problem["loc"])) or "the top"
            raise TextwardError(
                f"{path} is not a study. At {place}: {problem['msg'].removeprefix('Value error, ')}"
            ) from error

    def options(self, size: Size, given: Mapping[str, str], only: str | None = None) -> dict[str, dict[str, str]]:
        """Each grid's options. A `given` one replaces its namesake, or goes to every grid if none has one.

        A grid with a value of `???` is left out until that option is given. `only` names the grids to keep.
        """
        if size == "medium" and not any(
            size in line for line in (self.common, *self.grids.values()) if isinstance(line, dict)
        ):
            raise TextwardError("This study has no medium size. Use size=small or size=paper.")
        own = {
            name: {"seed": "0"} | _options(self.common, size) | _options(line, size)
            for name, line in self.grids.items()
        }
        known = {key for options in own.values() for key in options}
        filled = {
            name: options | {key: value for key, value in given.items() if key in options or key not in known}
            for name, options in own.items()
        }
        ready = {name: options for name, options in filled.items() if "???" not in options.values()}
        wanted = only.split(",") if only else list(ready)
        if strangers := set(wanted) - ready.keys():
            raise unknown("grid", min(strangers), ready)
        for options in ready.values():
            options["seed"] = options.pop("seed")  # last, so that jobs that run together share no pool
        return {name: options for name, options in ready.items() if name in wanted}

    def published(self) -> list[Observation]:
        return [Observation(_options(line, "paper"), figures) for line, figures in self.paper.items()]
