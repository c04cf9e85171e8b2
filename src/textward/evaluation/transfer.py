"""Accuracy on examples that were made against another model."""

from dataclasses import dataclass, replace

from textward.attacks.results import Results
from textward.evaluation.figures import Estimate, Figures, inline, optional
from textward.evaluation.robustness import AttackFigures, Robustness, correct, originals, successes
from textward.evaluation.statistics import paired_p_value, rate
from textward.models import Classifier


@dataclass(frozen=True)
class Control(Figures):
    """Another plain model's accuracy: how many examples fail to transfer with no defense at all."""

    control_accuracy: Estimate
    control_p_value: float | None = None


@dataclass(frozen=True, kw_only=True)
class Transfer(Figures):
    accuracy: Estimate
    unattacked_accuracy: Estimate | None = optional()  # on the same texts, which `accuracy` can hardly pass
    control: Control | None = inline("control_accuracy")


@dataclass(frozen=True, kw_only=True)
class Victim(Robustness):
    """The victim's own figures on the same texts, and paired tests against the model's."""

    clean_p_value: float
    worst_case_p_value: float | None


@dataclass(frozen=True, kw_only=True)
class Imported(Transfer, AttackFigures):
    """The figures of another tool's log, and the model's on its texts."""

    original_accuracy: Estimate


def transfer(model: Classifier, results: Results, control: Classifier | None) -> Transfer:
    """On the successes among another model's `results`."""
    fooling = successes(results)
    right = correct(model, fooling)
    unattacked = correct(model, originals([result for result in results if result.succeeded]))
    figures = Transfer(accuracy=rate(right), unattacked_accuracy=rate(unattacked))
    if control is None:
        return figures
    control_right = correct(control, fooling)
    return replace(figures, control=Control(rate(control_right), paired_p_value(right, control_right)))
