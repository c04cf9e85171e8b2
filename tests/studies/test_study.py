import csv
import json
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import yaml
from helpers import save_tiny_transformer

import textward
from textward.commands.overrides import combinations, compose, groups
from textward.lightning_modules import RecurrentModule
from textward.runs.train import TrainJob, TrainSpec
from textward.studies import estimate
from textward.studies.cells import Cell
from textward.studies.grids import Study
from textward.studies.observations import Measure

STUDIES = groups("study")["study"]
OWN = {
    "about": "<b>Mine</b>",
    "common": "data.train_size=300 model.hidden_size=8 model.layers=1 trainer.max_epochs=1 callbacks=none",
    "grids": {"all": "attack=guided detector=none samples=20 clean_samples=200 model=lstm,bilstm seed=0,1"},
    "measures": {"clean": {"path": "clean_accuracy", "label": "Clean", "percent": True}},
    "paper": {"model=lstm": {"clean": 87.6}, "model=bert": {"clean": 95}},
    "exhibits": {"main": {"kind": "means", "title": "Main", "measures": ["clean"]}},
}


def rows(path):
    with Path(path).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("name", STUDIES)
def test_every_study_runs_at_a_toy_size(name, cli, small_data):
    printed = cli("study", f"study={name}", "size=toy", "output_dir=out")
    assert "No job gave" not in printed
    for exhibit, settings in Study.load(name).exhibits.items():
        if settings.kind in ("lines", "heat_maps"):
            assert Path(f"out/figures/{exhibit}.png").read_bytes().startswith(b"\x89PNG")
            assert Path(f"out/figures/{exhibit}.pdf").read_bytes().startswith(b"%PDF")
        else:
            count = len(rows(f"out/tables/{exhibit}.csv"))
            assert count
            assert Path(f"out/tables/{exhibit}.tex").read_text(encoding="utf-8").count(r"\\") == count + 1
            assert Path(f"out/tables/{exhibit}.md").read_text(encoding="utf-8").count("\n|") == count + 2


@pytest.mark.parametrize(
    ("name", "size"),
    [*product(STUDIES, ["small", "paper"]), *product(["detection", "generalizability", "rat_defenses"], ["medium"])],
)
def test_the_larger_sizes_are_accepted(name, size, small_data, tmp_path, monkeypatch):
    (small_data / "lexicons").mkdir()
    (small_data / "lexicons" / "counterfitted_neighbors.json").write_text('{"good": ["fine"]}')
    monkeypatch.setattr("textward.runs.auditing.SentenceEncoder.load", lambda *given: None)  # these fetch models
    monkeypatch.setattr("textward.api.quality", lambda *given: None)
    for grid in Study.load(name).options(size, {}).values():
        cell = combinations(grid)[-1] | {"data": "mr", "data.train_size": "99"}
        cell |= {
            key: value for key, value in {"victim.data": "mr", "victim.data.train_skip": "9"}.items() if key in cell
        }
        key = Cell.of("", cell, tmp_path, compose).key()  # raises for a setting that the job would refuse
        assert key != Cell.of("", cell | {"seed": "99"}, tmp_path, compose).key()


def test_a_dry_run_counts_the_work_and_starts_none(cli, small_data, monkeypatch):
    monkeypatch.setattr(estimate, "measure_pace", lambda *given: estimate.Pace(1, 0.5, 2, words=10))
    options = "model=lstm defense=none seed=0 trainer.max_epochs=3 data.train_size=600 attack=[pwws] samples=80"
    printed = cli("study", "study=rat_defenses", "size=toy", "dry_run=true", *options.split())
    assert "1 jobs: about 60 minutes" in printed  # 3 x 600 x 1 s of training, and 80 x 10 x 4.5 x 0.5 s of search
    assert not list(Path().rglob("*.ckpt"))


def test_the_pace_is_measured_on_the_model_of_the_job(small_data):
    def pace(hidden_size):
        spec = TrainSpec.of(compose("train", {"model.hidden_size": str(hidden_size), "model.max_length": "5"}))
        return estimate.measure_pace(TrainJob(spec).training, "cpu")

    narrow, wide = pace(4), pace(1024)
    assert 3 < narrow.words <= 5
    assert 0 < narrow.training < wide.training


def test_a_measure_reads_the_ends_of_an_interval():
    record = {"attacks": {"pwws": {"success_rate_interval": [0.25, 0.75]}}}
    assert Measure(path="attacks.{attack}.success_rate_interval.1", label="to").read(record) == {("pwws",): 0.75}


def test_the_generalizability_study_takes_a_transformer(cli, small_data, tmp_path):
    study = Study.load("generalizability").model_dump()
    study["common"]["toy"] = f"model=bert model.name={save_tiny_transformer(tmp_path / 'bert')} callbacks.samples=10"
    Path("mine.yaml").write_text(json.dumps(study))
    cli("study", "study=mine.yaml", "size=toy", "data.train_size=160", "output_dir=out")
    jobs = json.loads(Path("out/results.json").read_text())["jobs"]
    measured = [
        sum("attack/guided/success_rate" in row for row in job["record"]["training"]["history"]) for job in jobs
    ]
    assert measured == [1, 5]


