"""Kills, full disks, shared caches and limits."""

import json
import multiprocessing
import os
import random
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import SMALL, bag_of_words, same_weights

import textward
from textward.models import checkpoint
from textward.text.document import MAX_CHARACTERS

pytestmark = pytest.mark.usefixtures("small_data")
MODEL = [*(f"model.{name}={value}" for name, value in SMALL.items()), "data.train_size=300"]
TRAIN = ["train", *MODEL, "defense=rat", "defense.extra=0.5", "callbacks=none", "evaluate=false"]
# Forked from a server that has imported everything, a process starts in a moment.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["textward.commands.study", "textward.lightning_modules", "torch._dynamo"])

# Runs a command, and kills it outright at its nth look at a file. `exec`, since this module cannot be imported by name.
CHILD = """
import os, resource, signal, sys, torch
from textward.commands.cli import main
os.chdir(folder)
os.environ.update(environment)
torch.set_num_threads(1)
sys.stdout = sys.stderr = open(log, "w", buffering=1)
seen = []
def look(event, given):
    is_work = not str(given[0]).startswith((sys.prefix, sys.base_prefix, "/proc")) if given else False
    if event in ("open", "os.rename") and is_work and not str(given[0]).endswith((".py", ".pyc", ".xz")):
        seen.append(event)
        if len(seen) == moment:
            os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(look)
if room:
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
sys.argv = ["textward", *arguments]
main()
print("\\nlooks", len(seen))
"""


def start(arguments, moment=None, room=None, log="log"):
    given = {"folder": os.getcwd(), "environment": dict(os.environ), "arguments": list(map(str, arguments))}  # noqa: PTH109
    process = PROCESSES.Process(target=exec, args=(CHILD, given | {"moment": moment, "room": room, "log": log}))
    process.start()
    return process


def finish(arguments, **settings):
    (process := start(arguments, **settings)).join()
    return process.exitcode


def survive_kills(whole, killed, done=lambda: False):
    """Run `whole`. Then kill `killed` at random moments of its work, again and again, and let it finish."""
    assert finish(whole) == 0, Path("log").read_text()
    looks, rng = int(Path("log").read_text().split()[-1]), random.Random(0)
    moments = [round(looks * rng.uniform(0.15 + step / 8, 0.3 + step / 8)) for step in range(4)]
    statuses = [finish(killed, moment=moment) for moment in moments if not done()]
    assert statuses.count(-signal.SIGKILL) >= 2, Path("log").read_text()
    assert set(statuses) <= {0, -signal.SIGKILL}, Path("log").read_text()
    if 0 not in statuses and not done():
        assert finish(killed) == 0, Path("log").read_text()


def test_training_and_its_pool_survive_kills(cli):
    survive_kills([*TRAIN, "output_dir=a", "cache_dir=c1"], [*TRAIN, "output_dir=b", "cache_dir=c2"])
    assert same_weights(textward.load("a"), textward.load("b"))
    assert Path("a/metrics.csv").read_text() == Path("b/metrics.csv").read_text()
    assert not list(Path().rglob("*.tmp"))


def test_an_attack_survives_kills(cli, checkpoint_path):
    command = ["attack", f"checkpoint={checkpoint_path}", "samples=160"]
    survive_kills([*command, "output_dir=a"], [*command, "output_dir=b"])
    whole, killed = (textward.read_attacks(f"{name}/attacks/pwws.jsonl") for name in "ab")
    assert [(r.outcome, r.text) for r in whole] == [(r.outcome, r.text) for r in killed]


def test_a_prediction_survives_kills(cli, checkpoint_path, mr):
    Path("in.txt").write_text("\n".join(mr["train"].texts * 3), encoding="utf-8")
    command = ["predict", f"checkpoint={checkpoint_path}", "detector=none", "input=in.txt"]
    survive_kills([*command, "output=a.csv"], [*command, "output=b.csv"], Path("b.csv").exists)
    assert Path("a.csv").read_bytes() == Path("b.csv").read_bytes()
    assert not Path(".a.csv.partial").exists()
    assert "b.csv already exists" in cli(*command, "output=b.csv", status=1)


