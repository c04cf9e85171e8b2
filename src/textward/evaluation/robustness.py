"""Figures from attack results."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from textward.attacks import Attack, AttackResult, Outcome
from textward.attacks.base import edit_budget
from textward.data import Split
from textward.evaluation import doubts
from textward.evaluation.statistics import paired_p_value, rate
from textward.models import Classifier

Results = Sequence[AttackResult]

_CURVE_POINTS = 26
_CLEARLY_WORSE = 0.05  # a gap in accuracy under attack


def successes(results: Results) -> Split:
    """The adversarial texts, with their true labels."""
    kept = [result for result in results if result.succeeded]
    return Split([result.text for result in kept], [result.label for result in kept])


def correct(model: Classifier, split: Split, progress: str | None = None) -> np.ndarray:
    return model.predict(split.texts, progress) == np.array(split.labels)


def withhold(figures: dict[str, Any], name: str) -> None:
    """Make a rate missing."""
    if name in figures:
        figures.update({name: None, f"{name}_interval": None})


def summarise(results: Results, doubt: str | None = None) -> dict[str, Any]:
    """One attack's figures. The success rate is over the texts that the model first got right.

    Given a `doubt` about the model, or finding one about the attack, it gives no accuracy under attack.
    """
    counted = [result for result in results if result.counts]
    attacked = [result for result in counted if result.outcome is not Outcome.MISCLASSIFIED]
    changed = [result.rate for result in counted if result.succeeded]
    outcomes = Counter(result.outcome for result in counted)
    figures = {
        **rate(result.survived for result in counted).fields("accuracy_under_attack"),
        **rate(result.succeeded for result in attacked).fields("success_rate"),
        "outcomes": {outcome.value: outcomes[outcome] for outcome in Outcome},
        "words_changed": float(np.mean(changed)) if changed else None,
        "queries": float(np.mean([result.queries for result in attacked])) if attacked else None,
        "coverage": doubts.coverage(counted),
        "withheld": doubt or doubts.too_little_to_change(counted),
    }
    if results and not counted:
        figures["withheld"] = "every text is already of the target class"
    if figures["withheld"]:
        withhold(figures, "accuracy_under_attack")
    if outcomes[Outcome.UNATTACKABLE] == len(attacked):
        withhold(figures, "success_rate")
    return figures


def by_text(runs: Mapping[str, Results]) -> list[Results]:
    """For each text that counts, its result under every attack."""
    texts = ([result for result in results if result.counts] for results in zip(*runs.values(), strict=True))
    return [results for results in texts if results]


def survivors(runs: Mapping[str, Results]) -> list[bool]:
    """For each text, whether it withstood every attack."""
    return [all(result.survived for result in results) for results in by_text(runs)]


def _holds(result: AttackResult, edits: int) -> bool:
    """Whether the text is still labelled right when only this many of its words may change."""
    if edits == 0:
        return result.outcome is not Outcome.MISCLASSIFIED
    return result.survived or len(result.edits) > edits


def worst_case(runs: Mapping[str, Results], max_rate: float, doubt: str | None = None) -> dict[str, Any]:
    """Accuracy under all the attacks: in all, against the number of words changed, and against `max_rate`."""
    reasons = [summarise(results, doubt)["withheld"] for results in runs.values()]
    figures = rate(survivors(runs)).fields("accuracy_under_attack")
    if all(reasons):
        withhold(figures, "accuracy_under_attack")
        return figures | dict.fromkeys(("survivors", "by_words", "curve", "curve_area")) | {"withheld": reasons[0]}
    texts = by_text(runs)

    def accuracy_at_rate(budget: float) -> float:
        held = [all(_holds(r, edit_budget(budget, r.words) if budget else 0) for r in results) for results in texts]
        return float(np.mean(held))

    budgets = np.linspace(0, max_rate, _CURVE_POINTS).tolist()
    curve = np.array(list(map(accuracy_at_rate, budgets)))
    counts = sorted({0, 1, *(len(result.edits) for results in texts for result in results)})
    by_words = [float(np.mean([all(_holds(r, count) for r in results) for results in texts])) for count in counts]
    return figures | {
        "survivors": "".join("01"[survived] for survived in survivors(runs)),
        "by_words": {"words": counts, "accuracy": by_words},
        "curve": {"budget": budgets, "accuracy": curve.tolist()},
        "curve_area": float((curve[1:] + curve[:-1]).mean() / 2),
        "withheld": None,
    }


def per_class(
    classes: Sequence[str], clean: Split, right: np.ndarray, runs: Mapping[str, Results]
) -> dict[str, dict[str, Any]]:
    """For each class in the data, the share of its texts that are labelled right: clean, and under every attack."""
    held = np.array(survivors(runs), bool)
    attacked_labels = np.array([results[0].label for results in by_text(runs)])
    return {
        classes[label]: rate(right[np.equal(clean.labels, label)]).fields("accuracy")
        | rate(held[attacked_labels == label]).fields("accuracy_under_attack")
        for label in sorted({*clean.labels, *attacked_labels.tolist()})
    }


def _same_moves(first: Attack, second: Attack) -> bool:
    """Whether two attacks differ only in how they search."""
    limits = [
        (a.lexicon_name, a.max_edits(1000), a.constraints, a.target_score, a.target_class, a.own_constraints())
        for a in (first, second)
    ]
    return limits[0] == limits[1]


def warnings(model: Classifier, attacks: Sequence[Attack], runs: Mapping[str, Results]) -> list[str]:
    """Reasons to doubt the robustness figures. A shorter run covers the first texts of a longer one."""
    found = list(model.caveats)
    texts = [result.original for result in next(iter(runs.values()))[:32]]
    if not np.allclose(model.predict_proba(texts), model.predict_proba(texts), atol=1e-4):
        found.append("The model's outputs are random. That misleads these attacks, so it may be weaker than it looks.")
    for white, black in product(attacks, attacks):
        if white.needs_gradients and not black.needs_gradients and _same_moves(white, black):
            pairs = zip(runs[white.name], runs[black.name], strict=False)
            held = np.array([(not first.succeeded, not second.succeeded) for first, second in pairs]).T
            if held[0].mean() - held[1].mean() > _CLEARLY_WORSE and paired_p_value(*held) < 0.05:
                found.append(
                    f"{white.name} did clearly worse than the black-box {black.name}: the gradients may be masked."
                )
    for name, results in runs.items():
        if errors := [result.error for result in results if result.error]:
            found.append(f"{name} ended in an error on {len(errors)} texts. The first: {errors[0]}")
    return found