def test_a_study_resumes_shares_its_models_and_averages_only_seeds(cli, small_data, monkeypatch):
    Path("mine.yaml").write_text(yaml.safe_dump(OWN))
    trained = []

    def start(module):
        if len(trained) == 2 and not Path("stopped").exists():
            Path("stopped").touch()
            raise KeyboardInterrupt
        trained.append(module.hparams.seed)

    monkeypatch.setattr(RecurrentModule, "on_fit_start", start)
    cli("study", "study=mine.yaml", "workers=1", "output_dir=a", status=130)
    cli("study", "study=mine.yaml", "workers=1", "output_dir=a")
    assert len(trained) == 4

    lstm, bilstm, bert = rows("a/tables/main.csv")
    jobs = json.loads(Path("a/results.json").read_text())["jobs"]
    test = textward.datamodules.TextDataModule.named("mr").corpus.split("test")
    clean = [100 * np.mean(textward.load(job["folders"][0]).predict(test.texts) == test.labels) for job in jobs[:2]]
    assert (float(lstm["clean_mean"]), float(lstm["clean_sd"])) == pytest.approx(
        (np.mean(clean), np.std(clean, ddof=1))
    )
    assert [row["clean_paper"] for row in (lstm, bilstm, bert)] == ["87.6", "", "95.0"]
    assert not bert["clean_mean"]
    assert "&lt;b&gt;Mine" in Path("a/report.html").read_text(encoding="utf-8")

    [folder] = textward.run("study study=mine.yaml attack=pwws,random model=lstm workers=2")
    assert len(list(Path("runs/cache/jobs").glob("*/model.ckpt"))) == 4
    assert [row["attack"] for row in rows(folder / "tables/main.csv")][:2] == ["pwws", "random"]
    assert "other settings" in cli("study", "study=mine.yaml", "seed=5", "output_dir=a", status=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("study=rat_rate", "Did you mean 'rat_rates'"),
        ("size=toy", "study is needed"),
        ("study=rat_rates size=medium", "no medium size"),
        ("study=rat_rates size=big", "size='big'"),
        ("study=rat_rates size=toy grid=rate", "Did you mean 'rates'"),
        ("study=rat_rates size=toy defense.trr=0.1,7", "defense.trr=7"),
        ("study=rat_rates size=toy sampels=5", "Did you mean 'samples'"),
        ("study=rat_rates size=toy evaluate=false sampels=5", "Did you mean 'samples'"),
        ("study=bad.yaml", "Unknown measure 'clean'"),
        ("study=no.yaml", "no.yaml"),
    ],
)
def test_a_mistake_is_a_short_message_before_any_work(cli, options, message):
    Path("bad.yaml").write_text(yaml.safe_dump(OWN | {"measures": {}}))
    printed = cli("study", *options.split(), status=1)
    assert message in printed
    assert len(printed.splitlines()) == 1
    assert not Path("runs").exists()


def test_the_leaderboard_takes_a_checkpoint_and_shows_the_worst_cell(cli, small_data, checkpoint_path):
    cli("study", "study=leaderboard", "size=toy", "grid=yours", f"checkpoint={checkpoint_path}", "output_dir=a")
    [row], jobs = rows("a/tables/leaderboard.csv"), json.loads(Path("a/results.json").read_text())["jobs"]
    areas = [cell["auc"] for job in jobs for cell in job["record"]["detectors"]["fgws"].values() if cell["auc"]]
    assert len(areas) > 2
    assert float(row["auc_fgws_mean"]) == min(areas)
    assert float(row["standard_mean"]) == 100 * jobs[0]["record"]["attacks"]["standard"]["accuracy_under_attack"]


def test_a_served_evaluation_is_not_redone(small_data, checkpoint_path, tmp_path):
    cell = {"checkpoint": str(checkpoint_path), "data": "mr", "attack": "random", "detector": "none", "samples": "5"}
    served = Cell.of("", cell | {"serve": "true", "http.batch_size": "500"}, tmp_path, compose)
    served.key()
    first = served.finish()
    assert first.record.config["checkpoint"].startswith("http://127.0.0.1:")
    assert served.finish() == first
    assert Cell.of("", cell, tmp_path, compose).finish().folders != first.folders


@pytest.mark.parametrize("option", ["evaluate.data.test", "adversarial", "attack.lexicon"])
def test_an_edited_input_of_the_evaluation_gives_a_study_another_key(option, small_data, tmp_path):
    keys = set()
    for word in ("fine", "nice"):
        (path := tmp_path / f"{word}.json").write_text(json.dumps({"good": [word]}))
        keys.add(Cell.of("", {"attack": "guided", option: str(path)}, tmp_path, compose).key())
    assert len(keys) == 2
