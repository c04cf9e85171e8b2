import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import write_splits

import textward
from textward.attacks.log import append_log, read_log
from textward.data import Split

SMALL = ["samples=30", "attack=guided"]


def results(folder):
    return json.loads(Path(folder, "results.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", ["données.ckpt", "a (1).ckpt", "epoch=1.ckpt", "it's, [a] b.ckpt", "007", "a\\b.ckpt"])
def test_ordinary_paths_just_work(cli, checkpoint_path, name):
    shutil.copy(checkpoint_path, name)
    cli("attack", f"checkpoint={name}", *SMALL, f"output_dir={name}0")
    assert len(read_log(f"{name}0/attacks/guided.jsonl")) == 30


def test_saved_examples_fool_the_reloaded_model(cli, checkpoint_path, model):
    cli(
        "attack",
        f"checkpoint={checkpoint_path}",
        "samples=40",
        "attack=[pwws,random]",
        "attack.max_rate=0.5",
        "output_dir=a",
    )
    assert {name: row["settings"]["max_rate"] for name, row in results("a")["attacks"].items()} == {
        "pwws": 0.5,
        "random": 0.5,
    }
    won = [result for result in read_log("a/attacks/pwws.jsonl") if result.succeeded]
    assert won
    assert (model.predict([r.text for r in won]) != [r.label for r in won]).all()


def test_an_edited_checkpoint_gets_a_new_folder(cli, model):
    from textward.models import checkpoint

    for _ in range(2):
        model.network.head.bias.data += 1
        checkpoint.save(model, "model.ckpt")
        cli("attack", "checkpoint=model.ckpt", *SMALL)
    assert len(list(Path("runs").glob("attack-mr-guided-*"))) == 2


def test_data_with_other_classes_is_refused(cli, checkpoint_path, small_data, sample):
    write_splits(small_data / "ag_news", train=sample, test=sample)
    assert "do not match" in cli("evaluate", f"checkpoint={checkpoint_path}", "data=ag_news", status=1)


def test_the_attack_in_the_docs_plugs_in(cli, checkpoint_path):
    page = (Path(__file__).parents[2] / "docs/attacks.md").read_text(encoding="utf-8")
    code = page.partition("## Your own attack")[2].partition("```python\n")[2].partition("```")[0]
    Path("last_first.py").write_text(code, encoding="utf-8")
    cli(
        "attack",
        f"checkpoint={checkpoint_path}",
        "attack._target_=last_first.LastFirst",
        "attack.tries=2",
        "samples=60",
        "output_dir=a",
    )
    row = results("a")["attacks"]["lastfirst"]
    assert len(code.splitlines()) <= 20
    assert row["outcomes"]["success"] > 5
    assert row["settings"]["tries"] == 2


def test_the_default_is_three_families_with_standards_stages_on_a_common_sample(cli, checkpoint_path):
    job = ["evaluate", f"checkpoint={checkpoint_path}", "samples=90", "common_samples=40"]
    cli(*job, "output_dir=a")
    record = results("a")
    counts = {name: row["accuracy_under_attack_count"] for name, row in record["attacks"].items()}
    assert counts == {"standard": 90, "guided": 40, "random": 40, "pwws": 40, "typos": 90, "disguise": 90}
    logs = [textward.read_attacks(f"a/attacks/{family}.jsonl") for family in ("standard", "typos", "disguise")]
    held = [all(result.survived for result in row) for row in zip(*logs, strict=True)]
    assert record["worst_case"]["accuracy_under_attack"] == pytest.approx(sum(held) / 90)
    assert record["detectors"]["msp"]["pwws"]["auc_count"] == record["attacks"]["pwws"]["outcomes"]["success"]
    cli(*job, "attack.max_rate=0.1", "detector=none", "output_dir=b")
    assert next(iter(results("b")["attacks"])) == "cascade"
    assert "fixes max_rate" in cli(*job, "attack=standard", "attack.max_rate=0.1", status=1)


def test_a_lexicon_is_named_and_an_edited_one_is_not_stale(cli, checkpoint_path, model, sample):
    for table in ({"film": ["bore"]}, {"film": ["bore", "mess"], "movie": ["gem"]}):
        Path("my words.json").write_text(json.dumps(table))
        printed = cli("attack", f"checkpoint={checkpoint_path}", "lexicon.path=my words.json")
    assert "my words.json@" in printed
    assert len(list(Path("runs").glob("attack-*"))) == 2
    edits = {edit.new for log in Path("runs").glob("*/attacks/*.jsonl") for r in read_log(log) for edit in r.edits}
    assert edits == {"bore", "mess", "gem"}


def test_a_killed_attack_resumes_and_other_settings_are_refused(cli, checkpoint_path, monkeypatch):
    job = ["attack", f"checkpoint={checkpoint_path}", "attack=deepwordbug", "attack.precision=float32", "samples=200"]
    cli(*job, "output_dir=whole")

    def dying(path, finished):
        append_log(path, finished)
        if len(read_log(path)) > 100:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("textward.attacks.runner.append_log", dying)
        cli(*job, "output_dir=parts", status=130)
    assert "other settings" in cli(*job, "attack.max_rate=0.5", "output_dir=parts", status=1)
    cli(*job, "output_dir=parts")
    whole, parts = ([r.text for r in read_log(f"{name}/attacks/deepwordbug.jsonl")] for name in ("whole", "parts"))
    assert whole == parts


def test_exported_examples_are_imported_and_scored(cli, checkpoint_path, stand_ins):
    quality = [f"similarity={stand_ins['encoder']}", f"acceptability={checkpoint_path}"]
    cli("attack", f"checkpoint={checkpoint_path}", *SMALL, *quality, "output_dir=a")
    cli("export", "log=a/attacks/guided.jsonl", "output=log.csv")
    assert "SIM" in cli(
        "evaluate", f"checkpoint={checkpoint_path}", *SMALL, *quality, "adversarial=log.csv", "output_dir=b"
    )
    ours, imported = results("a")["attacks"]["guided"], results("b")["imported"]
    assert all(imported[key] == ours[key] for key in ("success_rate", "words_changed", "similarity", "acceptability"))
    assert imported["accuracy"] == 0
    assert imported["accuracy_count"] == ours["outcomes"]["success"]
    assert "already exists" in cli("export", "log=a/attacks/guided.jsonl", "output=log.csv", status=1)


def test_users_text_stays_text_in_the_report(cli, checkpoint_path, small_data, sample):
    marked = Split([f"<script>alert(1)</script> {text} <img src=x>" for text in sample.texts], sample.labels)
    write_splits(small_data / "mr", test=marked)
    cli("evaluate", f"checkpoint={checkpoint_path}", *SMALL, "output_dir=a")
    page = Path("a/report.html").read_text(encoding="utf-8")
    assert "&lt;img src=x&gt;" in page
    assert 'class="changed" title=' in page
    assert not [tag for tag in ("<script", "<img", "<link", "http:", "https:") if tag in page]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["evaluate"], "Add checkpoint="),
        (["evaluate", "checkpoint=no.ckpt"], "No checkpoint at no.ckpt"),
        (["evaluate", f"checkpoint={__file__}"], "damaged or is not a checkpoint"),
        (["evalute"], "Did you mean 'evaluate'"),
    ],
)
def test_mistakes_are_named(cli, arguments, message):
    assert message in cli(*arguments, status=1)


def test_help_lists_options_and_the_top_level_needs_no_torch(cli):
    assert "defense=a2t|at|" in cli("train", "--help")
    assert "samples=500" in cli("attack", "-h")
    script = "import sys; from textward.commands.cli import main; main(); assert 'torch' not in sys.modules"
    assert b"evaluate" in subprocess.check_output([sys.executable, "-c", script, "--help"])


def test_a_command_that_loads_lightning_exits_quietly():
    finished = subprocess.run([sys.executable, "-m", "textward", "train", "--help"], capture_output=True, check=True)
    assert b"leaked" not in finished.stderr


@pytest.mark.parametrize("paired", [False, True])
def test_msp_and_a_confident_attack_are_always_shown(paired, cli, checkpoint_path):
    options = ["attack=guided", "detector=textdefense", "samples=20", "calibration_samples=20", f"paired={paired}"]
    cli("evaluate", f"checkpoint={checkpoint_path}", *options, "output_dir=a")
    figures = json.loads(Path("a/results.json").read_bytes())["detectors"]
    shown = {name: list(row) for name, row in figures.items()}
    assert shown == dict.fromkeys(["textdefense", "msp"], ["guided", "guided_confident"])
