"""How good a set of adversarial examples is, as TextDefense measures it."""

from typing import Any

import numpy as np

from textward.errors import TextwardError
from textward.evaluation.robustness import Results
from textward.evaluation.statistics import rate
from textward.models import Classifier
from textward.models.helpers import ENCODER, SentenceEncoder

ACCEPTABILITY = "textattack/bert-base-uncased-CoLA"


def similarity(results: Results, encoder: str = ENCODER, device: str = "cpu") -> dict[str, Any]:
    """SIM: the mean cosine between each successful example's embedding and its original's."""
    texts = [text for result in results if result.succeeded for text in (result.original, result.text)]
    if not texts:
        return {"similarity": None, "similarity_model": encoder}
    vectors = np.array(SentenceEncoder.load(encoder, device)(texts, fast=False))
    return {"similarity": float((vectors[::2] * vectors[1::2]).sum(1).mean()), "similarity_model": encoder}


def acceptability(results: Results, judge: Classifier) -> dict[str, Any]:
    """LA: the share of successful examples, and of their originals, that a model trained on CoLA accepts."""
    if len(judge.labels) != 2:
        raise TextwardError(f"An acceptability model has two classes, not {len(judge.labels)}.")
    accepted = next((n for n, name in enumerate(judge.labels) if name.lower() == "acceptable"), 1)
    won = [result for result in results if result.succeeded]
    return {
        **rate(judge.predict(result.text for result in won) == accepted).fields("acceptability"),
        **rate(judge.predict(result.original for result in won) == accepted).fields("original_acceptability"),
    }
