"""No stale or foreign result is served."""

import copy
import dataclasses
import json
import shutil
import sys
from pathlib import Path

import pytest
from helpers import SMALL, same_weights

import textward
from textward.commands.overrides import compose
from textward.runs import source_code
from textward.runs.evaluate import EvaluateSpec
from textward.runs.keys import content_key
from textward.runs.train import TrainSpec

pytestmark = pytest.mark.usefixtures("small_data")
TRAIN = ["train", *(f"model.{name}={value}" for name, value in SMALL.items()), "callbacks=none", "evaluate=false"]
TRAIN += ["trainer.max_epochs=1", "data.train_size=200"]


def test_each_detector_gets_its_own_adaptive_attack(cli, checkpoint_path):
    job = ["evaluate", f"checkpoint={checkpoint_path}", "attack=guided", "samples=40", "confident_score=null"]
    job += ["attack.precision=float32", "detector=[msp,restore]", "detector.fpr=0.3", "adaptive=[msp,restore]"]
    cli(*job, f"victim={checkpoint_path}", "output_dir=twin")
    cli(*job, "output_dir=alone")
    twin, alone = (json.loads(Path(name, "results.json").read_text())["detection"] for name in ("twin", "alone"))
    assert alone["msp"]["adaptive"] != alone["restore"]["adaptive"]
    assert all(twin[name]["adaptive"] == alone[name]["adaptive"] for name in ("msp", "restore"))


@pytest.mark.parametrize("name", ["source", "num_workers", "http", "output_dir", "cache_dir", "enable_progress_bar"])
def test_a_users_setting_is_in_the_key_whatever_its_name(name):
    first, second = (content_key({"attack": {"_target_": "json.JSONDecoder", name: value}}) for value in (1, 2))
    assert first != second


def test_where_a_result_is_made_is_not_in_its_key():
    assert (
        TrainSpec.of(compose("train", {"output_dir": "a", "cache_dir": "b"})).key()
        == TrainSpec.of(compose("train", {})).key()
    )


def test_every_other_field_of_a_spec_is_in_its_key():
    spec = EvaluateSpec.of(compose("evaluate", {"checkpoint": "a", "victim": "b"}))
    changed = {field.name: copy.copy(spec) for field in dataclasses.fields(spec)}
    for name, other in changed.items():
        object.__setattr__(other, name, "another value")
    unkeyed = {name for name, other in changed.items() if other.key() == spec.key()}
    assert unkeyed == {"output_dir", "cache_dir", "http", "several"}


def test_an_edit_to_a_module_that_a_users_class_imports_is_a_new_run(cli, checkpoint_path, monkeypatch):
    Path("my_attack.py").write_text(
        "from textward.attacks.recipes.pwws import PWWS\nimport my_helper\n\nclass Mine(PWWS):\n    pass\n"
    )
    job = ["attack", f"checkpoint={checkpoint_path}", "attack._target_=my_attack.Mine", "samples=4"]
    finished = []
    for version in (1, 1, 2):
        Path("my_helper.py").write_text("import my_words\n")
        Path("my_words.py").write_text(f"VERSION = {version}\n")
        monkeypatch.setattr(source_code, "_first_seen", {})  # as in a new process
        finished.append("already finished" in cli(*job))
    for module in ("my_attack", "my_helper", "my_words"):
        del sys.modules[module]
    assert finished == [False, True, False]


def test_an_edit_to_textwards_own_source_changes_every_key(tmp_path, monkeypatch):
    before, files = content_key([]), source_code._files
    (tmp_path / "pwws.py").write_text("edited = True\n")
    edited = {"textward/attacks/recipes/pwws.py": tmp_path / "pwws.py"}
    assert edited.keys() <= files("textward").keys()
    monkeypatch.setattr(source_code, "_files", lambda *given: files(*given) | edited)
    monkeypatch.setattr("textward.runs.keys.own_code", source_code.own_code.__wrapped__)
    assert content_key([]) != before


def test_under_slurm_a_training_resumes_only_from_its_own_folder(cli, monkeypatch):
    cli(*TRAIN, "output_dir=expected", "cache_dir=one")
    cli(*TRAIN, "seed=1", "output_dir=other")
    shutil.copy("other/last.ckpt", "hpc_ckpt_1.ckpt")
    for name, value in {"NTASKS": "4", "JOB_NAME": "job", "JOB_ID": "7", "PROCID": "0", "LOCALID": "0"}.items():
        monkeypatch.setenv(f"SLURM_{name}", value)
    printed = cli(*TRAIN, "output_dir=found", "cache_dir=two")
    assert same_weights(textward.load("expected"), textward.load("found"))
    assert "start it with srun" in printed
