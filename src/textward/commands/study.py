"""`textward study`."""

import base64
import inspect
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from textward.commands.cell import CellJobs
from textward.commands.config import RunOptions, read_options
from textward.commands.folder import claimed, folder_for, outputs
from textward.commands.grids import Cell, Size, Study, cells
from textward.commands.overrides import for_hydra, names_launcher, read_option
from textward.commands.stages import Cache
from textward.commands.workers import default_workers, finish_all, launch_all
from textward.data.spreadsheets import csv_text
from textward.errors import unknown
from textward.reports import formats
from textward.reports.figures import Chart
from textward.reports.observations import Findings
from textward.reports.page import write_page
from textward.reports.tables import Table
from textward.reports.terminal import print_tables
from textward.settings import Count
from textward.storage import digest, write_json, write_text

FORMAT_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class Options:
    """Any option of train or evaluate goes to the study's jobs, as in model=lstm,bilstm seed=0,1,2.

    hydra/launcher=joblib or submitit_slurm, with its hydra.launcher settings, runs them in place of the workers.

    Args:
        study: a study's name, or a YAML file of your own.
        size: toy takes seconds, small up to 30 minutes on 2 cores, and paper needs a GPU.
        grid: run only these grids, as in grid=a,b.
        workers: how many jobs run at once. None: one for each CPU core, up to 4, or one on a GPU.
        output_dir: where tables and figures go. None: runs/study-<name>-<size>-<hash>.
        cache_dir: where the jobs are kept, for this study and others.
    """

    study: str
    size: Size = "small"
    grid: str | None = None
    workers: Count | None = None
    output_dir: Path | None = None
    cache_dir: Path = RunOptions.cache_dir


@dataclass(frozen=True)
class Outcome:
    grid: str
    options: Cell
    record: dict[str, Any]
    folders: list[Path]


def _line(options: Mapping[str, str]) -> str:
    return " ".join(f"{key}={value}" for key, value in options.items())


def _run(grids: Mapping[str, Mapping[str, str]], options: Options, launcher: list[str]) -> list[Outcome]:
    todo = [(grid, cell) for grid, settings in grids.items() for cell in cells(settings)]
    # Plain models first: they are the victims and controls that the others would have to train.
    order = sorted(range(len(todo)), key=lambda row: todo[row][1].get("defense", "none") != "none")
    workers = options.workers or (1 if options.size == "toy" else default_workers())
    jobs, done, start = [CellJobs(todo[row][1], options.cache_dir) for row in order], {}, time.monotonic()
    where = "through the launcher" if launcher else f"{min(workers, len(todo))} at a time"
    print(f"Running {len(todo)} jobs, {where}.", file=sys.stderr)
    for place, finished in launch_all(jobs, launcher) if launcher else finish_all(jobs, workers):
        grid, cell = todo[order[place]]
        done[order[place]] = Outcome(grid, cell, *finished)
        varying = _line({key: value for key, value in cell.items() if value != grids[grid][key]})
        minutes = (time.monotonic() - start) / 60
        print(f"{len(done)} of {len(todo)} done, after {minutes:.1f} min. {grid}: {varying}", file=sys.stderr)
    return [done[row] for row in range(len(todo))]


def _draw(study: Study, outcomes: list[Outcome], folder: Path) -> tuple[list[Table], dict[str, str], list[str]]:
    """Write every exhibit. Return the tables, the figures in base64, and warnings."""
    tables, figures, warnings = [], {}, []
    for name, exhibit in study.exhibits.items():
        chosen = [(o.options, o.record) for o in outcomes if o.grid in (exhibit.grids or study.grids)]
        ours = exhibit.gather(chosen, study.measures)
        if not ours:
            continue
        findings = Findings(ours, [] if exhibit.over_training else study.published(), study.measures, study.labels)
        for measure in exhibit.measured():
            if all(seen.values[measure] is None for seen in ours) and not study.measures[measure].optional:
                warnings.append(f"No job gave a figure at {study.measures[measure].path}.")
        if isinstance(exhibit, Chart):
            png, pdf = (folder / "figures" / f"{name}.{ending}" for ending in ("png", "pdf"))
            exhibit.save(findings, [png, pdf])
            figures[exhibit.title] = base64.b64encode(png.read_bytes()).decode()
        else:
            sheet = exhibit.draw(findings)
            write_text(folder / "tables" / f"{name}.md", formats.markdown(sheet.table))
            write_text(folder / "tables" / f"{name}.tex", formats.latex(sheet.table))
            write_text(folder / "tables" / f"{name}.csv", csv_text(sheet.rows))
            tables.append(sheet.table)
    return tables, figures, warnings


def main(arguments: list[str]) -> Path:
    given = dict(map(read_option, arguments))
    hydra = {key: given.pop(key) for key in list(given) if key.startswith(("hydra/", "hydra."))}
    launcher = for_hydra("study", [f"{key}={value}" for key, value in hydra.items()])
    launcher = launcher if names_launcher(launcher) else []
    own = {name: given.pop(name) for name in inspect.signature(Options).parameters if name in given}
    own |= {name: str(Path(value).expanduser()) for name, value in own.items() if name.endswith("_dir")}
    options = read_options(Options, own, ())
    study = Study.load(options.study)
    grids = study.options(options.size, given)
    if options.grid:
        if strangers := set(options.grid.split(",")) - grids.keys():
            raise unknown("grid", min(strangers), grids)
        grids = {name: grid for name, grid in grids.items() if name in options.grid.split(",")}
    # Seeds change no input, so checking one is enough.
    keys = [
        CellJobs(cell, options.cache_dir).check()
        for grid in grids.values()
        for cell in cells({**grid, "seed": cells(grid)[0]["seed"]})
    ]
    name, key = f"study-{Path(options.study).stem}-{options.size}", digest([grids, keys])
    folder = folder_for(name, key, options.output_dir, several=False)
    Cache(options.cache_dir).require_writable()
    with claimed(folder, key):
        outcomes = _run(grids, options, launcher)
        tables, figures, warnings = _draw(study, outcomes, folder)
        warnings = list(dict.fromkeys([*warnings, *(text for o in outcomes for text in o.record["warnings"])]))
        jobs = [
            {"grid": o.grid, "options": o.options, "folders": list(map(str, o.folders)), "record": o.record}
            for o in outcomes
        ]
        write_json(folder / "results.json", {"format_version": FORMAT_VERSION, "name": name, "jobs": jobs})
        lines = {grid: _line(settings) for grid, settings in grids.items()}
        page = {"name": name, "about": study.about, "grids": lines, "tables": tables, "figures": figures}
        write_page("study.html", folder / "report.html", **page, warnings=warnings)
    print_tables(study.about, tables, warnings, outputs(folder))
    return folder
