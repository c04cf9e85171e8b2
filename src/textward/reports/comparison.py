"""Several runs side by side."""

from collections.abc import Mapping
from typing import Any

from textward.evaluation.record import Record
from textward.evaluation.statistics import paired_p_value
from textward.reports.plots import Records
from textward.reports.table import Table, estimate, number, p_value
from textward.reports.verdict import best_detector, main_transfer
from textward.storage import Json


def flatten(values: Mapping[str, Any], joiner: str, prefix: str = "") -> Json:
    """One level of names. In a list of methods, each goes under its own name."""
    flat: Json = {}
    for name, value in values.items():
        if isinstance(value, list) and value and all(isinstance(item, Mapping) for item in value):
            value = {str(item.get("name", place)): item for place, item in enumerate(value)}
        flat |= flatten(value, joiner, prefix + name + joiner) if isinstance(value, Mapping) else {prefix + name: value}
    return flat


def _trial(record: Record) -> object:
    """What two runs must share for their accuracy under attack to compare."""
    attacks = record.robustness.attacks if record.robustness else {}
    return record.sample, {name: attack.settings for name, attack in attacks.items()}


def _against(record: Record, first: Record) -> str:
    if record is first or not record.sample or _trial(record) != _trial(first):
        return "-"
    ours, theirs = (run.robustness.worst_case.held() if run.robustness else [] for run in (record, first))
    return p_value(paired_p_value(ours, theirs)) if ours and theirs else "-"


def _cells(record: Record, first: Record) -> dict[str, str]:
    own = record.robustness
    transfer = main_transfer(record)
    best = best_detector(record)
    return {
        "Clean, %": estimate(own.clean_accuracy) if own else "-",
        "Under attack, %": estimate(own.worst_case.accuracy_under_attack) if own else "-",
        "Paired with the first": _against(record, first),
        "Transfer, %": f"{estimate(transfer[1].accuracy)} {transfer[0]}" if transfer else "-",
        "Detection AUC": f"{best.auc:.2f} {best.detector}" if best else "-",
        "val/accuracy": number(record.kept.get("val/accuracy"), ".3f"),
        "val/tradeoff": number(record.kept.get("val/tradeoff"), ".3f"),
    }


def comparison(runs: Records) -> Table:
    first = max(runs.values(), key=lambda record: bool(record.robustness))
    rows = [_cells(record, first) for record in runs.values()]
    columns = {"Run": list(runs)} | {name: [row[name] for row in rows] for name in rows[0]}
    note = "95% intervals in brackets. Detection is the best detector's worst AUC. Transfer is not robustness."
    return Table("Comparison", {name: cells for name, cells in columns.items() if set(cells) != {"-"}}, note)


def differences(runs: Records) -> Table:
    """The settings that some of the runs give different values."""
    configs = [flatten(record.config, ".") for record in runs.values()]
    columns = {"Run": list(runs)}
    for name in dict.fromkeys(name for config in configs for name in config):
        if len({str(config[name]) for config in configs if name in config}) > 1 and not name.endswith("_dir"):
            columns[name] = [str(config.get(name, "-")) for config in configs]
    return Table("Settings that differ", columns)


def cautions(runs: Records) -> list[str]:
    evaluated = [record for record in runs.values() if record.robustness]
    if any(_trial(record) != _trial(evaluated[0]) for record in evaluated):
        return ["These runs were not all attacked on the same texts with the same attacks, so compare them with care."]
    return []
