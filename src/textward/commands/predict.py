"""`textward predict`."""

from pathlib import Path

from textward.runs.predict import PredictSpec, predict

SPEC = PredictSpec


def run(spec: PredictSpec) -> Path:
    print(predict(spec))
    return spec.output
