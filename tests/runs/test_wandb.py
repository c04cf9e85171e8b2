import json
import os
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import pytest
import yaml
from helpers import SMALL, write_splits
from wandb.sdk.launch.sweeps.utils import create_sweep_command, create_sweep_command_args

REPOSITORY = Path(__file__).parents[2]
QUICK = [*(f"model.{name}={value}" for name, value in SMALL.items()), "trainer.max_epochs=2", "samples=60"]
QUICK += ["model.min_count=2"]  # of so few rows, five share too few words to learn from
SWEEPS = {
    name: yaml.safe_load((files("textward.configs") / f"sweep/rat_{name}.yaml").read_text())
    for name in ("grid", "bayes")
}


def agent_command(sweep, values):
    """The command line that `wandb agent` builds, by its own functions."""
    parts = create_sweep_command_args({"args": {name: {"value": value} for name, value in values.items()}})
    parts |= {"env": ["/usr/bin/env"], "interpreter": [sys.executable], "program": [str(REPOSITORY / sweep["program"])]}
    return [word for part in create_sweep_command(sweep["command"]) for word in parts.get(part[2:-1], [part])]


def sent(folder):
    return [path.read_bytes() for path in sorted(Path(folder).glob("**/offline-run-*/*.wandb"))]


@pytest.mark.parametrize("name", SWEEPS)
def test_the_sweep_files_meet_the_schema_of_the_server(name):
    config = pytest.importorskip("sweeps.config")
    assert not config.schema_violations_from_proposed_config(SWEEPS[name])
    assert config.schema_violations_from_proposed_config(SWEEPS[name] | {"method": "guess"})


def test_agents_that_start_together_share_one_pool_and_log_the_metric(small_data, mr, tmp_path):
    write_splits(small_data / "imdb", train=mr["train"].sample(1500, 0), test=mr["test"].sample(100, 0))

    def start(sweep, trr, run_id):
        command = [*agent_command(SWEEPS[sweep], {"defense.trr": trr, "defense.wrr": 0.25}), *QUICK]
        environment = os.environ | {"WANDB_SWEEP_ID": "abc", "WANDB_RUN_ID": run_id, "OMP_NUM_THREADS": "1"}
        return subprocess.Popen(
            command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )

    agents = [start("grid", 0.125, "first"), start("bayes", 0.4375219, "second")]
    printed = "".join(agent.communicate()[0] for agent in agents)
    assert [agent.returncode for agent in agents] == [0, 0], printed
    assert printed.count("Plain victim: cached") == 1
    assert len(list(tmp_path.glob("runs/cache/pool-*"))) == 1
    for path in tmp_path.glob("runs/*/results.json"):
        record = json.loads(path.read_text())
        kept = record["training"]["kept"]
        assert kept[SWEEPS["grid"]["metric"]["name"]] == (kept["val/accuracy"] + kept["val/transfer_accuracy"]) / 2
        assert record["data"]["split"] == "validation"

    # A second sweep over the same grid trains nothing, but its run still gets the figures.
    assert "already finished" in start("grid", 0.125, "third").communicate()[0]
    logs = sent(tmp_path)
    assert len(logs) == 3
    for key in (
        b"val/tradeoff",
        b"defense.trr",
        b"attack.guided.max_rate",
        b"detect/msp/auc",
        b"roc/msp/guided",
        b"examples",
    ):
        assert all(key in log for log in logs), key
    assert not any(b"model.ckpt" in log.replace(b"/model.ckpt", b"") for log in logs)


def test_each_job_of_a_sweep_is_a_run_and_nothing_is_sent_unasked(cli, small_data):
    job = ["train", *QUICK, "attack=guided", "callbacks=none", "detector=none"]
    cli(*job)
    assert not sent(".")
    cli(*job, "-m", "seed=0,1", "logger=wandb", "logger.checkpoint=true", "output_dir=grid")
    assert [b"model.ckpt" in log.replace(b"/model.ckpt", b"") for log in sent("grid")] == [True, True]
    tables = [json.loads(path.read_text()) for path in Path("grid").glob("**/files/media/table/examples*.json")]
    assert len(tables) == 2
    assert all(row[1] != row[2] and row[3] != row[4] for table in tables for row in table["data"])
