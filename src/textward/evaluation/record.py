"""A run's record, from which `results.json`, tables and reports are all drawn."""

import json
import platform
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import Self

from textward import __version__
from textward.data.corpus import Corpus
from textward.errors import TextwardError, first_line
from textward.evaluation.detection import DetectionFigures, DetectorFigures
from textward.evaluation.examples import ExplainedResult
from textward.evaluation.figures import Figures, from_json, inline, optional
from textward.evaluation.guarding import GuardFigures
from textward.evaluation.robustness import Robustness
from textward.evaluation.transfer import Imported, Transfer, Victim
from textward.storage import Json

FORMAT_VERSION = 2  # 1 has no `per_class`, `by_words` or `coverage`, and withholds no figure

Metrics = dict[str, int | float | None]  # a row of metrics.csv


@dataclass(frozen=True, kw_only=True)
class DataSummary(Figures):
    name: str
    source: str
    split: str
    labels: tuple[str, ...]
    labelled: bool = True
    rows: dict[str, int]
    origins: dict[str, str]
    train_test_overlap: int | None
    fingerprint: str


@dataclass(frozen=True)
class Progress(Figures):
    """The metrics of every measured step, and of the one whose checkpoint was kept."""

    step: int
    history: list[Metrics]
    kept: Metrics = field(default_factory=dict)

    @classmethod
    def of(cls, step: int, history: list[Metrics]) -> Self:
        """The kept row gains `val/tradeoff`, which weighs clean and transfer accuracy equally, to rank settings."""
        kept = dict(next((row for row in history if row["step"] == step), {}))
        if (transfer := kept.get("val/transfer_accuracy")) is not None:
            kept["val/tradeoff"] = ((kept["val/accuracy"] or 0) + transfer) / 2
        return cls(step, history, kept)

    def by_epoch(self) -> list[tuple[float, Metrics]]:
        """Each row, with the epochs done by then, as in 1.4."""
        steps = max((steps_done(row) for row in self.history if row["epoch"] == 0), default=1)
        return [(round(steps_done(row) / steps, 3), row) for row in self.history]


def steps_done(row: Metrics) -> int:
    return int(row["step"] or 0) + 1


@dataclass(frozen=True)
class PoolFigures(Figures):
    size: int
    wanted: int
    attack: Json
    lexicon: str | None = None


@dataclass(frozen=True)
class Trained(Figures):
    training: Progress
    training_seconds: float | None = None
    pool: PoolFigures | None = optional()


@dataclass(frozen=True, kw_only=True)
class Record(Figures):
    format_version: int = FORMAT_VERSION
    name: str
    seed: int
    versions: dict[str, str]
    data: DataSummary
    config: Json
    warnings: tuple[str, ...] = ()
    trained: Trained | None = inline("training")
    robustness: Robustness | None = inline("worst_case")
    sample: str | None = optional()  # a digest of the texts attacked
    classes: tuple[str, ...] | None = optional()
    examples: dict[str, list[ExplainedResult]] | None = optional()
    transfer: dict[str, Transfer] | None = optional()
    victim: Victim | None = optional()
    imported: Imported | None = optional()
    guard: GuardFigures | None = optional()
    detectors: dict[str, dict[str, DetectionFigures]] | None = optional()  # by detector, and then by attack
    detection: dict[str, DetectorFigures] | None = optional()
    calibration: dict[str, Json] | None = optional()  # each detector's settings, `threshold` and `clean_count`

    @classmethod
    def start(cls, name: str, config: Json, corpus: Corpus, split: str) -> Self:
        """A record of what will produce a run's figures."""
        versions = {"textward": __version__, "python": platform.python_version()}
        versions |= {package: version(package) for package in ("torch", "lightning", "numpy")}
        data = DataSummary(
            name=config["data"]["name"],
            source=corpus.source,
            split=split,
            labels=corpus.labels,
            labelled=corpus.labelled,
            rows={part: len(rows) for part, rows in corpus.splits.items()},
            origins=corpus.origins,
            train_test_overlap=corpus.overlap(),
            fingerprint=corpus.fingerprint,
        )
        return cls(name=name, seed=config["seed"], versions=versions, data=data, config=config)

    def warned(self, *warnings: str) -> Self:
        return replace(self, warnings=(*self.warnings, *warnings))

    @property
    def kept(self) -> Metrics:
        """The training metrics of the checkpoint that was kept, if the run trained one."""
        return self.trained.training.kept if self.trained else {}


def read_record(path: Path) -> Record:
    try:
        stored = json.loads(path.read_bytes())
        if stored["format_version"] > FORMAT_VERSION:
            raise TextwardError(f"{path} has a newer format than this textward reads. Upgrade textward.")
        if "data" not in stored:
            raise TextwardError(f"{path} is not the results.json of a single run.")
        return from_json(Record, stored)
    except TextwardError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise TextwardError(f"{path} is damaged, or is not a run's results.json ({first_line(error)}).") from error
