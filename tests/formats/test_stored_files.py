"""Files that users have stored must open in every later release. Never regenerate these; add a folder."""

import json
from pathlib import Path

import numpy as np
import pytest

import textward
from textward.attacks.log import read_log
from textward.evaluation.figures import as_json
from textward.evaluation.record import read_record
from textward.reports.comparison import flatten
from textward.reports.page import write_report

HERE = Path(__file__).parent


@pytest.mark.parametrize(
    "name", ["v1/recurrent", "v1/transformer", "v2/sum", "v2/sem", "v2/dne", "v3/detectors", "v3/left"]
)
def test_a_checkpoint_gives_the_scores_it_gave(name):
    path = HERE / f"{name}.ckpt"
    expected = json.loads(path.with_name("scores.json").read_text())[path.stem]
    model = textward.load(path, "cpu")
    np.testing.assert_allclose(model.predict_proba(list(expected)), list(expected.values()), atol=1e-5)


@pytest.mark.parametrize("folder", ["v1", "v3"])
def test_results_and_attack_logs_open(folder, tmp_path):
    record = read_record(HERE / folder / "results.json")
    results = read_log(HERE / folder / "pwws.jsonl")
    assert sum(result.succeeded for result in results) == record.robustness.attacks["pwws"].outcomes["success"] > 0
    write_report({"run": record}, tmp_path / "report.html")
    assert f"{record.robustness.clean_accuracy.value:.1%}" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("path", sorted(HERE.glob("*/results.json")), ids=lambda path: path.parent.name)
def test_a_record_keeps_every_stored_value(path):
    stored = flatten(json.loads(path.read_bytes()), ".")
    read = flatten(as_json(read_record(path)), ".")
    assert {key: read[key] for key in stored} == stored


DETECTORS = [
    pytest.param(path.with_suffix(".ckpt"), name, expected, id=f"{path.parent.name}/{name}")
    for path in sorted(HERE.glob("*/detectors.json"))
    for name, expected in json.loads(path.read_text()).items()
]


@pytest.mark.parametrize(("path", "name", "expected"), DETECTORS)
def test_a_stored_detector_gives_the_scores_it_gave(path, name, expected):
    detector = textward.Guard(path, name).detector
    assert detector.threshold == expected["threshold"]
    np.testing.assert_allclose(detector.score(expected["scores"]), list(expected["scores"].values()), atol=1e-3)
