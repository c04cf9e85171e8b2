import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import write_splits

from textward.attacks.log import read_log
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
    assert won and (model.predict([r.text for r in won]) != [r.label for r in won]).all()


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


def test_a_users_own_attack_plugs_in(cli, checkpoint_path):
    Path("my_attack.py").write_text(
        "from textward.attacks import Attack, Claim\n"
        "class First(Attack):\n"
        "    def search(self, target):\n"
        "        for index, words in target.candidates.items():\n"
        "            yield Claim(((index, words[0]),))\n"
    )
    cli("attack", f"checkpoint={checkpoint_path}", "attack._target_=my_attack.First", "output_dir=a")
    assert results("a")["attacks"]["first"]["outcomes"]["success"] > 0


def test_users_text_stays_text_in_the_report(cli, checkpoint_path, small_data, sample):
    marked = Split([f"<script>alert(1)</script> {text} <img src=x>" for text in sample.texts], sample.labels)
    write_splits(small_data / "mr", test=marked)
    cli("evaluate", f"checkpoint={checkpoint_path}", *SMALL, "output_dir=a")
    page = Path("a/report.html").read_text(encoding="utf-8")
    assert "&lt;img src=x&gt;" in page and "<ins>" in page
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
    assert "defense=at|" in cli("train", "--help") and "samples=500" in cli("attack", "-h")
    script = "import sys; from textward.commands.cli import main; main(); assert 'torch' not in sys.modules"
    assert b"evaluate" in subprocess.check_output([sys.executable, "-c", script, "--help"])
