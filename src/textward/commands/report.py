"""`textward report`."""

import os
from dataclasses import dataclass
from pathlib import Path

from textward.errors import TextwardError, unknown
from textward.evaluation.figures import as_json
from textward.evaluation.record import read_record
from textward.reports.comparison import cautions, comparison
from textward.reports.page import write_report
from textward.reports.terminal import print_tables
from textward.storage import digest


@dataclass(frozen=True, kw_only=True)
class ReportSpec:
    """Name runs by their folders or their results.json, or name a folder of runs, such as a sweep's output_dir.

    Args:
        output: a new file. None: runs/comparison-<hash>.html.
    """

    output: Path | None = None


SPEC = ReportSpec


def _records(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    if (path / "results.json").is_file():
        return [path / "results.json"]
    if found := sorted(path.glob("*/results.json")):
        return found
    raise TextwardError(f"There is no finished run in {path}. Name a folder that holds a results.json.")


def main(arguments: list[str]) -> Path:
    output, paths = None, []
    for argument in arguments:
        key, equals, value = argument.partition("=")
        if key == "output" and value:
            output = Path(value).expanduser()
        elif equals and not Path(argument).exists():
            raise unknown("option", key, ["output"])
        else:
            paths += [path.resolve() for path in _records(Path(argument).expanduser())]
    if not paths:
        raise TextwardError("Name the runs to compare, as in: textward report runs/a runs/b")
    places = [path.parent if path.name == "results.json" else path for path in paths]
    root = os.path.commonpath([place.parent for place in places])
    runs = {str(place.relative_to(root)): read_record(path) for place, path in zip(places, paths, strict=True)}
    if output is None:
        output = Path("runs") / f"comparison-{digest(as_json(list(runs.items())))[:8]}.html"
    elif output.exists():
        raise TextwardError(f"{output} already exists. Choose another output.")
    write_report(runs, output)
    print_tables(f"Runs in {root}", [comparison(runs)], cautions(runs), [output])
    return output
