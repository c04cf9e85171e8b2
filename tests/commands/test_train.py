import csv
import json
import os
from pathlib import Path
from unittest import mock

import pytest
import yaml
from helpers import SMALL, same_weights, write_splits

import textward
from textward.commands.overrides import groups
from textward.lightning_modules import RecurrentModule
from textward.runs.best_checkpoint import BestCheckpoint
from textward.runs.training import Training

pytestmark = pytest.mark.usefixtures("small_data")
QUICK = [*(f"model.{name}={value}" for name, value in SMALL.items()), "trainer.max_epochs=2", "samples=60"]
BARE = [*QUICK, "evaluate=false", "callbacks=none"]


def results(folder):
    return json.loads(Path(folder, "results.json").read_text(encoding="utf-8"))


@pytest.fixture
def trainings(monkeypatch):
    """The seed of each model that really trains."""
    seeds = []
    monkeypatch.setattr(RecurrentModule, "on_fit_start", lambda module: seeds.append(module.hparams.seed))
    return seeds


def test_the_main_job(cli, trainings, monkeypatch):
    monkeypatch.delenv("TEXTWARD_DATA")
    options = [*QUICK, "data.batch_size=128"]
    printed = cli("train", "model=bilstm", "defense=rat", *options)
    [folder] = Path("runs").glob("bilstm-mr-rat-*")
    assert os.listdir() == ["runs"]
    assert trainings == [0, 0, 1]
    for name in ("config.yaml", "results.json", "report.html", "metrics.csv", "model.ckpt", "last.ckpt"):
        assert str(folder / name) in printed
        assert (folder / name).stat().st_size
    assert "Re-attack" in printed
    assert "Transfer" in printed
    assert "Control" in printed

    record, config = results(folder), yaml.safe_load((folder / "config.yaml").read_text())
    assert record["config"] == config
    assert config["defense"]["trr"] == 0.25
    assert record["pool"]["size"] == 853
    assert record["clean_accuracy_count"] == 1066
    rows = [json.loads(line) for line in (folder / "attacks/pwws.jsonl").read_text().splitlines()]
    survived = sum(row["outcome"] in ("failure", "unattackable") for row in rows)
    assert len(rows) == 60
    assert record["attacks"]["pwws"]["accuracy_under_attack"] == survived / 60
    assert record["transfer"]["pwws"]["accuracy_count"] == record["victim"]["attacks"]["pwws"]["outcomes"]["success"]
    with (folder / "metrics.csv").open() as file:
        epochs = list(csv.DictReader(file))
    logged = ("train/loss", "val/accuracy", "val/transfer_accuracy", "attack/guided/success_rate", "detect/msp/auc")
    assert [row["epoch"] for row in epochs] == ["0", "1"]
    assert all(row[name] for row in epochs for name in logged)

    cli("evaluate", f"checkpoint={folder}/model.ckpt", "samples=60", "output_dir=again")
    assert all(results("again")[part] == record[part] for part in ("clean_accuracy", "attacks", "detectors"))

    assert "already finished" in cli("train", "defense=rat", "defense.trr=0.25", *options)
    assert len(trainings) == 3


def test_a_sweep_pays_once_for_the_plain_model_and_the_pool(cli, trainings, monkeypatch):
    cli("train", *BARE)
    cli("train", "defense=at", *BARE)
    assert len(trainings) == 2
    monkeypatch.setattr("textward.attacks.runner.attempt", None)
    cli("train", "-m", "defense=rat", "defense.trr=0.1,0.5", "output_dir=grid", *BARE)
    records = [results(folder) for folder in Path("grid").iterdir()]
    assert len(trainings) == 4
    assert sorted(r["config"]["defense"]["trr"] for r in records) == [0.1, 0.5]
    assert {record["data"]["split"] for record in records} == {"validation"}
    assert sorted(os.listdir()) == ["grid", "runs"]


