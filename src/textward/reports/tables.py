"""A record's figures as tables."""

from collections.abc import Iterator, Mapping, Sequence

from textward.evaluation.detection import DetectionFigures, DetectorFigures
from textward.evaluation.record import DataSummary, Progress, Record, steps_done
from textward.evaluation.robustness import AttackFigures, ClassFigures, Robustness
from textward.evaluation.transfer import Imported, Transfer, Victim
from textward.reports.filter_tables import filter_table, guard_table, kinds_table, threshold_table
from textward.reports.table import Table, estimate, number, p_value
from textward.storage import Json

_TRAINING_ROWS = 10

ByDetector = Mapping[str, Mapping[str, DetectionFigures]]


def _training(progress: Progress) -> Table:
    rows = [row for row in progress.history if "val/accuracy" in row]
    rows = [row for row in rows if row in rows[-_TRAINING_ROWS:] or row["step"] == progress.step]
    columns = {
        "Epoch": [f"{row['epoch']} *" if row["step"] == progress.step else str(row["epoch"]) for row in rows],
        "Steps": [f"{steps_done(row):,}" for row in rows],
    }
    for name in dict.fromkeys(name for row in rows for name in row):
        if name.startswith(("val/", "detect/")) or (name.startswith("attack/") and name.endswith("/success_rate")):
            heading = name.partition("/")[2].replace("/", "\n").replace("_", "\n")
            columns[heading] = [number(row.get(name), ".3f") for row in rows]
    note = "* The checkpoint kept. metrics.csv has every row."
    if (tradeoff := progress.kept.get("val/tradeoff")) is not None:
        note += f" Its val/tradeoff, the mean of accuracy and transfer accuracy, is {tradeoff:.3f}."
    return Table("Training, on validation data", columns, note)


def _accuracy(own: Robustness, victim: Victim | None, split: str) -> Table:
    def column(figures: Robustness) -> list[str]:
        return [
            estimate(figures.clean_accuracy),
            *(estimate(attack.accuracy_under_attack) for attack in figures.attacks.values()),
            estimate(figures.worst_case.accuracy_under_attack),
            number(figures.worst_case.curve_area, ".1%").removesuffix("%"),
        ]

    whole = own.worst_case.accuracy_under_attack.count
    counts = {name: row.accuracy_under_attack.count for name, row in own.attacks.items()}
    under = (f"under {name}" if count == whole else f"  {name}, first {count:,}" for name, count in counts.items())
    columns = {"Accuracy, %": ["clean", *under, "worst case", "mean over edit budgets"], "This model": column(own)}
    note = f"{own.clean_accuracy.count:,} clean and {whole:,} attacked {split} texts; 95% intervals in brackets."
    if min(counts.values()) < whole:
        note += " Each stage of the cascade was also run alone, on fewer texts."
    if own.filter:
        note += f" Only '{own.filter.positive}' texts are attacked, so accuracy under attack is recall."
    if own.target_class is not None:
        note += f" The attacks aim for the class '{own.target_class}', so its own texts are not counted."
    if victim:
        columns["Plain victim"] = column(victim)
        note += f" Paired with the victim: clean {p_value(victim.clean_p_value)},"
        note += f" worst case {p_value(victim.worst_case_p_value)}."
    return Table("Clean, and with each model itself attacked", columns, note)


def _per_class(classes: Mapping[str, ClassFigures]) -> Table:
    rows = classes.values()
    columns = {
        "Class": list(classes),
        "Clean, %": [estimate(row.accuracy) for row in rows],
        "Texts": [f"{row.accuracy.count:,}" for row in rows],
        "Worst case, %": [estimate(row.accuracy_under_attack) for row in rows],
        "Attacked": [f"{row.accuracy_under_attack.count:,}" for row in rows],
    }
    return Table("Each class", columns, "The share of a class's texts that the model labels right.")


