"""Runs a study's cells, and writes its tables and figures."""

import base64
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from textward.data.spreadsheets import csv_text
from textward.evaluation.figures import as_json
from textward.reports.page import write_page
from textward.reports.table import Table
from textward.reports.terminal import print_tables
from textward.runs.cache import require_writable
from textward.runs.folder import claimed, folder_for, outputs
from textward.runs.spec import JobSpec, Spec
from textward.settings import Count
from textward.storage import Json, digest, write_json, write_text
from textward.studies import formats
from textward.studies.cells import Cell, Finished, Options
from textward.studies.charts import Chart
from textward.studies.estimate import estimate_seconds, in_words
from textward.studies.grids import Size, Study
from textward.studies.observations import Findings
from textward.studies.workers import default_workers, finish_all, finish_quietly

Launcher = Callable[[Sequence[Callable[[], Finished]]], list[Finished]]

FORMAT_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class StudySpec(Spec):
    """Any option of train or evaluate goes to the study's jobs, as in model=lstm,bilstm seed=0,1,2.

    hydra/launcher=joblib or submitit_slurm, with its hydra.launcher settings, runs them in place of the workers.

    Args:
        study: a study's name, or a YAML file of your own.
        size: toy takes seconds, and small up to 30 minutes on 2 cores. medium takes hours there, and paper needs a GPU.
        dry_run: only say how many jobs there are, and about how long they would take.
        grid: run only these grids, as in grid=a,b.
        workers: how many jobs run at once. None: one for each CPU core, up to 4, or one on a GPU.
        output_dir: where tables and figures go. None: runs/study-<name>-<size>-<hash>.
        cache_dir: where the jobs are kept, for this study and others.
    """

    study: str
    size: Size = "small"
    dry_run: bool = False
    grid: str | None = None
    workers: Count | None = None
    output_dir: Path | None = None
    cache_dir: Path = JobSpec.cache_dir


def _line(options: Options) -> str:
    return " ".join(f"{key}={value}" for key, value in options.items())


def _finish(
    spec: StudySpec, grids: Mapping[str, Options], cells: list[Cell], launcher: Launcher | None
) -> list[Finished]:
    # Plain models first: they are the victims and controls that the others would have to train.
    order = sorted(range(len(cells)), key=lambda row: cells[row].options.get("defense", "none") != "none")
    queue = [cells[row] for row in order]
    workers = spec.workers or (1 if spec.size == "toy" else default_workers())
    where = "through the launcher" if launcher else f"{min(workers, len(cells))} at a time"
    print(f"Running {len(cells)} jobs, {where}.", file=sys.stderr)
    start = time.monotonic()
    finishing: Iterable[tuple[int, Finished]] = finish_all(queue, workers)
    if launcher:
        finishing = enumerate(launcher([partial(finish_quietly, cell) for cell in queue]))
    done = {}
    for place, finished in finishing:
        done[order[place]] = finished
        cell = queue[place]
        varying = _line({key: value for key, value in cell.options.items() if value != grids[cell.grid][key]})
        minutes = (time.monotonic() - start) / 60
        print(f"{len(done)} of {len(cells)} done, after {minutes:.1f} min. {cell.grid}: {varying}", file=sys.stderr)
    return [done[row] for row in range(len(cells))]


def _draw(study: Study, jobs: list[Json], folder: Path) -> tuple[list[Table], dict[str, str], list[str]]:
    """Write every exhibit, whose measures are paths in JSON. Return the tables, the figures in base64, and warnings."""
    tables, figures, warnings = [], {}, []
    for name, exhibit in study.exhibits.items():
        chosen = [(job["options"], job["record"]) for job in jobs if job["grid"] in (exhibit.grids or study.grids)]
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


def run_study(
    spec: StudySpec, study: Study, grids: Mapping[str, Options], cells: list[Cell], launcher: Launcher | None = None
) -> Path:
    """`launcher` runs the cells in place of the workers."""
    # Seeds change no input, so checking one is enough.
    one_seed = {(cell.grid, _line({**cell.options, "seed": ""})): cell for cell in cells}
    key = digest([grids, [cell.key() for cell in one_seed.values()]])
    name = f"study-{Path(spec.study).stem}-{spec.size}"
    folder = folder_for(name, key, spec.output_dir, several=False)
    require_writable(spec.cache_dir)
    if spec.dry_run or spec.size in ("medium", "paper"):
        duration = in_words(estimate_seconds(cells))
        print(f"{len(cells)} jobs: about {duration} here, if none is cached or stops early.", file=sys.stderr)
    if spec.dry_run:
        return folder
    with claimed(folder, key):
        finished = _finish(spec, grids, cells, launcher)
        jobs = [
            as_json({"grid": cell.grid, "options": cell.options, "folders": done.folders, "record": done.record})
            for cell, done in zip(cells, finished, strict=True)
        ]
        tables, figures, warnings = _draw(study, jobs, folder)
        warnings = list(dict.fromkeys([*warnings, *(text for done in finished for text in done.record.warnings)]))
        write_json(folder / "results.json", {"format_version": FORMAT_VERSION, "name": name, "jobs": jobs})
        lines = {grid: _line(options) for grid, options in grids.items()}
        page = {"name": name, "about": study.about, "grids": lines, "tables": tables, "figures": figures}
        write_page("study.html", folder / "report.html", **page, warnings=warnings)
    print_tables(study.about, tables, warnings, outputs(folder))
    return folder
