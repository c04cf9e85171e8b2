"""Turns a command line into specs, and runs its verb once for each."""

import argparse
import shlex
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from pathlib import Path

import yaml

from textward.commands.launchers import launch, prepare_process, split_launcher
from textward.commands.overrides import combinations, compose
from textward.commands.verbs import VERBS
from textward.errors import TextwardError, unknown
from textward.runs.spec import Request
from textward.runs.weights_and_biases import under_agent
from textward.settings import read_options


def _flags(arguments: list[str]) -> tuple[argparse.Namespace, list[str]]:
    """Those of Hydra's flags that apply here, and the other arguments."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("-m", "--multirun", action="store_true")
    parser.add_argument("-c", "--cfg", choices=["job"])
    parser.add_argument("--resolve", action="store_true")
    parser.add_argument("-cd", "--config-dir", type=lambda folder: str(Path(folder).absolute()))
    try:
        return parser.parse_known_args(arguments)
    except argparse.ArgumentError as error:
        raise TextwardError(f"Cannot read the {error}.") from error


def _run_job(verb: str, request: Request) -> Path:
    module = import_module(f"textward.commands.{verb}")
    return module.run(module.SPEC.of(request))


def dispatch(verb: str, arguments: list[str]) -> list[Path]:
    prepare_process()
    if verb in ("study", "report"):  # these are not single jobs for Hydra to compose
        return [import_module(f"textward.commands.{verb}").main(arguments)]
    flags, rest = _flags(arguments)
    launcher, options = split_launcher(read_options(rest))
    sweep = flags.multirun or bool(launcher)
    jobs = combinations(options) if sweep else [options]
    requests = [compose(verb, job, sweep or under_agent(), flags.config_dir) for job in jobs]
    if flags.cfg:
        print(yaml.safe_dump_all((request.config for request in requests), sort_keys=False), end="")
        return []
    tasks = [partial(_run_job, verb, request) for request in requests]
    return launch(verb, launcher, tasks) if launcher else [task() for task in tasks]


def run(command: str | Sequence[str]) -> list[Path]:
    """Run what would follow `textward` on a command line, and return what it wrote: a path for each job."""
    words = shlex.split(command) if isinstance(command, str) else list(map(str, command))
    verb, *arguments = words or [""]
    if verb not in VERBS:
        raise unknown("command", verb, VERBS)
    return dispatch(verb, arguments)
