"""One text's search, held to the attack's limits."""

from collections.abc import Generator, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from textward.attacks.base import Attack, Claim, Gains, Scores, Target, edit_budget
from textward.attacks.results import AttackResult, Outcome
from textward.models import Classifier
from textward.models.classifier import GainQuery
from textward.text import Swaps, text_random


@dataclass(frozen=True)
class ScoreQuery:
    inputs: Sequence[Hashable]
    fast: bool


# Yields what it needs from the model, and returns the text's result.
Job = Generator[ScoreQuery | GainQuery, Any, AttackResult]


def attack_text(model: Classifier, attack: Attack, index: int, text: str, label: int, seed: int, fast: bool) -> Job:
    """Turn a search's queries into the model's, without repeats, and check whatever it claims.

    `fast` says that the search has coarser arithmetic than the verdicts.
    """
    view = model.view(text)
    unchanged = model.encode_variants(view, [()])
    [clean] = yield ScoreQuery(unchanged, fast=False)
    queries = 1

    def result(outcome: Outcome, log_proba: np.ndarray = clean, swaps: Swaps = ()) -> AttackResult:
        return AttackResult(
            index=index,
            outcome=outcome,
            original=text,
            text=view.document.apply(swaps),
            edits=view.document.edits(swaps),
            label=label,
            prediction=int(log_proba.argmax()),
            label_probability=float(np.exp(log_proba[label])),
            words=view.visible,
            queries=queries,
        )

    if clean.argmax() != label:
        return result(Outcome.MISCLASSIFIED)
    candidates = {place: found for place, word in enumerate(view.words) if (found := attack.candidates(word))}
    if not candidates:
        return result(Outcome.UNATTACKABLE)

    max_edits = edit_budget(attack.max_rate, view.visible)
    rng = text_random(text, "attack", seed)
    target = Target(view.words, candidates, max_edits, attack.goal_score, model.unknown_token, rng)
    search = attack.search(target)
    known: dict[Hashable, np.ndarray] = {} if fast else {unchanged[0]: clean}
    reply: Any = None
    while True:
        try:
            query = search.send(reply)
            if isinstance(query, Claim):
                _check_limits(query.swaps, target)
        except StopIteration:
            return result(Outcome.FAILURE)
        except Exception as error:  # one text's search must not lose the others' results
            return replace(result(Outcome.ERROR), error=f"{type(error).__name__}: {error}")

        cost = 1
        if isinstance(query, Scores):
            inputs = model.encode_variants(view, query.variants)
            new = [item for item in dict.fromkeys(inputs) if item not in known]
            cost = len(new)
        if attack.budget is not None and queries + cost > attack.budget:
            return result(Outcome.OUT_OF_BUDGET)
        queries += cost

        if isinstance(query, Scores):
            if new:
                known.update(zip(new, (yield ScoreQuery(new, fast)), strict=True))
            reply = attack.judge(np.array([known[item] for item in inputs]).reshape(-1, len(clean)), label)
        elif isinstance(query, Gains):
            reply = yield GainQuery(view, query.swaps, label, query.options)
        else:
            # From the final text, as a user would score it, rather than from spliced ids.
            final = yield ScoreQuery(model.encode([view.document.apply(query.swaps)]), fast=False)
            if attack.judge(final, label).met[0]:
                return result(Outcome.SUCCESS, final[0], query.swaps)
            reply = None


def _check_limits(swaps: Swaps, target: Target) -> None:
    if len(swaps) > target.max_edits or len(dict(swaps)) < len(swaps):
        raise ValueError(f"the search may change {target.max_edits} words, once each, and claimed {swaps}")
    for index, word in swaps:
        if word not in target.candidates.get(index, ()):
            raise ValueError(f"the search claimed {word!r}, which is not a candidate for word {index}")