def _transfer(transfer: Mapping[str, Transfer], attacks: Mapping[str, AttackFigures]) -> Table:
    rows = transfer.values()
    columns = {
        "Accuracy, %": list(transfer),
        "Re-attack": [estimate(attacks[name].accuracy_under_attack) if name in attacks else "-" for name in transfer],
        "Transfer": [estimate(row.accuracy) for row in rows],
        "Unattacked": [estimate(row.unattacked_accuracy) for row in rows],
        "Control": [estimate(row.control.control_accuracy) if row.control else "-" for row in rows],
        "Examples": [f"{row.accuracy.count:,}" for row in rows],
    }
    note = "Only re-attack is robustness. Transfer is accuracy on examples that fool the plain victim. "
    note += "Unattacked is accuracy on the same texts before the attack, which is its ceiling. "
    if any(row.control for row in rows):
        note += "The control, another plain model, shows what those examples yield with no defense."
    else:
        note += "No control was run, and even an undefended model resists many such examples: see the option control."
    return Table("Re-attack beside transfer", columns, note)


def _attacks(attacks: Mapping[str, AttackFigures]) -> Table:
    rows = list(attacks.values())
    columns = {
        "Attack": list(attacks),
        "Success, %": [estimate(row.success_rate) for row in rows],
        "Changed": [number(row.words_changed, ".1%") for row in rows],
        "Queries": [number(row.queries, ",.0f") for row in rows],
        "Covered": [number(row.coverage, ".0%") for row in rows],
        "Unattackable": [str(row.outcomes["unattackable"]) for row in rows],
        "Out of budget": [str(row.outcomes["out_of_budget"]) for row in rows],
        "Errors": [str(row.outcomes["error"]) for row in rows],
    }
    settings = {name: row.settings or {} for name, row in attacks.items()}
    caps = dict.fromkeys(f"{own['max_rate'] or 1:.0%}" for own in settings.values())
    lexicons = dict.fromkeys(str(row.lexicon) for row in rows)
    note = f"At most {' or '.join(caps)} of words changed, or one word; lexicon {'; '.join(lexicons)}."
    note += " Covered is the share of words that have candidates."
    threats: dict[str, list[str]] = {}
    for name, row in attacks.items():
        if row.threat:
            threats.setdefault(row.threat, []).append(name)
    note += "".join(f" {', '.join(names)}: {threat}" for threat, names in threats.items())
    if any(row.accepted for row in rows):
        note += " Natural is a model's estimate of the share of examples in which people would accept every swap."
    if "standard" in settings:
        note += f" standard is version {settings['standard']['version']}."
    return Table("Attacks", columns | _quality(rows), note)


def _quality(rows: Sequence[AttackFigures]) -> dict[str, list[str]]:
    columns = {
        "SIM": [number(row.meaning.similarity, ".3f") for row in rows if row.meaning],
        "LA": [number(row.grammar.acceptability.value, ".1%") for row in rows if row.grammar],
        "Natural": [number(row.accepted.naturalness, ".0%") for row in rows if row.accepted],
    }
    return {title: cells for title, cells in columns.items() if cells}


def _imported(row: Imported) -> Table:
    columns = {
        "Examples": [f"{row.accuracy.count:,}"],
        "Right, %": [estimate(row.accuracy)],
        "Originals right, %": [estimate(row.original_accuracy)],
        "Changed": [number(row.words_changed, ".1%")],
    }
    note = "This model's accuracy on the successful attacks in the file. That is transfer, not robustness."
    return Table("Imported examples", columns | _quality([row]), note, labels=0)


def _detection(detectors: ByDetector, paired: bool) -> Table:
    first = next(iter(detectors.values()))
    columns = {"AUC": list(first)}
    for name, rows in detectors.items():
        columns[name] = [estimate(row.auc, 1, ".2f") for row in rows.values()]
    columns["Examples"] = [f"{row.auc.count:,}" for row in first.values()]
    against = "their originals" if paired else "other clean texts"
    note = f"Successful attacks against {against}. 0.5 is chance; a dash means too few examples."
    return Table("Detection", columns, note)


