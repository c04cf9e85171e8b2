"""Has Hydra compose a verb's config, and runs the verb once for each job."""

import os
import shlex
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from textward.commands.cli import VERBS
from textward.commands.config import Request
from textward.commands.overrides import for_hydra, is_sweep
from textward.commands.shorthands import expand
from textward.commands.weights_and_biases import under_agent
from textward.errors import TextwardError, first_line, unknown


class _Stop(BaseException):
    """Carries a user's error past Hydra, which would print its own account of it and go on with a sweep."""


@contextmanager
def _explained(verb: str) -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException) as error:
        raise TextwardError(f"{first_line(error)}. See `textward {verb} --help`.") from error


def _request(config: DictConfig, choices: Any, sweep: bool) -> Request:
    plain: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
    return Request(expand(plain, choices), dict(choices), sweep)


def compose(verb: str, arguments: list[str]) -> Request:
    """One of several jobs, as if `arguments` had been typed."""
    with _explained(verb), hydra.initialize_config_module("textward.configs", version_base="1.3"):
        config = hydra.compose(verb, for_hydra(verb, arguments), return_hydra_config=True)
        own = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
        return _request(own, config.hydra.runtime.choices, sweep=True)


def launch(verb: str, arguments: list[str]) -> list[Path]:
    # So that `_target_` finds a user's module under `textward` as it does under `python train.py`.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    if verb in ("study", "report"):  # these are not single jobs for Hydra to compose
        return [import_module(f"textward.commands.{verb}").main(arguments)]
    overrides, typed, folders = for_hydra(verb, arguments), sys.argv, []
    # Hydra would otherwise print errors itself, with tracebacks.
    os.environ["HYDRA_FULL_ERROR"] = "1"

    @hydra.main(config_path="pkg://textward.configs", config_name=verb, version_base="1.3")
    def job(config: DictConfig) -> None:
        request = _request(config, HydraConfig.get().runtime.choices, is_sweep(arguments) or under_agent())
        try:
            folders.append(import_module(f"textward.commands.{verb}").run(request))
        except (TextwardError, OSError) as error:
            raise _Stop(error) from error

    with tempfile.TemporaryDirectory() as scratch, _explained(verb):
        sys.argv = [typed[0], f"hydra.sweep.dir='{scratch}'", *overrides]
        try:
            job()
        except _Stop as stop:
            raise stop.args[0] from stop.args[0].__cause__
        finally:
            sys.argv = typed
    return folders


def run(command: str | Sequence[str]) -> list[Path]:
    """Run what would follow `textward` on a command line, and return what it wrote: a path for each job."""
    verb, *arguments = (shlex.split(command) if isinstance(command, str) else list(map(str, command))) or [""]
    if verb not in VERBS:
        raise unknown("command", verb, VERBS)
    return launch(verb, arguments)
