"""`textward study`."""

from dataclasses import fields
from functools import partial
from pathlib import Path

from textward.commands.launchers import launch, split_launcher
from textward.commands.overrides import combinations, compose
from textward.runs.spec import Request
from textward.settings import read_options
from textward.studies.cells import Cell
from textward.studies.grids import Study
from textward.studies.run import StudySpec, run_study

SPEC = StudySpec


def main(arguments: list[str]) -> Path:
    launcher, given = split_launcher(read_options(arguments))
    own = {part.name: given[part.name] for part in fields(StudySpec) if part.name in given}
    own |= {name: str(Path(value).expanduser()) for name, value in own.items() if name.endswith("_dir")}
    spec = StudySpec.of(Request(own))
    study = Study.load(spec.study)
    grids = study.options(spec.size, {key: value for key, value in given.items() if key not in own}, spec.grid)
    cells = [
        Cell.of(grid, chosen, spec.cache_dir, compose)
        for grid, options in grids.items()
        for chosen in combinations(options)
    ]
    return run_study(spec, study, grids, cells, partial(launch, "study", launcher) if launcher else None)
