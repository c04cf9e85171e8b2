"""Reasons why failed attacks would say little of a model's robustness. All but `warnings` withhold the figure."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np

from textward.attacks import Attack, Outcome
from textward.attacks.results import Results
from textward.data import Split
from textward.evaluation.statistics import paired_p_value
from textward.models import Classifier
from textward.models.filter import POSITIVE

MIN_COVERAGE = 0.15  # WordNet covers 35 to 50% of English text
_MIN_SKILL = 0.1  # the share of a constant guess's errors that a model must avoid
_ENOUGH_TO_MATCH = 20  # different texts, whose scores would not all be equal by chance
_CLEARLY_WORSE = 0.05  # a gap in accuracy under attack


def no_verdict(reason: str) -> str:
    return f"There is no verdict on robustness: {reason}."


def coverage(results: Results) -> float | None:
    """The share of words that the attack's lexicon covers, in the texts that were attacked."""
    attacked = [result for result in results if result.covered_words is not None]
    if not attacked:
        return None
    return sum(result.covered_words or 0 for result in attacked) / max(1, sum(result.words for result in attacked))


def too_little_to_change(results: Results) -> str | None:
    share = coverage(results)
    if share is not None and share < MIN_COVERAGE:
        return (
            f"the attack has candidates for only {share:.0%} of the words. If the texts are not English, give "
            "lexicon.path=FILE for their language"
        )
    outcomes = Counter(result.outcome for result in results)
    attacked = len(results) - outcomes[Outcome.MISCLASSIFIED]
    if 2 * outcomes[Outcome.UNATTACKABLE] > attacked:
        return f"{outcomes[Outcome.UNATTACKABLE]:,} of the {attacked:,} texts have no word that the attack may change"
    return None


def gives_only_labels(model: Classifier, split: Split, log_proba: np.ndarray) -> str | None:
    """Whether the scores are 0 and 1, or stand-ins for those, such as 0.01 and 0.99."""
    probabilities = np.exp(log_proba).astype(np.float32)
    certain = (np.sort(probabilities)[:, -2] < 1e-44).all()
    varied = len(set(split.texts)) >= _ENOUGH_TO_MATCH and len(set(model.decision.classes(log_proba))) > 1
    if certain or (varied and np.ptp(probabilities.max(1)) == 0):
        return (
            "the model gives only labels, and these attacks follow probabilities, so they would overstate its "
            "robustness. Have it return its probabilities"
        )
    return None


def no_better_than_a_guess(split: Split, right: np.ndarray, classes: Sequence[str], results: Results) -> str | None:
    """A model that always gives one class withstands any attack."""
    [(commonest, count)] = Counter(split.labels).most_common(1)
    guess = count / len(split)
    accuracy = float(right.mean())
    if guess < 1 and accuracy < guess + _MIN_SKILL * (1 - guess):
        return (
            f"the model is right on {accuracy:.1%} of clean texts, and always answering '{classes[commonest]}' would "
            f"be right on {guess:.1%}. See the figures for each class"
        )
    if guess == accuracy == 1 and not any(result.succeeded for result in results):
        return (
            f"every text is of the class '{classes[commonest]}', and the model never gave another. Add texts of other "
            "classes, to show that it can"
        )
    return None


def raises_regardless(split: Split, right: np.ndarray) -> str | None:
    """A filter that raises every text withstands any attack. With uneven classes, accuracy would hide that."""
    is_positive = np.equal(split.labels, POSITIVE)
    recall = right[is_positive].mean()
    false_alarms = 1 - right[~is_positive].mean()
    if recall - false_alarms < _MIN_SKILL:
        return f"the filter raises {recall:.1%} of the positive texts, and {false_alarms:.1%} of the others"
    return None


def _clearly_worse(first: Results, second: Results) -> bool:
    """Whether the first attack leaves more texts standing. A shorter run covers the first texts of a longer one."""
    held = np.array([(not a.succeeded, not b.succeeded) for a, b in zip(first, second, strict=False)]).T
    return held[0].mean() - held[1].mean() > _CLEARLY_WORSE and paired_p_value(*held) < 0.05


def _only_the_search_differs(first: Attack, second: Attack) -> bool:
    same_goal = (first.target_score, first.target_class) == (second.target_score, second.target_class)
    return same_goal and first.lexicon_name == second.lexicon_name and first.threat.allows_the_same(second.threat)


def warnings(model: Classifier, attacks: Sequence[Attack], runs: Mapping[str, Results]) -> list[str]:
    found = list(model.caveats)
    texts = [result.original for result in next(iter(runs.values()))[:32]]
    if not np.allclose(model.predict_proba(texts), model.predict_proba(texts), atol=1e-4):
        found.append("The model's outputs are random. That misleads these attacks, so it may be weaker than it looks.")
    white_box = [attack for attack in attacks if attack.needs_gradients]
    black_box = [attack for attack in attacks if not attack.needs_gradients]
    for white, black in product(white_box, black_box):
        if _only_the_search_differs(white, black) and _clearly_worse(runs[white.name], runs[black.name]):
            found.append(
                f"{white.name} did clearly worse than the black-box {black.name}: the gradients may be masked."
            )
    for name, results in runs.items():
        if errors := [result.error for result in results if result.error]:
            found.append(f"{name} ended in an error on {len(errors)} texts. The first: {errors[0]}")
    return found
