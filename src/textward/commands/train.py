"""`textward train`."""

from pathlib import Path

from textward.commands.summary import show
from textward.runs.train import TrainJob, TrainSpec

SPEC = TrainSpec


def run(spec: TrainSpec) -> Path:
    return show(TrainJob(spec))