def test_a_given_victim_the_fast_attack_and_a_short_pool(cli, trainings, checkpoint_path):
    options = [f"defense.victim={checkpoint_path}", "defense.attack=guided", "defense.extra=2", "detector=none"]
    printed = cli("train", "defense=rat", *options, "attack=guided", "output_dir=a", *QUICK)
    pool = results("a")["pool"]
    assert trainings == [0]
    assert pool["attack"]["name"] == "guided"
    assert pool["size"] < 800
    assert f"only {pool['size']} of the 1,600" in printed


def test_the_best_epoch_is_kept_whatever_the_callbacks(cli):
    longer = [*QUICK, "trainer.max_epochs=5", "monitor=val/loss", "evaluate=false"]
    cli("train", *longer, "callbacks=none", "output_dir=a")
    cli("train", *longer, "callbacks.every_n_steps=30", "output_dir=b")
    kept, training = textward.load("a"), results("a")["training"]
    assert training["step"] == min(training["history"], key=lambda row: row["val/loss"])["step"] < 124
    assert same_weights(kept, textward.load("b"))
    assert not same_weights(kept, textward.load("a/last.ckpt"))


@pytest.mark.parametrize("workers", [0, 2])
def test_a_resumed_run_equals_the_uninterrupted_one(cli, monkeypatch, workers, checkpoint_path):
    job = [
        "train",
        "defense=rse",
        f"defense.victim={checkpoint_path}",
        *BARE,
        "trainer.max_epochs=3",
        f"data.num_workers={workers}",
    ]
    cli(*job, "output_dir=whole")

    def stop(self, trainer, *_):
        if trainer.global_step == 35:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(BestCheckpoint, "on_train_batch_end", stop)
        assert "resumes" in cli(*job, "output_dir=parts", status=130)
    cli(*job, "output_dir=parts")
    assert same_weights(textward.load("whole/last.ckpt"), textward.load("parts/last.ckpt"))
    assert Path("whole/metrics.csv").read_text() == Path("parts/metrics.csv").read_text()


def test_a_run_never_overwrites_another(cli, small_data, mr):
    cli("train", *BARE, "output_dir=a")
    before = {path: path.read_bytes() for path in Path("a").iterdir()}
    assert "other settings or inputs" in cli("train", *BARE, "seed=1", "output_dir=a", status=1)
    write_splits(small_data / "mr", train=mr["train"].sample(800, 1))
    assert "other settings or inputs" in cli("train", *BARE, "output_dir=a", status=1)
    assert {path: path.read_bytes() for path in Path("a").iterdir()} == before
    Path("mine").mkdir()
    Path("mine/model.ckpt").write_text("precious")
    assert "already holds model.ckpt" in cli("train", *BARE, "output_dir=mine", status=1)


def test_patience_stops_training_and_the_callbacks_can_measure_the_kept_checkpoint_alone(cli, monkeypatch):
    job = ["train", *QUICK, "trainer.max_epochs=9", "monitor=val/loss", "patience=2", "model.decay=false"]
    job += ["evaluate=false", "callbacks.paired=true", "model.min_count=2"]
    cli(*job, "output_dir=always")
    with monkeypatch.context() as patch:  # stopped after its last epoch, and so resumed with nothing left to train
        patch.setattr("textward.runs.training.checkpoint.save", mock.Mock(side_effect=KeyboardInterrupt))
        cli(*job, "callbacks.during_fit=false", "output_dir=once", status=130)
    cli(*job, "callbacks.during_fit=false", "output_dir=once")
    always, once = results("always")["training"], results("once")["training"]
    losses = [row["val/loss"] for row in once["history"]]
    assert once["kept"]["epoch"] == losses.index(min(losses)) == len(losses) - 3  # and then two worse epochs
    assert len(losses) < 9
    assert once["kept"] == pytest.approx(always["kept"])
    assert "attack/guided/success_rate" in once["kept"]
    assert all("attack/guided/success_rate" in row for row in always["history"])
    assert once["kept"]["detect/msp/paired_auc"] > 0.5
    low, paired, high = (once["kept"][f"detect/msp/paired_auc{end}"] for end in ("_low", "", "_high"))
    assert low < paired < high
    assert [row for row in once["history"] if "attack/guided/success_rate" in row] == [once["kept"]]


