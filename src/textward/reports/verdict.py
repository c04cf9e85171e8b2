"""What a report says first."""

from dataclasses import dataclass

from textward.evaluation.doubts import no_verdict
from textward.reports.tables import Record


@dataclass(frozen=True)
class Card:
    label: str
    value: str
    detail: str


def _card(label: str, figures: Record, name: str, more: str = "") -> Card:
    if figures[name] is None:
        return Card(label, "-", "not shown")
    low, high = figures[f"{name}_interval"]
    detail = f"{100 * low:.1f} to {100 * high:.1f}, on {figures[f'{name}_count']:,} texts{more}"
    return Card(label, f"{figures[name]:.1%}", detail)


def best_detector(record: Record) -> tuple[str, str, float] | None:
    """The detector whose worst AUC is highest, the attack that gives that AUC, and the AUC."""
    worst = [
        (detector, *min(aucs.items(), key=lambda item: item[1]))
        for detector, attacks in record.get("detectors", {}).items()
        if (aucs := {attack: figures["auc"] for attack, figures in attacks.items() if figures["auc"] is not None})
    ]
    return max(worst, key=lambda found: found[2], default=None)


def main_transfer(record: Record) -> tuple[str, Record] | None:
    """Transfer under `pwws`, as in the RAT paper, or else under the attack with most examples."""
    rows = [(name, figures) for name, figures in record.get("transfer", {}).items() if figures["accuracy_count"]]
    return max(rows, key=lambda row: (row[0] == "pwws", row[1]["accuracy_count"]), default=None)


def cards(record: Record) -> list[Card]:
    if "worst_case" not in record:
        accuracy = record.get("training", {}).get("kept", {}).get("val/accuracy")
        return [] if accuracy is None else [Card("Validation accuracy", f"{accuracy:.1%}", "of the checkpoint kept")]
    found = [
        _card("Clean accuracy", record, "clean_accuracy"),
        _card("Under attack", record["worst_case"], "accuracy_under_attack"),
    ]
    if transfer := main_transfer(record):
        attack, figures = transfer
        control = f"; control {figures['control_accuracy']:.1%}" if "control_accuracy" in figures else ""
        found.append(_card(f"Transfer, {attack}", figures, "accuracy", control))
    if best := best_detector(record):
        found.append(Card("Detection AUC", f"{best[2]:.2f}", f"the best detector, {best[0]}, at its worst: {best[1]}"))
    return found


def verdict(record: Record) -> str:
    if "worst_case" not in record:
        return "This run did not evaluate the model."
    worst = record["worst_case"]
    clean = record["clean_accuracy"]
    opening = "The texts have no labels." if clean is None else f"The model is right on {clean:.1%} of clean texts."
    if worst.get("withheld"):
        return f"{opening} {no_verdict(worst['withheld'])}"
    holds = "It keeps its prediction" if clean is None else "It is right"
    text = (
        f"{opening} {holds} on {worst['accuracy_under_attack']:.1%} when an attacker may change up to "
        f"{worst['curve']['budget'][-1]:.0%} of the words, or one word."
    )
    if record.get("target_class") is not None:
        text += f" That is of the texts in other classes than '{record['target_class']}', which the attacker aims for."
    victim = record.get("victim")
    if victim and victim["worst_case"] != worst and victim["worst_case_p_value"] is not None:
        theirs = victim["worst_case"]["accuracy_under_attack"]
        gain = worst["accuracy_under_attack"] - theirs
        comparison = f"{100 * abs(gain):.1f} points {'above' if gain > 0 else 'below'}"
        if victim["worst_case_p_value"] >= 0.05:
            comparison = "not significantly different from"
        text += f" That is {comparison} the plain model's {theirs:.1%}."
    classes = record.get("per_class", {})
    held = {name: row["accuracy_under_attack"] for name, row in classes.items() if row["accuracy_under_attack_count"]}
    if len(held) > 1:
        weakest = min(held, key=held.__getitem__)
        text += f" The weakest class under attack is '{weakest}', at {held[weakest]:.1%}."
    if main_transfer(record):
        text += " Transfer is accuracy on examples made against the plain model, which is not robustness."
    return text
