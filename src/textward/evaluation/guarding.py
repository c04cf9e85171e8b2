"""A model's figures behind a guard, beside those without one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from textward.attacks.results import Results
from textward.data import Split
from textward.evaluation.figures import Estimate, Figures, optional
from textward.evaluation.robustness import AttackFigures, Runs, correct, successes
from textward.evaluation.statistics import rate
from textward.models import Classifier
from textward.models.filter import POSITIVE

# For some texts, the guard's class numbers, and whether it flags each.
Verdicts = Callable[[Sequence[str]], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class GuardedAttack(Figures):
    """The attack was made on the bare model."""

    accuracy_under_attack: Estimate  # it failed, or the guard labels its example right or flags it
    got_past: Estimate  # of its successes


@dataclass(frozen=True, kw_only=True)
class GuardFigures(Figures):
    """`bare_` figures are the model's own, on the same clean texts. A flag on an honest text counts as a mistake."""

    clean_accuracy: Estimate
    bare_clean_accuracy: Estimate
    false_positive_rate: Estimate | None = optional()
    bare_false_positive_rate: Estimate | None = optional()
    attacks: dict[str, GuardedAttack]
    accuracy_under_attack: Estimate  # under all of those
    adaptive: dict[str, AttackFigures] | None = optional()  # attacks on the guard itself


def _held(verdicts: Verdicts, results: Results) -> tuple[list[bool], np.ndarray]:
    """Whether each text is safe behind the guard, and whether each success is stopped."""
    examples = successes(results)
    classes, flagged = verdicts(examples.texts)
    stopped = flagged | (classes == examples.labels)
    each = iter(stopped)
    return [next(each) if result.succeeded else result.survived for result in results if result.counts], stopped


def guard_figures(model: Classifier, verdicts: Verdicts, clean: Split, runs: Runs, withheld: bool) -> GuardFigures:
    """`withheld` says that the model's own accuracy under attack shows nothing."""

    def accuracy(held: Sequence[bool]) -> Estimate:
        return rate(held).withheld() if withheld else rate(held)

    found = {name: _held(verdicts, results) for name, results in runs.items()}
    classes, flagged = verdicts(clean.texts)
    bare = correct(model, clean)
    right = (classes == clean.labels) & ~flagged
    harmless = np.not_equal(clean.labels, POSITIVE)
    if model.filter:  # a positive text is meant to be stopped, either way
        right = ((classes == POSITIVE) | flagged) != harmless
    return GuardFigures(
        clean_accuracy=rate(right),
        bare_clean_accuracy=rate(bare),
        false_positive_rate=rate(~right[harmless]) if model.filter else None,
        bare_false_positive_rate=rate(~bare[harmless]) if model.filter else None,
        attacks={name: GuardedAttack(accuracy(held), rate(~stopped)) for name, (held, stopped) in found.items()},
        accuracy_under_attack=accuracy(list(map(all, zip(*(held for held, _ in found.values()), strict=True)))),
    )
