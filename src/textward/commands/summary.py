"""Finishes a job, and prints its results."""

from pathlib import Path
from typing import Any

from textward.reports.terminal import print_summary
from textward.runs.distributed import explain_idle_tasks, is_first_process
from textward.runs.folder import outputs
from textward.runs.job import Job


def show(job: Job[Any]) -> Path:
    explain_idle_tasks(job.rank_count)
    known = job.finished
    record = job.finish()
    if job.rank_count == 1 or is_first_process():
        if known:
            print(f"This run has already finished, in {job.folder}.")
        print_summary(record, outputs(job.folder))
    return job.folder
