"""The way from a spec to a finished folder."""

from abc import ABC, abstractmethod
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from textward import ranks
from textward.evaluation.figures import as_json
from textward.evaluation.record import Record, read_record
from textward.reports.page import write_report
from textward.runs.distributed import on_ranks
from textward.runs.folder import claimed, folder_for
from textward.runs.spec import JobSpec
from textward.runs.weights_and_biases import WandbRun, under_agent
from textward.storage import Json, write_json, write_text


@dataclass
class Job[S: JobSpec](ABC):
    """Inputs are loaded and checked for the key, so that a mistake shows before any work."""

    spec: S

    @property
    @abstractmethod
    def name(self) -> str: ...

    @abstractmethod
    def inputs(self) -> dict[str, object]:
        """The models and the data that the spec names."""

    @abstractmethod
    def work(self, wandb: WandbRun | None) -> Record: ...

    def resolved(self) -> dict[str, object]:
        """The options that the spec left open."""
        return {}

    @property
    def rank_count(self) -> int:
        return 1

    @cached_property
    def config(self) -> Json:
        return as_json(self.spec.options() | self.resolved())

    @cached_property
    def key(self) -> str:
        return self.spec.key(**self.resolved() | self.inputs())

    def folder_at(self, key: str) -> Path:
        return folder_for(self.name, key, self.spec.output_dir, self.spec.several)

    @property
    def folder(self) -> Path:
        return self.folder_at(self.key)

    @property
    def finished(self) -> bool:
        return (self.folder / "results.json").exists()

    def __reduce__(self) -> tuple[Any, ...]:
        """Another rank loads the inputs for itself."""
        return type(self), (self.spec,), {"key": self.key}

    def finish(self) -> Record:
        """The job's record, made now unless it already has been. Sweeps may share a job, so they wait their turn."""
        return on_ranks(self.rank_count, self._finish)

    def _finish(self) -> Record:
        folder = self.folder
        logger = getattr(self.spec, "logger", None)
        settings = logger.make() if logger else None
        with claimed(folder, self.key, wait=self.spec.several):
            # An agent has opened a run on the server, which needs its figures even if they are known.
            sends = ranks.is_first() and (under_agent() or not self.finished)
            with settings.start(folder, self.config) if settings and sends else nullcontext() as wandb:
                if not self.finished:
                    config = yaml.safe_dump(self.config, sort_keys=False, allow_unicode=True)
                    ranks.on_first(write_text, folder / "config.yaml", config)
                    ranks.on_first(write_json, folder / "results.json", as_json(self.work(wandb)))
                record = read_record(folder / "results.json")
                ranks.on_first(write_report, {record.name: record}, folder / "report.html")
                if wandb:
                    wandb.publish(record, folder)
        return record