def _thresholds(detectors: ByDetector) -> Table:
    rows = [row for attacks in detectors.values() for row in attacks.values()]
    points = [(row.tpr_at_fpr or {}).values() for row in rows]
    columns = {
        "Detector": [detector for detector, attacks in detectors.items() for _ in attacks],
        "Attack": [attack for attacks in detectors.values() for attack in attacks],
        "TPR": [number(row.tpr.value if row.tpr else None, ".2f") for row in rows],
        "FPR": [number(row.fpr.value if row.fpr else None, ".2f") for row in rows],
        "F1": [number(row.f1, ".2f") for row in rows],
        "Held": [number(row.guarded_accuracy.value if row.guarded_accuracy else None, ".2f") for row in rows],
        "TPR at FPR\n1, 5, 10%": [" ".join(f"{value:.2f}" for value in values) or "-" for values in points],
    }
    note = "Held is the accuracy of model and detector together: the attack failed, or was flagged."
    return Table("Detectors at their thresholds", columns, note, labels=2)


def _costs(detectors: Mapping[str, DetectorFigures]) -> Table:
    rows = detectors.values()
    columns = {
        "Detector": list(detectors),
        "Clean, right and not flagged, %": [estimate(row.guarded_clean_accuracy) for row in rows],
        "ms a text": [f"{1000 * row.seconds_per_text:.3g}" for row in rows],
    }
    adaptive = [row.evaded.adaptive if row.evaded else {} for row in rows]
    for attack in dict.fromkeys(attack for attacks in adaptive for attack in attacks):
        cells = [estimate(attacks[attack].success_rate) if attack in attacks else "-" for attacks in adaptive]
        columns[f"Adaptive {attack}, success, %"] = cells
    ending = "." if any(adaptive) else ", and can do far better: see the option adaptive."
    return Table("What detectors cost", columns, f"An adaptive attack knows the detector{ending}")


def _calibration(detectors: Mapping[str, Json]) -> Table:
    rows = detectors.values()
    columns = {
        "Detector": list(detectors),
        "Threshold": [f"{row['threshold']:.4g}" for row in rows],
        "Set for": ["best F1" if row["threshold_by"] == "f1" else f"FPR {100 * row['fpr']:g}%" for row in rows],
        "Clean texts": [f"{row['clean_count']:,}" for row in rows],
    }
    return Table("Calibration", columns, "model.ckpt holds these. `textward evaluate` measures them on other texts.")


def data_summary(data: DataSummary) -> str:
    origins = {split: f" ({origin})" for split, origin in data.origins.items()}
    rows = ", ".join(f"{count:,} {split}{origins.get(split, '')}" for split, count in data.rows.items())
    overlap = f" Texts in both train and test: {data.train_test_overlap:,}." if data.train_test_overlap else ""
    return f"Data: {data.name}, from {data.source}. Rows: {rows}.{overlap}"


def tables(record: Record) -> Iterator[Table]:
    if record.trained:
        yield _training(record.trained.training)
    if record.robustness:
        if record.robustness.filter:
            yield filter_table(record.robustness.filter)
            yield threshold_table(record.robustness.filter)
        yield _accuracy(record.robustness, record.victim, record.data.split)
        if record.robustness.per_class:
            yield _per_class(record.robustness.per_class)
        if record.transfer:
            yield _transfer(record.transfer, record.robustness.attacks)
        yield _attacks(record.robustness.attacks)
        yield from (kinds_table(row.kinds) for row in record.robustness.attacks.values() if row.kinds)
        if record.guard:
            yield guard_table(record.guard, record.robustness)
    if record.imported:
        yield _imported(record.imported)
    if record.detectors:
        yield _detection(record.detectors, record.config["paired"])
    if record.detectors and record.detection:
        yield _thresholds(record.detectors)
        yield _costs(record.detection)
    if record.calibration:
        yield _calibration(record.calibration)
