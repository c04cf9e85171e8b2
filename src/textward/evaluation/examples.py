"""The adversarial examples that a report shows."""

from dataclasses import dataclass, field

from textward.attacks.results import AttackResult, Results
from textward.detectors.importance import deletion_importance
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


def examples(model: Classifier, results: Results) -> list[ExplainedResult]:
    """The shortest successes, which are quick to read and to explain."""
    shortest_first = sorted((result for result in results if result.succeeded), key=lambda result: len(result.original))
    return [_explained(model, result) for result in shortest_first[:_EXAMPLES]]
