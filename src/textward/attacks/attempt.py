"""One text's attack, from the first prediction to its result."""

from dataclasses import replace
from itertools import product

import numpy as np

from textward.attacks.adaptive import Evasion
from textward.attacks.base import Attack
from textward.attacks.goal import Goal
from textward.attacks.model_queries import OutOfBudget, QueryCount, Querying
from textward.attacks.referee import Referee, SearchError
from textward.attacks.results import AttackResult, Outcome
from textward.data import Example
from textward.models import Classifier
from textward.text import Edit, apply_edits

Attempt = Querying[AttackResult]

# An adaptive attack first fools the model and then hides. Failing that, it tries again, hiding all along.
_CAUTIONS = (0.0, 1.0)


def attempt(
    model: Classifier, attack: Attack, index: int, example: Example, seed: int, fast: bool, evasion: Evasion | None
) -> Attempt:
    view = model.view(example.text)
    goal = attack.goal(model, example.label)
    count = QueryCount(model, view, attack.budget, fast)
    clean = yield from count.verdict(example.text)
    result = unchanged(index, example, goal, clean, view.visible)
    if result.outcome is Outcome.MISCLASSIFIED or not result.counts:
        return result
    if not fast:
        count.known[hash(model.encode_variants(view, [()])[0])] = clean
    try:
        for stage, caution in product(attack.stages(model), _CAUTIONS if evasion else [0.0]):
            referee = Referee(stage, count, goal, seed, evasion, caution)
            result = replace(result, covered_words=max(result.covered_words or 0, len(referee.covered)))
            target = yield from referee.target()
            if not (target.candidates or stage.edits_spans):
                continue
            result = replace(result, outcome=Outcome.FAILURE)
            solution = yield from referee.run(target)
            if solution:
                changes, final = solution
                result = succeeded(result, goal, view.document.in_order(changes), final)
                result = replace(result, stage=None if stage is attack else stage.name)
                break
    except OutOfBudget:
        result = replace(result, outcome=Outcome.OUT_OF_BUDGET)
    except SearchError as error:
        result = replace(result, outcome=Outcome.ERROR, error=str(error))
    return replace(result, queries=count.queries)


def unchanged(index: int, example: Example, goal: Goal, log_proba: np.ndarray, words: int) -> AttackResult:
    """The result before any search, given the model's answer to the original."""
    prediction = int(goal.decision.classes(log_proba[None])[0])
    probability = float(np.exp(log_proba[example.label]))
    return AttackResult(
        index=index,
        outcome=Outcome.UNATTACKABLE if prediction == example.label else Outcome.MISCLASSIFIED,
        original=example.text,
        text=example.text,
        edits=(),
        label=example.label,
        prediction=prediction,
        label_probability=probability,
        original_probability=probability,
        words=words,
        queries=1,
        target_class=goal.wanted,
    )


def succeeded(result: AttackResult, goal: Goal, edits: tuple[Edit, ...], log_proba: np.ndarray) -> AttackResult:
    """`result` as a success, given the model's answer to the edited text."""
    return replace(
        result,
        outcome=Outcome.SUCCESS,
        text=apply_edits(result.original, edits),
        edits=edits,
        prediction=int(goal.decision.classes(log_proba[None])[0]),
        label_probability=float(np.exp(log_proba[result.label])),
    )