def test_recent_loss_averages_to_the_loss_of_the_epoch(cli):
    cli("train", *BARE, "trainer.val_check_interval=0.2", "output_dir=a")
    rows = [row for row in results("a")["training"]["history"] if row["epoch"] == 1]
    assert len(rows) == 5
    assert sum(row["train/recent_loss"] for row in rows) / 5 == pytest.approx(rows[-1]["train/loss"])


@pytest.mark.parametrize("choice", [f"{group}={name}" for group, names in groups("train").items() for name in names])
def test_every_config_composes_and_is_accepted(cli, choice, monkeypatch, small_data, sample):
    for name in groups("train")["data"]:
        if name != "file":
            write_splits(small_data / name, train=sample, test=sample)
    (small_data / "lexicons").mkdir()
    (small_data / "lexicons/counterfitted_neighbors.json").write_text('{"good": ["fine"]}')
    if choice == "attack=textattack":
        assert "attack.recipe is needed" in cli("train", choice, status=1)
        return
    started = []
    monkeypatch.setattr("textward.commands.train.show", lambda job: started.append(job.name) or job.folder)
    if choice in ("data=file", "data=hub"):
        assert "Name " in cli("train", choice, status=1)
        return
    cli("train", choice)
    assert len(started) == 1


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("model=bilsmt", "Did you mean 'bilstm'"),
        ("defence=rat", "Did you mean 'defense'"),
        ("defense=rat defense.tr=0.1", "Did you mean 'defense.trr'"),
        ("defense=rat defense.trr=25", "defense.trr=25"),
        ("defense=rat defense.attack=guide", "Did you mean 'guided'"),
        ("defense=rse defense.min_wrr=0.9", "above max_wrr"),
        ("defense=rat defense.victim=no.ckpt", "No checkpoint at no.ckpt"),
        ("model.hiden_size=3", "Did you mean 'model.hidden_size'"),
        ("model.vectors=no.txt", "no file at vectors=no.txt"),
        ("trainer.max_epoch=1", "Did you mean 'trainer.max_epochs'"),
        ("trainer.max_epochs=many", "trainer.max_epochs='many'"),
        ("trainer.accelerator=abacus", "abacus"),
        ("trainer.accelerator=mps", "runs on cpu and cuda"),
        ("callbacks.attack=nope", "Unknown attack 'nope'"),
        ("attack._target_=no.Such", "Cannot import"),
        ("logger.project=x", "Choose another logger"),
        ("samples=0", "samples=0"),
        ("seed=0,1", "seed='0,1'"),
        ("defense=at,rat", "Add -m"),
        ("data=imdb", "imdb/train.parquet"),
        ("rat", "name=value"),
    ],
)
def test_a_mistake_is_a_short_message_before_any_work(cli, option, message, monkeypatch):
    monkeypatch.setattr(Training, "fit", None)
    printed = cli("train", *option.split(), status=1)
    assert message in printed
    assert len(printed.splitlines()) == 1
    assert not os.listdir()


def test_a_module_that_cannot_take_the_defense_is_refused(cli):
    Path("my_module.py").write_text(
        "from textward.lightning_modules import RecurrentModule\n\n"
        "class Mine(RecurrentModule):\n    def __init__(self):\n        super().__init__()\n"
    )
    assert "Mine to take `defense`" in cli("train", "model._target_=my_module.Mine", "defense=online", status=1)


def test_hydras_flags_show_a_config_and_add_a_folder_of_choices(cli):
    Path("mine/model").mkdir(parents=True)
    Path("mine/model/wide.yaml").write_text("_target_: textward.lightning_modules.RecurrentModule\nhidden_size: 321\n")
    assert "hidden_size: 321" in cli("train", "--config-dir", "mine", "model=wide", "--cfg", "job")
    assert not Path("runs").exists()
