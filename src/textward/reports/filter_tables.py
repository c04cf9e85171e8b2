"""The tables on a filter, on disguises, and on the guard."""

from collections.abc import Mapping

from textward.evaluation.filtering import FilterFigures
from textward.evaluation.guarding import GuardFigures
from textward.evaluation.robustness import Robustness
from textward.reports.table import Table, estimate, number

_THRESHOLDS_SHOWN = (0.1, 0.3, 0.5, 0.7, 0.9)


def filter_table(figures: FilterFigures) -> Table:
    columns = {
        "Recall, %": [estimate(figures.recall)],
        "Recall under attack, %": [estimate(figures.recall_under_attack)],
        "False positives, %": [estimate(figures.false_positive_rate)],
    }
    note = f"Recall is the share of '{figures.positive}' texts that are caught. Only those texts are attacked."
    return Table(f"The filter, at a threshold of {figures.threshold:g}", columns, note, labels=0)


def threshold_table(figures: FilterFigures) -> Table:
    curve = figures.curve
    wanted = (*_THRESHOLDS_SHOWN, figures.threshold)
    rows = [row for row, threshold in enumerate(curve.threshold) if threshold in wanted]
    columns = {
        "Threshold": [f"{curve.threshold[row]:g}" for row in rows],
        "Recall": [number(curve.recall[row], ".1%") for row in rows],
        "False positives": [number(curve.false_positive_rate[row], ".1%") for row in rows],
    }
    return Table("Other thresholds", columns, "On clean texts. To attack the filter at one, give it as threshold=.")


def kinds_table(kinds: Mapping[str, float]) -> Table:
    best_first = sorted(kinds, key=kinds.__getitem__, reverse=True)
    columns = {"Disguise": best_first, "Gets past": [f"{kinds[kind]:.0%}" for kind in best_first]}
    note = "The share of the attack's examples that still get past when all their changed words have that one disguise."
    return Table("Which disguises work", columns, note)


def guard_table(guard: GuardFigures, bare: Robustness) -> Table:
    rows = {"clean accuracy": (guard.bare_clean_accuracy, guard.clean_accuracy)}
    if guard.false_positive_rate and guard.bare_false_positive_rate:
        rows = {"false positives": (guard.bare_false_positive_rate, guard.false_positive_rate)}
    measure = "recall under" if bare.filter else "under"
    for name, row in guard.attacks.items():
        rows[f"{measure} {name}"] = (bare.attacks[name].accuracy_under_attack, row.accuracy_under_attack)
    rows["worst case"] = (bare.worst_case.accuracy_under_attack, guard.accuracy_under_attack)
    columns = {
        "%": list(rows),
        "Bare model": [estimate(without) for without, _ in rows.values()],
        "With the guard": [estimate(guarded) for _, guarded in rows.values()],
    }
    note = (
        "The guard repairs disguises and reads all of a text. A flag stops an attack, and is a mistake on honest text. "
    )
    if guard.adaptive is None:
        return Table("Behind a guard", columns, note + "These attacks did not know of it: see adaptive=guard.")
    adaptive = {f"{measure} {name}": row.accuracy_under_attack for name, row in guard.adaptive.items()}
    columns["Guard attacked"] = [estimate(adaptive.get(name)) for name in rows]
    return Table("Behind a guard", columns, note + "In the last column, the attacks were made on the guard itself.")
