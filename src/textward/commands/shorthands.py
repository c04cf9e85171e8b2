"""Options that stand for settings of a job's attacks: `lexicon.path`, `constraints`, `attack=default` and more."""

from collections.abc import Mapping
from typing import Any

from textward.attacks.recipes.standard import FREE
from textward.errors import TextwardError
from textward.storage import Json

# Where a job may name an attack, besides `attack` itself.
_ELSEWHERE = (("defense", "attack"), ("callbacks", "attack"))
# These ask about one threat, so the default's other families are left out.
_OF_WORD_SWAPS = {"attacks", "candidates", "constraints", "lexicon"}


def _with(selection: Any, **settings: Any) -> Json:
    return settings | (dict(selection) if isinstance(selection, Mapping) else {"name": selection})


def _default_attacks(settings: Json) -> Json:
    """`standard` fixes its settings, so a user who changes one gets the same stages as `cascade`."""
    synonyms = "cascade" if settings.keys() - {"name", *FREE} else "standard"
    if settings.keys() & _OF_WORD_SWAPS:
        return settings | {"name": synonyms}
    return settings | {"name": [synonyms, "typos", "disguise", "padding"], "filters_only": True}


def _protecting_everywhere(config: Json) -> Json:
    """`attack.protect` also binds the defense, the callbacks and the attacks on the victim."""
    protect = config["attack"]["protect"]
    if "defense" in config:
        config["defense"] = {"protect": protect} | config["defense"]
    if config.get("callbacks", {}).get("_target_", "").startswith("textward."):
        attack = _with(config["callbacks"].get("attack") or "guided", protect=protect)
        config["callbacks"] = config["callbacks"] | {"attack": attack}
    if config.get("transfer_attack"):
        config["transfer_attack"] = _with(config["transfer_attack"], protect=protect)
    return config


def expand(config: Json) -> Json:
    if "attack" not in config:
        return config
    config = dict(config)
    if "constraints" in config:
        config["attack"] = _with(config["attack"], constraints=config.pop("constraints"))
    default = config["attack"].get("name") == "default"
    if "lexicon" in config:
        lexicon = config.pop("lexicon")
        if not isinstance(lexicon, Mapping) or list(lexicon) != ["path"]:
            raise TextwardError("Name a lexicon as lexicon.path=FILE.")
        named = [(group, key) for group, key in _ELSEWHERE if config.get(group, {}).get(key)]
        for group, key in named:
            config[group] = config[group] | {key: _with(config[group][key], lexicon=lexicon["path"])}
        if not (default and named):
            config["attack"] = _with(config["attack"], lexicon=lexicon["path"])
    if default:
        config["attack"] = _default_attacks(config["attack"])
    return _protecting_everywhere(config) if config["attack"].get("protect") else config
