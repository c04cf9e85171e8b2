"""Runs a TextAttack recipe under a textward attack's goal and limits."""

import pkgutil
import random
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from textward.attacks.attempt import succeeded, unchanged
from textward.attacks.base import Attack
from textward.attacks.goal import Goal
from textward.attacks.results import AttackResult, Outcome
from textward.data import Example
from textward.errors import TextwardError, first_line, unknown
from textward.models import Classifier
from textward.text import text_random
from textward.text.alignment import edits_between
from textward.threats.threat import edit_budget


@contextmanager
def own_randomness(seed: int = 0) -> Iterator[None]:
    """TextAttack draws from the global generators, so seed them, and then put them back as they were."""
    python = random.getstate()
    numpy = np.random.get_state()
    with torch.random.fork_rng(devices=range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0)):
        random.seed(seed)
        np.random.seed(seed)
        torch.default_generator.manual_seed(seed)
        try:
            yield
        finally:
            random.setstate(python)
            np.random.set_state(numpy)


with own_randomness():
    import textattack
    from textattack.attack_args import ATTACK_RECIPE_NAMES
    from textattack.goal_functions import UntargetedClassification

    from textward.attacks.peer.wrapper import Wrapper


class _Goal(UntargetedClassification):
    goal: Goal

    def _is_goal_complete(self, output: torch.Tensor, _: Any) -> bool:
        return bool(self.goal.judge(output.double().clamp(min=1e-300).log().numpy()[None]).met[0])

    def _get_score(self, output: torch.Tensor, _: Any) -> torch.Tensor:
        return 1 - output[self.goal.label] if self.goal.wanted is None else output[self.goal.wanted]


class _Cap(textattack.constraints.PreTransformationConstraint):
    edits: int

    def _get_modifiable_indices(self, current_text: Any) -> set[int]:
        changed = current_text.attack_attrs["modified_indices"]
        return set(changed if len(changed) >= self.edits else range(current_text.num_words))


def recipe_class(name: str) -> Any:
    if "." not in name and name not in ATTACK_RECIPE_NAMES:
        raise unknown("TextAttack recipe", name, ATTACK_RECIPE_NAMES)
    try:
        return pkgutil.resolve_name(ATTACK_RECIPE_NAMES.get(name, name))
    except (ImportError, AttributeError, ValueError) as error:
        raise TextwardError(f"Cannot import the recipe {name} ({first_line(error)}).") from error


def _build(name: str, model: Classifier, budget: int | None) -> tuple[Any, _Goal, _Cap]:
    recipe = recipe_class(name)
    wrapper = Wrapper(model)
    try:
        with own_randomness():
            built = recipe.build(wrapper)
    except Exception as error:  # recipes download their resources, and some need TensorFlow
        raise TextwardError(f"TextAttack could not build {name} ({first_line(error)}).") from error
    if not isinstance(built.goal_function, UntargetedClassification | textattack.goal_functions.TargetedClassification):
        raise TextwardError(f"TextAttack's {name} does not try to change a classifier's prediction.")
    goal = _Goal(wrapper, query_budget=budget or float("inf"))
    cap = _Cap()
    constraints = [*built.pre_transformation_constraints, *built.constraints, cap]
    return textattack.Attack(goal, constraints, built.transformation, built.search_method), goal, cap


def run_recipe(
    attack: Attack, name: str, model: Classifier, examples: Mapping[int, Example], seed: int
) -> Iterator[AttackResult]:
    if not examples:
        return
    theirs, goal, cap = _build(name, model, attack.budget)

    def search(start: AttackResult) -> AttackResult:
        with own_randomness(text_random(start.original, "attack", seed).getrandbits(32)):
            found = theirs.attack(start.original, start.label)
        text = found.perturbed_result.attacked_text.text
        result = replace(start, queries=found.num_queries)
        [final] = model.predict_log_proba([text])
        edits = edits_between(start.original, text)
        if not goal.goal.judge(final[None]).met[0] or (attack.max_rate and len(edits) > cap.edits):
            spent = attack.budget is not None and result.queries >= attack.budget
            return replace(result, outcome=Outcome.OUT_OF_BUDGET if spent else Outcome.FAILURE)
        return succeeded(result, goal.goal, edits, final)

    for index, example in examples.items():
        [clean] = model.predict_log_proba([example.text])
        words = model.view(example.text).visible
        goal.goal = attack.goal(model, example.label)
        cap.edits = edit_budget(attack.max_rate, words) if attack.max_rate else len(example.text)
        result = unchanged(index, example, goal.goal, clean, words)
        if result.outcome is not Outcome.MISCLASSIFIED and result.counts and words:
            try:
                result = search(result)
            except TextwardError:
                raise
            except Exception as error:  # one text must not lose the others' results
                result = replace(result, outcome=Outcome.ERROR, error=f"{type(error).__name__}: {error}")
        yield result
