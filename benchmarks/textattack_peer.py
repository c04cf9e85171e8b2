"""TextAttack's PWWS on a textward model, with TextAttack's downloads switched off."""

import sys
import time
from collections.abc import Callable, Sequence
from typing import Any
from unittest import mock

import numpy as np
import torch
import transformers

from textward.attacks import Outcome
from textward.data import Split

Predict = Callable[[Sequence[str]], np.ndarray]

_OUTCOMES = {
    "SuccessfulAttackResult": Outcome.SUCCESS,
    "FailedAttackResult": Outcome.FAILURE,
    "SkippedAttackResult": Outcome.MISCLASSIFIED,
}


def stock_transformers(name: str) -> Predict:
    """The model as `transformers` runs it, padded to a batch's longest text rather than to TextAttack's 512."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(name).eval()

    @torch.no_grad()
    def predict(texts: Sequence[str]) -> np.ndarray:
        batch = tokenizer(list(texts), padding=True, truncation=True, return_tensors="pt")
        return model(**batch).logits.softmax(1).numpy()

    return predict


def run_textattack(predict: Predict, split: Split) -> tuple[list[Outcome], float, float]:
    """Outcomes, mean queries and seconds. Importing TextAttack and loading WordNet are not timed."""
    sys.modules["stanza"] = None  # or TextAttack would fetch its models
    with mock.patch("nltk.download"):
        from textattack.attack_recipes import PWWSRen2019
        from textattack.models.wrappers import ModelWrapper

        class Wrapper(ModelWrapper):
            model = None

            def __call__(self, texts: Sequence[str]) -> Any:
                return predict(texts)

        attack = PWWSRen2019.build(Wrapper())
    for label in set(split.labels):
        attack.attack("a good film to warm up with", label)
    start = time.perf_counter()
    results = [attack.attack(text, label) for text, label in zip(split.texts, split.labels, strict=True)]
    seconds = time.perf_counter() - start
    outcomes = [_OUTCOMES[type(result).__name__] for result in results]
    queries = [r.num_queries for r, outcome in zip(results, outcomes, strict=True) if outcome != Outcome.MISCLASSIFIED]
    return outcomes, float(np.mean(queries)), seconds
