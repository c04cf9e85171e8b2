"""Hands jobs to Hydra's launchers: joblib, or submitit on Slurm."""

import sys
import time
import uuid
from collections.abc import Callable, Sequence
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from hydra.core.global_hydra import GlobalHydra

from textward.commands.overrides import Options, overrides, quoted, using_hydra
from textward.errors import TextwardError
from textward.runs.allocator import keep_freed_memory
from textward.runs.distributed import claim_gpu


def prepare_process() -> None:
    # So that `_target_` finds a user's module under `textward` as it does under `python train.py`.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    claim_gpu()


def split_launcher(options: Options) -> tuple[Options, Options]:
    """The options of a launcher, which are none if jobs are to run here, and the rest."""
    launcher = {key: value for key, value in options.items() if key.startswith(("hydra/", "hydra."))}
    rest = {key: value for key, value in options.items() if key not in launcher}
    name = launcher.get("hydra/launcher", "basic")
    plugin = name.partition("_")[0]
    if plugin in ("joblib", "submitit") and not any(distributions(name=f"hydra-{plugin}-launcher")):
        raise TextwardError(f'hydra/launcher={name} needs a plug-in. Run pip install ".[launchers]".')
    return ({} if name == "basic" else launcher), rest


def launch[T](verb: str, launcher: Options, tasks: Sequence[Callable[[], T]]) -> list[T]:
    """What each task gives. One's error does not stop the others."""

    def run_task(config: Any) -> T | TextwardError:
        keep_freed_memory()
        prepare_process()
        try:
            return tasks[config.task]()
        except (TextwardError, OSError) as error:
            return TextwardError(str(error))

    # Other machines must see this folder, and Slurm's logs go there.
    folder = Path("runs/launches", f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:4]}").absolute()
    sweep = [f"hydra.sweep.dir={quoted(str(folder))}", *overrides(launcher), f"+task=range({len(tasks)})"]
    with using_hydra(verb):
        instance: Any = GlobalHydra.instance().hydra
        batches = instance.multirun("common", run_task, sweep, with_log_configuration=False)
    outcomes = [returned.return_value for batch in batches for returned in batch]
    if errors := [outcome for outcome in outcomes if isinstance(outcome, TextwardError)]:
        raise TextwardError(f"{len(errors)} of {len(outcomes)} jobs failed. The first: {errors[0]}")
    return outcomes
