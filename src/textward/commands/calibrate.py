"""`textward calibrate`."""

from pathlib import Path

from textward.commands.summary import show
from textward.runs.calibrate import CalibrateJob, CalibrateSpec

SPEC = CalibrateSpec


def run(spec: CalibrateSpec) -> Path:
    return show(CalibrateJob(spec))
