"""Turns what users type into overrides that Hydra accepts."""

import os
import re
from pathlib import Path

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException

from textward import configs
from textward.errors import TextwardError, unknown

_FLAGS = {"-m", "--multirun", "--resolve"}
_FLAGS_WITH_VALUE = {"-c", "--cfg", "-cd", "--config-dir"}
# These are text, whatever they look like: `output_dir=007` is not the number 7.
_PATHS = {"output_dir", "cache_dir", "checkpoint", "victim", "control", "vectors", "train", "validation", "test"}
_SEVERAL = {"attack", "detector"}


def groups(verb: str) -> dict[str, list[str]]:
    """The config groups that a verb takes, each with its choices."""
    root = Path(configs.__file__).parent
    names = re.findall(r"^  - (\w+):", (root / f"{verb}.yaml").read_text(encoding="utf-8"), re.MULTILINE)
    return {name: sorted(file.stem for file in (root / name).glob("*.yaml")) for name in names}


def is_sweep(arguments: list[str]) -> bool:
    return bool({"-m", "--multirun"} & set(arguments))


def for_hydra(verb: str, arguments: list[str]) -> list[str]:
    """Overrides first, then flags. Every setting may be new to the YAML files: constructors check them later."""
    known, sweep = groups(verb), is_sweep(arguments)
    overrides, flags, rest = [], [], iter(arguments)
    for argument in rest:
        key, equals, value = argument.lstrip("+").partition("=")
        if argument in _FLAGS or (key in _FLAGS_WITH_VALUE and equals):
            flags.append(argument)
        elif argument in _FLAGS_WITH_VALUE:
            flags += [argument, next(rest, "")]
        elif not equals or not re.fullmatch(r"[\w./]+", key, re.ASCII):
            raise TextwardError(f"Cannot read '{argument}'. Write options as name=value, as in defense.trr=0.25.")
        elif key in _SEVERAL and key in known and value.startswith("["):
            overrides.append(f"++{key}.name={value}")
        elif key in known or "/" in key:
            overrides.append(f"{key}={value}")
        else:
            overrides.append(f"++{key}={_value(key, value, sweep)}")
    if not any(flag.startswith(("-cd", "--config-dir")) for flag in flags):
        _check_choices(overrides, known, sweep)
    return overrides + flags


def _check_choices(overrides: list[str], known: dict[str, list[str]], sweep: bool) -> None:
    for key, _, value in (override.partition("=") for override in overrides):
        if key in known:
            if "," in value and not sweep:
                raise TextwardError(f"{key}={value} names several choices. Add -m to run each in turn.")
            for choice in value.split(","):
                if choice not in known[key]:
                    raise unknown(key, choice, known[key])


def _value(key: str, value: str, sweep: bool) -> str:
    """`value` as it stands where Hydra reads it as meant, and otherwise quoted."""
    if value in ("null", "None"):
        return "null"
    is_path = key.rpartition(".")[2] in _PATHS
    if is_path:
        value = os.path.expanduser(value)  # noqa: PTH111 (a Path would fold the slashes of a URL)
    try:
        parsed = OverridesParser.create().parse_override(f"key={value}")
        if sweep if parsed.is_sweep_override() else (not is_path or isinstance(parsed.value(), QuotedString)):
            return value
    except HydraException:
        pass
    parts = value.split(",") if sweep else [value]
    return ",".join(QuotedString(part, Quote.single).with_quotes() for part in parts)
