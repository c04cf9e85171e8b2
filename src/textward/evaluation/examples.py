"""The adversarial examples that a report shows."""

from dataclasses import asdict
from typing import Any

from textward.detectors.importance import deletion_importance
from textward.evaluation.robustness import Results
from textward.models import Classifier

_EXAMPLES = 3


def examples(model: Classifier, results: Results) -> list[dict[str, Any]]:
    """The shortest successes, which are quick to read and to explain, with `[start, end, importance]` for each word."""
    shown = []
    for result in sorted((r for r in results if r.succeeded), key=lambda r: len(r.original))[:_EXAMPLES]:
        views = {"original": model.view(result.original), "text": model.view(result.text)}
        with model.session():
            found = deletion_importance(model, [(view, range(view.visible)) for view in views.values()])
        importance = {
            name: [[*span, value] for span, value in zip(view.document.spans, values.round(3).tolist(), strict=False)]
            for (name, view), values in zip(views.items(), found, strict=True)
        }
        shown.append(asdict(result) | {"importance": importance})
    return shown
