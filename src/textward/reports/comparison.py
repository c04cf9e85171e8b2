"""Several runs side by side."""

from collections.abc import Mapping
from typing import Any

from textward.evaluation.statistics import paired_p_value
from textward.reports.plots import Runs
from textward.reports.tables import Record, Table, estimate, number, p_value
from textward.reports.verdict import best_detector, main_transfer


def flatten(values: Mapping[str, Any], joiner: str, prefix: str = "") -> dict[str, Any]:
    """One level of names. In a list of methods, each goes under its own name."""
    flat: dict[str, Any] = {}
    for name, value in values.items():
        if isinstance(value, list) and value and all(isinstance(item, Mapping) for item in value):
            value = {str(item.get("name", place)): item for place, item in enumerate(value)}
        flat |= flatten(value, joiner, prefix + name + joiner) if isinstance(value, Mapping) else {prefix + name: value}
    return flat


def _trial(record: Record) -> Any:
    """What two runs must share for their accuracy under attack to compare."""
    return record.get("sample"), {name: attack["settings"] for name, attack in record["attacks"].items()}


def _against(record: Record, first: Record) -> str:
    if record is first or "sample" not in record or _trial(record) != _trial(first):
        return "-"
    if not (record["worst_case"]["survivors"] and first["worst_case"]["survivors"]):
        return "-"
    return p_value(paired_p_value(*([c == "1" for c in r["worst_case"]["survivors"]] for r in (record, first))))


def _evaluated(runs: Runs) -> list[Record]:
    return [record for record in runs.values() if "worst_case" in record]


def comparison(runs: Runs) -> Table:
    records, first = list(runs.values()), next(iter(_evaluated(runs)), {})
    kept = [record.get("training", {}).get("kept", {}) for record in records]
    transfers, detectors = map(main_transfer, records), map(best_detector, records)
    columns = {
        "Run": list(runs),
        "Clean, %": [estimate(record, "clean_accuracy") for record in records],
        "Under attack, %": [estimate(record.get("worst_case", {}), "accuracy_under_attack") for record in records],
        "Paired with the first": [_against(record, first) for record in records],
        "Transfer, %": [f"{estimate(found[1], 'accuracy')} {found[0]}" if found else "-" for found in transfers],
        "Detection AUC": [f"{found[2]:.2f} {found[0]}" if found else "-" for found in detectors],
        **{name: [number(row.get(name), ".3f") for row in kept] for name in ("val/accuracy", "val/tradeoff")},
    }
    note = "95% intervals in brackets. Detection is the best detector's worst AUC. Transfer is not robustness."
    return Table("Comparison", {name: cells for name, cells in columns.items() if set(cells) != {"-"}}, note)


def differences(runs: Runs) -> Table:
    """The settings that some of the runs give different values."""
    configs = [flatten(record["config"], ".") for record in runs.values()]
    columns = {"Run": list(runs)}
    for name in dict.fromkeys(name for config in configs for name in config):
        if len({str(config[name]) for config in configs if name in config}) > 1 and not name.endswith("_dir"):
            columns[name] = [str(config.get(name, "-")) for config in configs]
    return Table("Settings that differ", columns)


def cautions(runs: Runs) -> list[str]:
    evaluated = _evaluated(runs)
    if any(_trial(record) != _trial(evaluated[0]) for record in evaluated):
        return ["These runs were not all attacked on the same texts with the same attacks, so compare them with care."]
    return []
