"""`textward evaluate`."""

from pathlib import Path

from textward.commands.summary import show
from textward.runs.evaluate import EvaluateJob, EvaluateSpec

SPEC = EvaluateSpec


def run(spec: EvaluateSpec) -> Path:
    return show(EvaluateJob(spec))
