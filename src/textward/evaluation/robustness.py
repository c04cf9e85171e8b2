"""Figures from attack results."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from textward.attacks import AttackResult, Outcome
from textward.attacks.results import Results
from textward.data import Split
from textward.evaluation import doubts
from textward.evaluation.figures import Estimate, Figures, inline, optional
from textward.evaluation.filtering import FilterFigures
from textward.evaluation.quality import Acceptability, Naturalness, Similarity
from textward.evaluation.statistics import rate
from textward.models import Classifier
from textward.storage import Json
from textward.threats.threat import edit_budget

Runs = Mapping[str, Results]  # on the same texts, by the attack's name

_CURVE_POINTS = 26


@dataclass(frozen=True, kw_only=True)
class AttackFigures(Figures):
    accuracy_under_attack: Estimate
    success_rate: Estimate  # over the texts that the model first got right
    outcomes: dict[str, int]
    words_changed: float | None
    queries: float | None
    coverage: float | None = None
    withheld: str | None = None  # why there is no accuracy under attack
    settings: Json | None = optional()
    lexicon: str | None = optional()
    threat: str | None = optional()  # what the attacker may do, in a sentence
    kinds: dict[str, float] | None = optional()  # of disguise: the share of the successes that each would give alone
    meaning: Similarity | None = inline("similarity")
    grammar: Acceptability | None = inline("acceptability")
    accepted: Naturalness | None = inline("naturalness")


@dataclass(frozen=True)
class ByWords(Figures):
    words: list[int]
    accuracy: list[float]


@dataclass(frozen=True)
class ByBudget(Figures):
    budget: list[float]
    accuracy: list[float]


@dataclass(frozen=True)
class WorstCase(Figures):
    accuracy_under_attack: Estimate
    survivors: str | None = None  # a 0 or 1 for each text
    by_words: ByWords | None = None
    curve: ByBudget | None = None
    curve_area: float | None = None
    withheld: str | None = None

    def held(self) -> list[bool]:
        return [mark == "1" for mark in self.survivors or ""]


@dataclass(frozen=True)
class ClassFigures(Figures):
    accuracy: Estimate
    accuracy_under_attack: Estimate


@dataclass(frozen=True, kw_only=True)
class Robustness(Figures):
    """One model's accuracy, clean and under attack."""

    clean_accuracy: Estimate
    attacks: dict[str, AttackFigures]
    worst_case: WorstCase
    per_class: dict[str, ClassFigures] = field(default_factory=dict)
    target_class: str | None = None
    filter: FilterFigures | None = optional()

    def without_clean_accuracy(self) -> Self:
        """For texts that the model itself has labelled, on which it would be 100%."""
        classes = {name: replace(row, accuracy=row.accuracy.withheld()) for name, row in self.per_class.items()}
        return replace(self, clean_accuracy=self.clean_accuracy.withheld(), per_class=classes, filter=None)


def successes(results: Results) -> Split:
    """The adversarial texts, with their true labels."""
    kept = [result for result in results if result.succeeded]
    return Split([result.text for result in kept], [result.label for result in kept])


def originals(results: Results) -> Split:
    return Split([result.original for result in results], [result.label for result in results])


def correct(model: Classifier, split: Split) -> np.ndarray:
    return model.predict(split.texts) == np.array(split.labels)


def _mean(values: Sequence[float]) -> float | None:
    return float(np.mean(values)) if values else None


def summarise(results: Results, doubt: str | None = None) -> AttackFigures:
    """Given a `doubt` about the model, or finding one about the attack, it gives no accuracy under attack."""
    counted = [result for result in results if result.counts]
    attacked = [result for result in counted if result.outcome is not Outcome.MISCLASSIFIED]
    outcomes = Counter(result.outcome for result in counted)
    withheld = doubt or doubts.too_little_to_change(counted)
    if results and not counted:
        withheld = "every text is already of the target class"
    accuracy = rate(result.survived for result in counted)
    success = rate(result.succeeded for result in attacked)
    return AttackFigures(
        accuracy_under_attack=accuracy.withheld() if withheld else accuracy,
        success_rate=success.withheld() if outcomes[Outcome.UNATTACKABLE] == len(attacked) else success,
        outcomes={outcome.value: outcomes[outcome] for outcome in Outcome},
        words_changed=_mean([result.rate for result in counted if any(edit.old for edit in result.edits)]),
        queries=_mean([result.queries for result in attacked]),
        coverage=doubts.coverage(counted),
        withheld=withheld,
    )


def _by_text(runs: Runs) -> list[Results]:
    """For each text that counts, its result under every attack."""
    texts = ([result for result in results if result.counts] for results in zip(*runs.values(), strict=True))
    return [results for results in texts if results]


def survivors(runs: Runs) -> list[bool]:
    """For each text, whether it withstood every attack."""
    return [all(result.survived for result in results) for results in _by_text(runs)]


def _holds(result: AttackResult, edits: int) -> bool:
    """Whether the text is still labelled right when only this many of its words may change."""
    if edits == 0:
        return result.outcome is not Outcome.MISCLASSIFIED
    return result.survived or len(result.edits) > edits


def _reason_to_withhold(runs: Runs, doubt: str | None) -> str | None:
    """There is a worst case if any one attack shows something."""
    reasons = [summarise(results, doubt).withheld for results in runs.values()]
    return reasons[0] if all(reasons) else None


def worst_case(runs: Runs, max_rate: float, doubt: str | None = None) -> WorstCase:
    """Accuracy under all the attacks: in all, against the number of words changed, and against `max_rate`."""
    held = survivors(runs)
    if reason := _reason_to_withhold(runs, doubt):
        return WorstCase(rate(held).withheld(), withheld=reason)
    texts = _by_text(runs)

    def accuracy(edits_allowed: Iterable[int]) -> float:
        pairs = zip(texts, edits_allowed, strict=False)
        return float(np.mean([all(_holds(result, edits) for result in results) for results, edits in pairs]))

    budgets = np.linspace(0, max_rate, _CURVE_POINTS).tolist()
    curve = np.array(
        [accuracy(edit_budget(share, text[0].words) if share else 0 for text in texts) for share in budgets]
    )
    counts = sorted({0, 1, *(len(result.edits) for results in texts for result in results)})
    return WorstCase(
        accuracy_under_attack=rate(held),
        survivors="".join("01"[survived] for survived in held),
        by_words=ByWords(counts, [accuracy([count] * len(texts)) for count in counts]),
        curve=ByBudget(budgets, curve.tolist()),
        curve_area=float((curve[1:] + curve[:-1]).mean() / 2),
    )


def per_class(
    classes: Sequence[str], clean: Split, right: np.ndarray, runs: Runs, doubt: str | None
) -> dict[str, ClassFigures]:
    """For each class in the data, the share of its texts that are labelled right: clean, and under every attack."""
    held = np.array(survivors(runs), bool)
    attacked_labels = np.array([results[0].label for results in _by_text(runs)])
    withheld = _reason_to_withhold(runs, doubt)
    figures = {}
    for label in sorted({*clean.labels, *attacked_labels.tolist()}):
        accuracy = rate(right[np.equal(clean.labels, label)])
        under_attack = rate(held[attacked_labels == label])
        figures[classes[label]] = ClassFigures(accuracy, under_attack.withheld() if withheld else under_attack)
    return figures
