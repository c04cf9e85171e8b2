"""How good a set of adversarial examples is: as TextDefense measures it, and as people would."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from textward.attacks.results import AttackResult, Results
from textward.errors import TextwardError
from textward.evaluation.figures import Estimate, Figures
from textward.evaluation.statistics import rate
from textward.lexicons import wordnet
from textward.models import Classifier
from textward.models.helpers import SentenceEncoder
from textward.threats.context import Context, answered
from textward.threats.naturalness import naturalness
from textward.threats.wording import is_sound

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


@dataclass(frozen=True)
class Naturalness(Figures):
    naturalness: float | None
    naturalness_examples: int


@lru_cache(maxsize=1 << 12)  # an audit asks twice: for its figure, and to order its examples
def chance_of_acceptance(result: AttackResult, judge: str, device: str) -> float | None:
    """That people would accept every one of its swaps. None if it does more than put words in place of words."""
    context = Context.of(result.original)
    indices = {span: index for index, span in enumerate(context.document.spans)}
    if not all((edit.start, edit.end) in indices and wordnet().lemmas(edit.new) for edit in result.edits):
        return None
    swaps = [(indices[edit.start, edit.end], edit.new) for edit in result.edits]
    if not all(is_sound(context.document.words, *swap) for swap in swaps):
        return 0.0
    return float(np.prod(answered(naturalness(context, judge, swaps), device)))


def natural_share(results: Results, judge: str, device: str) -> Naturalness:
    """The expected share of the successes that people would accept. None where most are not word swaps."""
    chances = [chance_of_acceptance(result, judge, device) for result in results if result.succeeded]
    judged = [chance for chance in chances if chance is not None]
    return Naturalness(float(np.mean(judged)) if 2 * len(judged) > len(chances) else None, len(judged))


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
