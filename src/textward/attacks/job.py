"""One text's attack, from the first prediction to its result."""

from itertools import product
from typing import Any

import numpy as np

from textward.attacks.base import Attack
from textward.attacks.referee import Meter, OutOfBudget, Referee, SearchError, Working
from textward.attacks.results import AttackResult, Outcome
from textward.models import Classifier
from textward.text import Swaps

Job = Working[AttackResult]

# An adaptive attack first fools the model and then hides. Failing that, it tries again, hiding all along.
_CAUTIONS = (0.0, 1.0)


def attack_text(model: Classifier, attack: Attack, index: int, text: str, label: int, seed: int, fast: bool) -> Job:
    view, goal = model.view(text), attack.goal(model, label)
    meter = Meter(model, view, attack.budget, fast)
    clean = yield from meter.verdict(text)
    if not fast:
        meter.known[hash(model.encode_variants(view, [()])[0])] = clean

    covered: list[int] = []  # how many words each stage so far has covered

    def result(outcome: Outcome, swaps: Swaps = (), log_proba: np.ndarray = clean, **more: Any) -> AttackResult:
        return AttackResult(
            index=index,
            outcome=outcome,
            original=text,
            text=view.document.apply(swaps),
            edits=view.document.edits(swaps),
            label=label,
            prediction=int(log_proba.argmax()),
            label_probability=float(np.exp(log_proba[label])),
            original_probability=float(np.exp(clean[label])),
            words=view.visible,
            queries=meter.queries,
            target_class=goal.wanted,
            covered_words=max(covered, default=None),
            **more,
        )

    if clean.argmax() != label:
        return result(Outcome.MISCLASSIFIED)
    outcome = Outcome.UNATTACKABLE
    try:
        stages = attack.stages(model) if goal.wanted != label else ()
        for stage, caution in product(stages, _CAUTIONS if attack.watch else [0.0]):
            referee = Referee(stage, meter, goal, seed, attack.watch, caution)
            covered.append(len(referee.covered))
            target = yield from referee.target()
            if target.candidates:
                outcome = Outcome.FAILURE
                if found := (yield from referee.run(target)):
                    return result(Outcome.SUCCESS, *found, stage=None if stage is attack else stage.name)
    except OutOfBudget:
        return result(Outcome.OUT_OF_BUDGET)
    except SearchError as error:
        return result(Outcome.ERROR, error=str(error))
    return result(outcome)
