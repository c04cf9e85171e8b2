"""Reasons why failed attacks would say nothing of a model's robustness. Each withholds the figure."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from textward.attacks import AttackResult, Outcome
from textward.data import Split

MIN_COVERAGE = 0.15  # WordNet covers 35 to 50% of English text
_MIN_SKILL = 0.1  # the share of a constant guess's errors that a model must avoid
_ENOUGH_TO_MATCH = 20  # different texts, whose scores would not all be equal by chance

Results = Sequence[AttackResult]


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


def gives_only_labels(split: Split, log_proba: np.ndarray) -> str | None:
    """Whether the scores are 0 and 1, or stand-ins for those, such as 0.01 and 0.99."""
    probabilities = np.exp(log_proba).astype(np.float32)
    certain = (np.sort(probabilities)[:, -2] < 1e-44).all()
    varied = len(set(split.texts)) >= _ENOUGH_TO_MATCH and len(set(log_proba.argmax(1))) > 1
    if certain or (varied and np.ptp(probabilities.max(1)) == 0):
        return (
            "the model gives only labels, and these attacks follow probabilities, so they would overstate its "
            "robustness. Have it return its probabilities"
        )
    return None


def no_better_than_a_guess(split: Split, log_proba: np.ndarray, classes: Sequence[str], results: Results) -> str | None:
    """A model that always gives one class withstands any attack."""
    [(commonest, count)] = Counter(split.labels).most_common(1)
    guess = count / len(split)
    accuracy = float((log_proba.argmax(1) == split.labels).mean())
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
