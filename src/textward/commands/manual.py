"""A verb's `--help`."""

import dataclasses
import inspect
from importlib import import_module

from textward.commands.overrides import groups


def manual(verb: str, about: str, example: str) -> str:
    options = import_module(f"textward.commands.{verb}").SPEC
    lines = [about, "", f"  textward {verb} {example}"]
    single_job = verb not in ("study", "report")
    if groups(verb):
        lines += ["", "Choices (each has settings, as in attack.max_rate=0.1):" if single_job else "Choices:"]
    lines += [f"  {group}={'|'.join(choices)}" for group, choices in groups(verb).items()]
    lines += ["", "Options:"]
    notes = "\n".join(inspect.cleandoc(cls.__doc__ or "").partition("Args:")[2] for cls in options.__mro__)
    about_each = dict(line.strip().split(": ", 1) for line in notes.splitlines() if ": " in line)
    for field in dataclasses.fields(options):
        if "read" in field.metadata:  # a choice, listed above
            continue
        default = "..." if field.default is dataclasses.MISSING else field.default
        lines.append(f"  {f'{field.name}={default}':26}{about_each.get(field.name, '')}")
    ending = "-m sweeps over comma-separated values, as in -m seed=0,1,2."
    return "\n".join([*lines, "", ending if single_job else inspect.cleandoc(options.__doc__).partition("\n\n")[0]])
