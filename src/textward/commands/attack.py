"""`textward attack`."""

from pathlib import Path

from textward.commands.summary import show
from textward.runs.attack import AttackJob, AttackSpec

SPEC = AttackSpec


def run(spec: AttackSpec) -> Path:
    return show(AttackJob(spec))
