"""Options that stand for settings of a job's attacks: `lexicon.path` and `constraints`."""

from collections.abc import Mapping
from typing import Any

from textward.attacks.recipes.standard import FREE
from textward.errors import TextwardError
from textward.storage import Json

# Where a job may name an attack, besides `attack` itself.
_ELSEWHERE = (("defense", "attack"), ("callbacks", "attack"))


def _with(selection: Any, **settings: Any) -> Json:
    return settings | (dict(selection) if isinstance(selection, Mapping) else {"name": selection})


def expand(config: Json, choices: Mapping[str, str]) -> Json:
    if "attack" not in config:
        return config
    config = dict(config)
    if "constraints" in config:
        config["attack"] = _with(config["attack"], constraints=config.pop("constraints"))
    default = choices.get("attack") == "default" and config["attack"].get("name") == "standard"
    if "lexicon" in config:
        lexicon = config.pop("lexicon")
        if not isinstance(lexicon, Mapping) or list(lexicon) != ["path"]:
            raise TextwardError("Name a lexicon as lexicon.path=FILE.")
        named = [(group, key) for group, key in _ELSEWHERE if config.get(group, {}).get(key)]
        for group, key in named:
            config[group] = config[group] | {key: _with(config[group][key], lexicon=lexicon["path"])}
        if not (default and named):
            config["attack"] = _with(config["attack"], lexicon=lexicon["path"])
    # The default is `standard`, which fixes its settings. A user who changes one gets the same stages, by another name.
    if default and config["attack"].keys() - {"name", *FREE}:
        config["attack"] = config["attack"] | {"name": "cascade"}
    return config
