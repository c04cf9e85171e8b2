"""The adversarial examples that a report shows."""

from dataclasses import dataclass, field

from textward.attacks.results import AttackResult, Results
from textward.detectors.importance import deletion_importance
from textward.evaluation.quality import chance_of_acceptance
from textward.models import Classifier

_EXAMPLES = 3


@dataclass(frozen=True)
class ExplainedResult(AttackResult):
    # For `original` and for `text`: each word's start, end and importance.
    importance: dict[str, list[tuple[int, int, float]]] = field(default_factory=dict)


def _explained(model: Classifier, result: AttackResult) -> ExplainedResult:
    views = {"original": model.view(result.original), "text": model.view(result.text)}
    with model.session():
        found = deletion_importance(model, [(view, range(view.visible)) for view in views.values()])
    importance = {}
    for (side, view), values in zip(views.items(), found, strict=True):
        words = zip(view.document.spans, values.round(3).tolist(), strict=False)
        importance[side] = [(start, end, value) for (start, end), value in words]
    return ExplainedResult(**vars(result), importance=importance)


def examples(model: Classifier, results: Results, judge: str | None = None) -> list[ExplainedResult]:
    """The shortest successes, which are quick to read and to explain. Given a `judge`, the most natural."""
    won = sorted((result for result in results if result.succeeded), key=lambda result: len(result.original))
    if judge:
        won.sort(key=lambda result: -(chance_of_acceptance(result, judge, str(model.device)) or 0))
    return [_explained(model, result) for result in won[:_EXAMPLES]]
