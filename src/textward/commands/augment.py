"""`textward augment`."""

from pathlib import Path

from textward.runs.augment import AugmentSpec, augment

SPEC = AugmentSpec


def run(spec: AugmentSpec) -> Path:
    print(augment(spec))
    return spec.output
