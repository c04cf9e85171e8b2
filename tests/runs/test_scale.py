"""Several ranks, and Hydra's launchers. All processes are on this machine."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import SMALL, free_port

import textward
from textward import ranks
from textward.datamodules.batches import LengthSampler
from textward.runs.distributed import on_ranks

pytestmark = pytest.mark.usefixtures("small_data")
# Each rank draws its own dropout.
EXACT = [
    *(f"model.{name}={value}" for name, value in (SMALL | {"dropout": 0, "pooling": "sum"}).items()),
    "trainer.precision=32-true",
]
TINY = [*EXACT, "data.train_size=100", "trainer.max_epochs=1", "callbacks=none"]


def results(folder):
    return json.loads(Path(folder, "results.json").read_text(encoding="utf-8"))


def rows(log):
    return [(r.index, r.original, r.outcome, r.text) for r in textward.read_attacks(log)]


@pytest.mark.parametrize(("size", "count"), [(33, 2), (64, 3), (70, 4), (5, 4)])
def test_ranks_split_every_batch_without_losing_or_repeating_a_text(size, count):
    lengths = np.arange(size) % 7
    shares = [[batch for _, batch in LengthSampler(lengths, 16, 0, 1, rank, count)] for rank in range(count)]
    assert len(set(map(len, shares))) == 1
    assert all(batch for share in shares for batch in share)
    assert sorted(row for share in shares for batch in share for row in batch) == list(range(size))


def test_two_ranks_give_the_result_of_one(cli):
    options = ["defense=rat", "defense.attack=guided", "defense.attack.precision=float32", "data.batch_size=31"]
    options += ["attack=guided", "attack.precision=float32", "samples=45", "control=false", "detector=[restore,msp]"]
    options += ["callbacks.attack=guided", "callbacks.attack.precision=float32", "callbacks.samples=79"]
    options += ["confident_score=null", "trainer.max_epochs=2"]
    for name, devices in (("one", 1), ("two", 2)):
        printed = cli("train", *EXACT, *options, f"trainer.devices={devices}", f"output_dir={name}")
        assert printed.count("Outputs") == 1
    first, second = (textward.load(name).network.state_dict() for name in ("one", "two"))
    torch.testing.assert_close(first, second, atol=2e-3, rtol=0)
    one, two = results("one"), results("two")
    assert one["clean_accuracy"] == two["clean_accuracy"]
    assert one["pool"] == two["pool"]
    assert rows("one/attacks/guided.jsonl") == rows("two/attacks/guided.jsonl")
    for ours, theirs in zip(one["training"]["history"], two["training"]["history"], strict=True):
        assert ours == pytest.approx(theirs, abs=2e-3)
    assert "detect/msp/auc" in ours
    assert two["detectors"]["restore"]["guided"]["auc"] == pytest.approx(one["detectors"]["restore"]["guided"]["auc"])
    assert sorted(os.listdir("one")) == sorted(os.listdir("two"))
    assert "LOCAL_RANK" not in os.environ


def test_each_rank_does_its_share_and_a_failure_ends_the_run():
    def work():
        found = ranks.shared(range(5), lambda own: [(item, torch.distributed.get_rank()) for item in own])
        assert found == [(0, 0), (1, 1), (2, 0), (3, 1), (4, 0)]
        if not ranks.is_first():
            raise textward.TextwardError("Out of luck")
        ranks.wait()

    with pytest.raises(textward.TextwardError, match="Another rank has stopped: Out of luck"):
        on_ranks(2, work)


def test_ranks_that_slurm_has_started_share_an_attack(cli, checkpoint_path):
    command = ["attack", f"checkpoint={checkpoint_path}", "attack.precision=float32", "samples=21"]
    cli(*command, "output_dir=one")
    slurm = {"SLURM_NTASKS": "2", "SLURM_STEP_NUM_TASKS": "2", "SLURM_NODEID": "0", "GLOO_SOCKET_IFNAME": "lo"}
    slurm |= {"SLURM_NTASKS_PER_NODE": "2", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free_port())}
    tasks = [
        subprocess.Popen(
            [sys.executable, "-m", "textward", *command, "devices=2", "output_dir=two"],
            env=os.environ | slurm | {"SLURM_PROCID": rank, "SLURM_LOCALID": rank},
            stdout=subprocess.PIPE,
        )
        for rank in "01"
    ]
    assert [bool(task.communicate(timeout=200)[0]) for task in tasks] == [True, False]
    assert rows("one/attacks/pwws.jsonl") == rows("two/attacks/pwws.jsonl")


def test_a_sweep_goes_through_submitit(cli):
    launcher = ["hydra/launcher=submitit_local", "hydra.launcher.timeout_min=5"]
    folders = textward.run(["train", "-m", *launcher, *TINY, "evaluate=false", "seed=0,1"])
    assert [results(folder)["seed"] for folder in folders] == [0, 1]
    assert len(list(Path("runs/launches").glob("*/.submitit/*/*_log.out"))) == 2


def test_a_study_goes_through_joblib_and_a_failed_job_is_named(cli):
    launcher = ["hydra/launcher=joblib", "hydra.launcher.n_jobs=2"]
    cli("study", "study=architectures", "size=toy", "output_dir=there", *launcher)
    launched = next(Path("runs/launches").glob("*/multirun.yaml")).read_text()
    assert "joblib" in launched
    assert "task=range(2)" in launched
    cli("study", "study=architectures", "size=toy", "output_dir=here", "cache_dir=other")
    there, here = ([job["record"]["clean_accuracy"] for job in results(name)["jobs"]] for name in ("there", "here"))
    assert there == pytest.approx(here, abs=0.04)
    printed = cli("train", "-m", *launcher, *TINY, "evaluate=false", "model.hidden_size=8,-1", status=1)
    assert "1 of 2 jobs failed. The first: Bad value model.hidden_size=-1" in printed
