"""A checked job of any verb, and the way from there to a finished folder."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from textward.commands.config import RunOptions, plain
from textward.commands.distributed import explain_idle_tasks, on_ranks, speaks
from textward.commands.folder import claimed, folder_for, outputs
from textward.commands.weights_and_biases import Session, WeightsAndBiases, under_agent
from textward.evaluation.record import read_record
from textward.ranks import is_first
from textward.reports.page import write_report
from textward.reports.terminal import print_summary
from textward.storage import write_json, write_text


@dataclass(frozen=True)
class Job:
    name: str
    key: str
    options: RunOptions
    config: Mapping[str, Any]
    sweep: bool
    work: Callable[[Path, Session | None], dict[str, Any]]  # makes the record
    wandb: WeightsAndBiases | None = None
    ranks: int = 1  # how many processes share the work
    plan: Callable[[], "Job"] | None = None  # makes this job again, in another of them

    def __reduce__(self) -> tuple[Any, ...]:
        return self.plan, ()

    @property
    def folder(self) -> Path:
        return folder_for(self.name, self.key, self.options.output_dir, self.sweep)

    @property
    def finished(self) -> bool:
        return (self.folder / "results.json").exists()

    def finish(self) -> dict[str, Any]:
        """The job's record, made now unless it already has been. Sweeps may share a job, so they wait their turn."""
        return on_ranks(self.ranks, self._finish)

    def _finish(self) -> dict[str, Any]:
        folder, config = self.folder, plain(self.config)
        with claimed(folder, self.key, wait=self.sweep):
            # An agent has opened a run on the server, which needs its figures even if they are known.
            wandb = self.wandb if is_first() and (under_agent() or not self.finished) else None
            with wandb.session(folder, config) if wandb else nullcontext() as session:
                if not self.finished:
                    write_text(folder / "config.yaml", yaml.safe_dump(config, sort_keys=False, allow_unicode=True))
                    write_json(folder / "results.json", plain(self.work(folder, session)))
                record = read_record(folder / "results.json")
                write_report({record["name"]: record}, folder / "report.html")
                if session:
                    session.publish(record, folder)
        return record

    def show(self) -> Path:
        """Finish, and print the results."""
        explain_idle_tasks(self.ranks)
        known = self.finished
        record = self.finish()
        if self.ranks > 1 and not speaks():
            return self.folder
        if known:
            print(f"This run has already finished, in {self.folder}.")
        print_summary(record, outputs(self.folder))
        return self.folder