def test_a_stopped_prediction_does_only_the_rest_and_clears_up(cli, checkpoint_path, mr, monkeypatch):
    Path("in.txt").write_text("\n".join(mr["train"].texts), encoding="utf-8")
    command = ["predict", f"checkpoint={checkpoint_path}", "detector=none", "input=in.txt", "output=a.csv"]
    batches, judge = [], textward.Guard.judge

    def stop_at_the_third(guard, texts):
        batches.append(len(texts))
        if len(batches) == 3:
            raise KeyboardInterrupt
        return judge(guard, texts)

    monkeypatch.setattr(textward.Guard, "judge", stop_at_the_third)
    cli(*command, status=130)
    assert not Path("a.csv").exists()
    cli(*command)
    assert sum(batches) - batches[2] == len(mr["train"])
    assert sorted(os.listdir()) == ["a.csv", "in.txt"]


def test_a_study_survives_kills(cli):
    command = ["study", "study=architectures", "size=toy"]
    survive_kills([*command, "output_dir=a", "cache_dir=c1"], [*command, "output_dir=b", "cache_dir=c2"])
    assert Path("a/tables/main.csv").read_text() == Path("b/tables/main.csv").read_text()


def test_a_full_disk_leaves_no_damaged_file_and_two_runs_share_a_cache(cli):
    assert finish([*TRAIN, "output_dir=a"], room=50_000) == 1
    assert "free space" in Path("log").read_text()
    assert "Traceback" not in Path("log").read_text()
    assert not list(Path().rglob("*.ckpt"))
    assert not list(Path().rglob("*.tmp"))
    runs = [start([*TRAIN, f"output_dir={name}"], log=f"{name}.log") for name in "ab"]
    assert [run.join() or run.exitcode for run in runs] == [0, 0]
    assert same_weights(textward.load("a"), textward.load("b"))
    assert sum("Plain victim: cached" in Path(f"{name}.log").read_text() for name in "ab") == 1


def test_a_full_disk_is_named_when_a_model_is_saved(model, tmp_path):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, before[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            checkpoint.save(model, tmp_path / "out" / "model.ckpt")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert not os.listdir(tmp_path / "out")


@pytest.mark.parametrize("name", ["in.txt", "in.jsonl"])
def test_a_text_past_the_limit_is_refused_by_its_line(name, cli, checkpoint_path, model):
    texts = ["good", "x" * (MAX_CHARACTERS + 1)]
    Path(name).write_text("\n".join(texts if name == "in.txt" else (json.dumps({"text": text}) for text in texts)))
    command = ["predict", f"checkpoint={checkpoint_path}", "detector=none", f"input={name}", "output=a.csv"]
    assert f"Line 2 of {name} has over 1,000,000 characters" in cli(*command, status=1)
    assert os.listdir() == [name]
    with pytest.raises(textward.TextwardError, match=r"texts\[1\] has over"):
        model.predict(texts)


@pytest.mark.parametrize("recipe", ["pwws", "deepwordbug"])  # the second fetches candidates a word at a time
def test_too_many_candidates_cost_that_text_alone(recipe):
    calls, texts = [], ["good " * 100_000, "good"]
    long, short = textward.attack(bag_of_words({"good": 0.0001}, -0.00005, calls), texts, [1, 1], recipe)
    assert long.outcome == "error"
    assert "the limit is 200,000" in long.error
    assert short.succeeded
    assert sum(len(text) > 100 for text in calls) == 1


def test_ctrl_c_stops_a_command_even_inside_an_import_that_would_swallow_it(tmp_path):
    (tmp_path / "torch.py").write_text(
        "import signal\ntry:\n    signal.raise_signal(signal.SIGINT)\nexcept BaseException:\n    pass\n"
    )
    done = subprocess.run(
        [sys.executable, "-m", "textward", "train"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a shell's background jobs ignore Ctrl-C
        timeout=60,
    )
    assert (done.returncode, done.stderr) == (130, "textward: Stopped. The same command resumes the run.\n")


def test_a_cache_that_cannot_be_written_is_noticed_before_training(cli, monkeypatch):
    monkeypatch.setattr("textward.runs.training.Training.fit", None)
    Path("file").touch()
    assert "Cannot write to cache_dir=file/cache" in cli("train", *MODEL, "cache_dir=file/cache", status=1)
