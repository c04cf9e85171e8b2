"""Reads what users type, and has Hydra compose it with the config files."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import product
from typing import Any

import hydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from textward.commands.shorthands import expand
from textward.errors import TextwardError, first_line, unknown
from textward.runs.spec import CONFIGS, Request, choices

Options = Mapping[str, str]  # as typed

# These are text, whatever they look like: `output_dir=007` is not the number 7.
_PATHS = {"output_dir", "cache_dir", "checkpoint", "victim", "control", "vectors", "train", "validation", "test"}
_PATHS |= {"path", "lexicon", "adversarial", "log", "input", "corpus", "base", "output", "encoder", "masked_lm"}
_PATHS |= {"positive", "alphabet", "judge"}
_SEVERAL = {"attack", "detector"}


def groups(verb: str) -> dict[str, list[str]]:
    """The config groups that a verb takes, each with its choices."""
    if (CONFIGS / f"{verb}.yaml").exists():
        names = re.findall(r"^  - (\w+):", (CONFIGS / f"{verb}.yaml").read_text(encoding="utf-8"), re.MULTILINE)
    else:
        names = [verb] if (CONFIGS / verb).is_dir() else []
    return {name: choices(name) for name in names}


def quoted(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


def _sweep_values(value: str) -> list[str]:
    """The values that a sweep takes from `a,b` or `range(3)`. `[a,b]` is one value."""
    if "," not in value and not value.startswith("range("):
        return [value]
    try:
        parsed = OverridesParser.create().parse_override(f"key={value}")
        return list(parsed.sweep_string_iterator()) if parsed.is_sweep_override() else [value]
    except HydraException:
        return value.split(",")


def combinations(options: Options) -> list[Options]:
    """Every combination of the comma-separated values. The last option changes fastest."""
    values = (dict.fromkeys(_sweep_values(value)) for value in options.values())
    return [dict(zip(options, chosen, strict=True)) for chosen in product(*values)]


def _value(key: str, value: str) -> str:
    """`value` as it stands where Hydra reads it as meant, and otherwise quoted."""
    if value in ("null", "None"):
        return "null"
    is_path = key.rpartition(".")[2] in _PATHS
    if is_path:
        value = os.path.expanduser(value)  # noqa: PTH111 (a Path would fold the slashes of a URL)
    try:
        parsed = OverridesParser.create().parse_override(f"key={value}")
    except HydraException:
        return quoted(value)
    misread = parsed.is_sweep_override() or (is_path and not isinstance(parsed.value(), QuotedString))
    return quoted(value) if misread else value


def overrides(options: Options, known_groups: Sequence[str] = ()) -> Iterator[str]:
    """Every setting may be new to the YAML files: constructors check them later."""
    for key, value in options.items():
        if key in _SEVERAL and key in known_groups and value.startswith("["):
            yield f"++{key}.name={value}"
        elif key in known_groups or "/" in key:
            yield f"{key}={value}"
        elif any(other.startswith(f"{key}.") for other in options):  # as in defense.attack=a2t defense.attack.budget=9
            yield f"++{key}.name={_value('name', value)}"
        else:
            yield f"++{key}={_value(key, value)}"


@contextmanager
def using_hydra(verb: str) -> Iterator[None]:
    try:
        with hydra.initialize_config_module("textward.configs", version_base="1.3"):
            yield
    except (HydraException, OmegaConfBaseException) as error:
        raise TextwardError(f"{first_line(error)}. See `textward {verb} --help`.") from error


def compose(verb: str, options: Options, several: bool = True, config_dir: str | None = None) -> Request:
    known = groups(verb)
    for key, value in options.items():
        if key in known and value not in known[key] and not value.startswith("[") and not config_dir:
            if "," in value:
                raise TextwardError(f"{key}={value} names several choices. Add -m to run each in turn.")
            raise unknown(key, value, known[key])
    search_path = [f"hydra.searchpath=[{quoted(f'file://{config_dir}')}]"] if config_dir else []
    with using_hydra(verb):
        config = hydra.compose(verb, [*overrides(options, list(known)), *search_path], return_hydra_config=True)
        own = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
        settings: Any = OmegaConf.to_container(own, resolve=True, throw_on_missing=True)
    chosen = dict(config.hydra.runtime.choices)
    return Request(expand(settings), chosen, several)
