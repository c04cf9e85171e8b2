"""What a report says first."""

from dataclasses import dataclass
from typing import NamedTuple

from textward.evaluation.doubts import no_verdict
from textward.evaluation.figures import Estimate
from textward.evaluation.filtering import FilterFigures
from textward.evaluation.record import Record
from textward.evaluation.robustness import Robustness
from textward.evaluation.transfer import Transfer, Victim
from textward.reports.table import number


@dataclass(frozen=True)
class Card:
    label: str
    value: str
    detail: str


class Area(NamedTuple):
    auc: float
    detector: str
    attack: str


def _card(label: str, figure: Estimate, more: str = "") -> Card:
    if figure.interval is None:
        return Card(label, "-", "not shown")
    low, high = figure.interval
    return Card(label, f"{figure.value:.1%}", f"{100 * low:.1f} to {100 * high:.1f}, on {figure.count:,} texts{more}")


def best_detector(record: Record) -> Area | None:
    """Of the detectors' worst AUCs, the highest."""
    worst = []
    for detector, attacks in (record.detectors or {}).items():
        areas = [Area(row.auc.value, detector, attack) for attack, row in attacks.items() if row.auc.value is not None]
        if areas:
            worst.append(min(areas, key=lambda area: area.auc))
    return max(worst, key=lambda area: area.auc, default=None)


def main_transfer(record: Record) -> tuple[str, Transfer] | None:
    """Transfer under `pwws`, as in the RAT paper, or else under the attack with most examples."""
    rows = [(name, figures) for name, figures in (record.transfer or {}).items() if figures.accuracy.count]
    return max(rows, key=lambda row: (row[0] == "pwws", row[1].accuracy.count), default=None)


def cards(record: Record) -> list[Card]:
    if not record.robustness:
        accuracy = record.kept.get("val/accuracy")
        return [] if accuracy is None else [Card("Validation accuracy", f"{accuracy:.1%}", "of the checkpoint kept")]
    found = [
        _card("Clean accuracy", record.robustness.clean_accuracy),
        _card("Under attack", record.robustness.worst_case.accuracy_under_attack),
    ]
    if filtering := record.robustness.filter:
        found = [
            _card("Recall", filtering.recall),
            _card("Recall under attack", filtering.recall_under_attack),
            _card("False positives", filtering.false_positive_rate),
        ]
    if record.guard and record.guard.accuracy_under_attack.value is not None:
        found.append(_card("Under attack, with a guard", record.guard.accuracy_under_attack))
    if transfer := main_transfer(record):
        attack, figures = transfer
        control = f"; control {figures.control.control_accuracy.value:.1%}" if figures.control else ""
        found.append(_card(f"Transfer, {attack}", figures.accuracy, control))
    if best := best_detector(record):
        detail = f"the best detector, {best.detector}, at its worst: {best.attack}"
        found.append(Card("Detection AUC", f"{best.auc:.2f}", detail))
    return found


def _beside_victim(own: Robustness, victim: Victim) -> str:
    ours = own.worst_case.accuracy_under_attack.value
    theirs = victim.worst_case.accuracy_under_attack.value
    if ours is None or theirs is None or victim.worst_case == own.worst_case:
        return ""
    comparison = f"{100 * abs(ours - theirs):.1f} points {'above' if ours > theirs else 'below'}"
    if (victim.worst_case_p_value or 0) >= 0.05:
        comparison = "not significantly different from"
    return f" That is {comparison} the plain model's {theirs:.1%}."


def _weakest_class(own: Robustness) -> str:
    under_attack = {name: row.accuracy_under_attack.value for name, row in own.per_class.items()}
    held = {name: value for name, value in under_attack.items() if value is not None}
    if len(held) < 2:
        return ""
    weakest = min(held, key=held.__getitem__)
    return f" The weakest class under attack is '{weakest}', at {held[weakest]:.1%}."


def _of_a_filter(figures: FilterFigures) -> str:
    caught = f"{number(figures.recall.value, '.1%')} of the '{figures.positive}' texts"
    false_alarms = figures.false_positive_rate.value
    others = "" if false_alarms is None else f", and raises {false_alarms:.1%} of the others"
    return f"At a threshold of {figures.threshold:g}, the filter catches {caught}{others}."


def verdict(record: Record) -> str:
    own = record.robustness
    if not own:
        return "This run did not evaluate the model."
    worst = own.worst_case
    clean = own.clean_accuracy.value
    opening = "The texts have no labels." if clean is None else f"The model is right on {clean:.1%} of clean texts."
    if own.filter:
        opening = _of_a_filter(own.filter)
    if worst.curve is None:
        return f"{opening} {no_verdict(str(worst.withheld))}"
    holds = "It keeps its prediction" if clean is None else "It is right"
    holds = "It catches" if own.filter else f"{holds} on"
    may = f"change up to {worst.curve.budget[-1]:.0%} of the words, or one word"
    if "padding" in own.attacks:
        may = "add harmless text" if len(own.attacks) == 1 else f"{may}, or add harmless text"
    text = f"{opening} {holds} {worst.accuracy_under_attack.value:.1%} when an attacker may {may}."
    if own.target_class is not None:
        text += f" That is of the texts in other classes than '{own.target_class}', which the attacker aims for."
    if record.victim:
        text += _beside_victim(own, record.victim)
    text += _weakest_class(own)
    if main_transfer(record):
        text += " Transfer is accuracy on examples made against the plain model, which is not robustness."
    return text
