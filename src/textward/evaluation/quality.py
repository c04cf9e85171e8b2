"""How good a set of adversarial examples is, as TextDefense measures it."""

from dataclasses import dataclass

import numpy as np

from textward.attacks.results import Results
from textward.errors import TextwardError
from textward.evaluation.figures import Estimate, Figures
from textward.evaluation.statistics import rate
from textward.models import Classifier
from textward.models.helpers import SentenceEncoder

ACCEPTABILITY = "textattack/bert-base-uncased-CoLA"


@dataclass(frozen=True)
class Similarity(Figures):
    similarity: float | None
    similarity_model: str


@dataclass(frozen=True)
class Acceptability(Figures):
    acceptability: Estimate
    original_acceptability: Estimate
    acceptability_model: str


def similarity(results: Results, encoder: str, device: str) -> Similarity:
    """SIM: the mean cosine between each successful example's embedding and its original's."""
    texts = [text for result in results if result.succeeded for text in (result.original, result.text)]
    if not texts:
        return Similarity(None, encoder)
    vectors = np.array(SentenceEncoder.load(encoder, device)(texts, fast=False))
    return Similarity(float((vectors[::2] * vectors[1::2]).sum(1).mean()), encoder)


def acceptability(results: Results, judge: Classifier, name: str) -> Acceptability:
    """LA: the share of successful examples, and of their originals, that a model trained on CoLA accepts."""
    if len(judge.labels) != 2:
        raise TextwardError(f"An acceptability model has two classes, not {len(judge.labels)}.")
    accepted = next((number for number, label in enumerate(judge.labels) if label.lower() == "acceptable"), 1)
    won = [result for result in results if result.succeeded]
    of_examples = rate(judge.predict(result.text for result in won) == accepted)
    of_originals = rate(judge.predict(result.original for result in won) == accepted)
    return Acceptability(of_examples, of_originals, name)
