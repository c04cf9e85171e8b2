"""Which kinds of disguise get a text past a model."""

import numpy as np

from textward.attacks.recipes.disguise import Disguise, disguises
from textward.attacks.results import Results
from textward.models import Classifier
from textward.text import apply_edits, text_random


def kinds_that_work(model: Classifier, attack: Disguise, results: Results) -> dict[str, float] | None:
    """For each kind, the share of the successes that still succeed when all their words get that kind alone.

    Counting the kinds that the search chose would mislead, since several often do equally well.
    """
    won = [result for result in results if result.succeeded]
    if not won:
        return None
    texts = []
    for result in won:
        document = model.view(result.original).document
        rng = text_random(result.original, "kinds")
        for kind in attack.kinds:
            options = (disguises(document, edit.index - document.skipped, kind, rng) for edit in result.edits)
            texts.append(apply_edits(result.original, [found[0] for found in options if found]))
    by_result = np.split(model.predict_log_proba(texts), len(won))
    met = [attack.goal(model, result.label).judge(rows).met for result, rows in zip(won, by_result, strict=True)]
    return dict(zip(attack.kinds, np.mean(met, axis=0).tolist(), strict=True))
