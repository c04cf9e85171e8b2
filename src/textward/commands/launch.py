"""Has Hydra compose a verb's config, and runs the verb once for each job."""

import os
import sys
import tempfile
from importlib import import_module
from pathlib import Path
from typing import Any

import hydra
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from textward.commands.memory import keep_freed_memory
from textward.commands.overrides import for_hydra, is_sweep
from textward.errors import TextwardError, first_line


class _Stop(BaseException):
    """Carries a user's error past Hydra, which would print its own account of it and go on with a sweep."""


def launch(verb: str, arguments: list[str]) -> None:
    keep_freed_memory()
    overrides, typed = for_hydra(verb, arguments), sys.argv
    # So that `_target_` finds a user's module under `textward` as it does under `python train.py`.
    sys.path.append(str(Path.cwd()))
    # Hydra would otherwise print errors itself, with tracebacks.
    os.environ["HYDRA_FULL_ERROR"] = "1"

    @hydra.main(config_path="pkg://textward.configs", config_name=verb, version_base="1.3")
    def job(config: DictConfig) -> None:
        plain: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
        try:
            import_module(f"textward.commands.{verb}").run(plain, is_sweep(arguments))
        except (TextwardError, OSError) as error:
            raise _Stop(error) from error

    with tempfile.TemporaryDirectory() as scratch:
        sys.argv = [typed[0], f"hydra.sweep.dir='{scratch}'", *overrides]
        try:
            job()
        except _Stop as stop:
            raise stop.args[0] from stop.args[0].__cause__
        except (HydraException, OmegaConfBaseException) as error:
            raise TextwardError(f"{first_line(error)}. See `textward {verb} --help`.") from error
        finally:
            sys.argv = typed
