"""A record's figures as tables, for the terminal and the report alike."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

Record = Mapping[str, Any]

_TRAINING_ROWS = 10


@dataclass(frozen=True)
class Table:
    title: str
    columns: dict[str, list[str]]
    note: str = ""
    labels: int = 1  # how many columns name the rows

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*self.columns.values(), strict=True))


def number(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)


def estimate(figures: Record, name: str, scale: int = 100, form: str = ".1f") -> str:
    if figures.get(name) is None:
        return "-"
    value, low, high = (format(scale * x, form) for x in (figures[name], *figures[f"{name}_interval"]))
    return f"{value} ({low}-{high})"


def p_value(value: float | None) -> str:
    if value is None:
        return "not tested"
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"


def _training(record: Record) -> Table:
    rows = [row for row in record["training"]["history"] if "val/accuracy" in row]
    chosen = record["training"]["step"]
    rows = [row for row in rows if row in rows[-_TRAINING_ROWS:] or row["step"] == chosen]
    columns = {
        "Epoch": [f"{row['epoch']}{' *' * (row['step'] == chosen)}" for row in rows],
        "Steps": [f"{row['step'] + 1:,}" for row in rows],
    }
    for name in dict.fromkeys(name for row in rows for name in row):
        if name.startswith(("val/", "detect/")) or name.endswith("/success_rate"):
            heading = name.partition("/")[2].replace("/", "\n").replace("_", "\n")
            columns[heading] = [number(row.get(name), ".3f") for row in rows]
    note = "* The checkpoint kept. metrics.csv has every row."
    if (tradeoff := record["training"].get("kept", {}).get("val/tradeoff")) is not None:
        note += f" Its val/tradeoff, the mean of accuracy and transfer accuracy, is {tradeoff:.3f}."
    return Table("Training, on validation data", columns, note)


def _accuracy(record: Record) -> Table:
    def column(figures: Record) -> list[str]:
        return [
            estimate(figures, "clean_accuracy"),
            *(estimate(attack, "accuracy_under_attack") for attack in figures["attacks"].values()),
            estimate(figures["worst_case"], "accuracy_under_attack"),
            number(figures["worst_case"]["curve_area"], ".1%").removesuffix("%"),
        ]

    whole = record["worst_case"]["accuracy_under_attack_count"]
    counts = {name: row["accuracy_under_attack_count"] for name, row in record["attacks"].items()}
    under = (f"under {name}" if count == whole else f"  {name}, first {count:,}" for name, count in counts.items())
    names = ["clean", *under, "worst case", "mean over edit budgets"]
    columns = {"Accuracy, %": names, "This model": column(record)}
    note = (
        f"{record['clean_accuracy_count']:,} clean and {record['worst_case']['accuracy_under_attack_count']:,} "
        f"attacked {record['data']['split']} texts; 95% intervals in brackets."
    )
    if min(counts.values()) < whole:
        note += " Each stage of the cascade was also run alone, on fewer texts."
    if record.get("target_class") is not None:
        note += f" The attacks aim for the class '{record['target_class']}', so its own texts are not counted."
    if victim := record.get("victim"):
        columns["Plain victim"] = column(victim)
        note += f" Paired with the victim: clean {p_value(victim['clean_p_value'])},"
        note += f" worst case {p_value(victim['worst_case_p_value'])}."
    return Table("Clean, and with each model itself attacked", columns, note)


def _per_class(record: Record) -> Table:
    rows = record["per_class"].values()
    columns = {
        "Class": list(record["per_class"]),
        "Clean, %": [estimate(row, "accuracy") for row in rows],
        "Texts": [f"{row['accuracy_count']:,}" for row in rows],
        "Worst case, %": [estimate(row, "accuracy_under_attack") for row in rows],
        "Attacked": [f"{row['accuracy_under_attack_count']:,}" for row in rows],
    }
    return Table("Each class", columns, "The share of a class's texts that the model labels right.")


def _transfer(record: Record) -> Table:
    rows = record["transfer"]
    columns = {
        "Accuracy, %": list(rows),
        "Re-attack": [estimate(record["attacks"].get(name, {}), "accuracy_under_attack") for name in rows],
        "Transfer": [estimate(row, "accuracy") for row in rows.values()],
        "Control": [estimate(row, "control_accuracy") for row in rows.values()],
        "Examples": [f"{row['accuracy_count']:,}" for row in rows.values()],
    }
    note = "Only re-attack is robustness. Transfer is accuracy on examples that fool the plain victim. "
    if any("control_accuracy" in row for row in rows.values()):
        note += "The control, another plain model, shows what those examples yield with no defense."
    else:
        note += "No control was run, and even an undefended model resists many such examples: see the option control."
    return Table("Re-attack beside transfer", columns, note)


def _attacks(record: Record) -> Table:
    rows = record["attacks"].values()
    columns = {
        "Attack": list(record["attacks"]),
        "Success, %": [estimate(row, "success_rate") for row in rows],
        "Changed": [number(row["words_changed"], ".1%") for row in rows],
        "Queries": [number(row["queries"], ",.0f") for row in rows],
        "Covered": [number(row.get("coverage"), ".0%") for row in rows],
        "Unattackable": [str(row["outcomes"]["unattackable"]) for row in rows],
        "Out of budget": [str(row["outcomes"]["out_of_budget"]) for row in rows],
        "Errors": [str(row["outcomes"]["error"]) for row in rows],
    }
    caps = dict.fromkeys(f"{row['settings']['max_rate'] or 1:.0%}" for row in rows)
    lexicons = dict.fromkeys(row["lexicon"] for row in rows)
    note = f"At most {' or '.join(caps)} of words changed, or one word; lexicon {'; '.join(lexicons)}."
    note += " Covered is the share of words that have candidates."
    if any(row["settings"].get("constraints") == "strict" for row in rows):
        note += " Strict constraints."
    if "standard" in record["attacks"]:
        note += f" standard is version {record['attacks']['standard']['settings']['version']}."
    return Table("Attacks", columns | _quality(list(rows)), note)


def _quality(rows: list[Record]) -> dict[str, list[str]]:
    kinds = (("SIM", "similarity", ".3f"), ("LA", "acceptability", ".1%"))
    return {title: [number(row[key], form) for row in rows] for title, key, form in kinds if key in rows[0]}


def _imported(record: Record) -> Table:
    row = record["imported"]
    columns = {
        "Examples": [f"{row['accuracy_count']:,}"],
        "Right, %": [estimate(row, "accuracy")],
        "Originals right, %": [estimate(row, "original_accuracy")],
        "Changed": [number(row["words_changed"], ".1%")],
    }
    note = "This model's accuracy on the successful attacks in the file. That is transfer, not robustness."
    return Table("Imported examples", columns | _quality([row]), note, labels=0)


def _detection(record: Record) -> Table:
    detectors = record["detectors"]
    first = next(iter(detectors.values()))
    columns = {"AUC": list(first)}
    for name, rows in detectors.items():
        columns[name] = [estimate(row, "auc", 1, ".2f") for row in rows.values()]
    columns["Examples"] = [f"{row['auc_count']:,}" for row in first.values()]
    against = "their originals" if record["config"]["paired"] else "other clean texts"
    note = f"Successful attacks against {against}. 0.5 is chance; a dash means too few examples."
    return Table("Detection", columns, note)


def _thresholds(record: Record) -> Table:
    rows = [(d, attack, row) for d, attacks in record["detectors"].items() for attack, row in attacks.items()]
    columns = {"Detector": [row[0] for row in rows], "Attack": [row[1] for row in rows]}
    for title, key in (("TPR", "tpr"), ("FPR", "fpr"), ("F1", "f1"), ("Held", "guarded_accuracy")):
        columns[title] = [number(row.get(key), ".2f") for *_, row in rows]
    columns["TPR at FPR\n1, 5, 10%"] = [
        " ".join(f"{v:.2f}" for v in row.get("tpr_at_fpr", {}).values()) or "-" for *_, row in rows
    ]
    note = "Held is the accuracy of model and detector together: the attack failed, or was flagged."
    return Table("Detectors at their thresholds", columns, note, labels=2)


def _detectors(record: Record) -> Table:
    rows = record["detection"].values()
    columns = {
        "Detector": list(record["detection"]),
        "Clean, right and not flagged, %": [estimate(row, "guarded_clean_accuracy") for row in rows],
        "ms a text": [f"{1000 * row['seconds_per_text']:.3g}" for row in rows],
    }
    for attack in dict.fromkeys(attack for row in rows for attack in row.get("adaptive", ())):
        columns[f"Adaptive {attack}, success, %"] = [
            estimate(row.get("adaptive", {}).get(attack, {}), "success_rate") for row in rows
        ]
    note = "An adaptive attack knows the detector" + (
        "." if len(columns) > 3 else ", and can do far better: see the option adaptive."
    )
    return Table("What detectors cost", columns, note)


def _calibration(record: Record) -> Table:
    rows = record["calibration"].values()
    columns = {
        "Detector": list(record["calibration"]),
        "Threshold": [f"{row['threshold']:.4g}" for row in rows],
        "Set for": ["best F1" if row["threshold_by"] == "f1" else f"FPR {100 * row['fpr']:g}%" for row in rows],
        "Clean texts": [f"{row['clean_count']:,}" for row in rows],
    }
    return Table("Calibration", columns, "model.ckpt holds these. `textward evaluate` measures them on other texts.")


def data_summary(record: Record) -> str:
    data = record["data"]
    rows = ", ".join(
        f"{count:,} {split}" + (f" ({data['origins'][split]})" if split in data["origins"] else "")
        for split, count in data["rows"].items()
    )
    overlap = f" Texts in both train and test: {data['train_test_overlap']:,}." if data["train_test_overlap"] else ""
    return f"Data: {data['name']}, from {data['source']}. Rows: {rows}.{overlap}"


def tables(record: Record) -> list[Table]:
    parts = [
        ("training", _training),
        ("worst_case", _accuracy),
        ("per_class", _per_class),
        ("transfer", _transfer),
        ("attacks", _attacks),
        ("imported", _imported),
        ("detectors", _detection),
        ("detection", _thresholds),
        ("detection", _detectors),
        ("calibration", _calibration),
    ]
    return [draw(record) for key, draw in parts if record.get(key) is not None]
