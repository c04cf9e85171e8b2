"""TextAttack's recipes, handed the lexicon and the helper models that ours use, with its downloads switched off."""

import signal
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from typing import Any
from unittest import mock

import numpy as np
import torch
import transformers

import textward
from textward.attacks import Attack, Outcome
from textward.data import Split
from textward.lexicons import wordnet
from textward.lexicons.neighbours import neighbours
from textward.models import Classifier

sys.modules["stanza"] = None  # or TextAttack would fetch its models
mock.patch("nltk.download").start()

import textattack  # noqa: E402
from textattack.constraints.semantics.sentence_encoders import SentenceEncoder  # noqa: E402

from textward.attacks.peer.running import recipe_class  # noqa: E402

_OUTCOMES = {
    "SuccessfulAttackResult": Outcome.SUCCESS,
    "FailedAttackResult": Outcome.FAILURE,
    "SkippedAttackResult": Outcome.MISCLASSIFIED,
}


def stock(name: str, kind: Any, read: Callable[[Any, Any], torch.Tensor]) -> Callable[[Sequence[str]], np.ndarray]:
    """A model as `transformers` runs it, padded to a batch's longest text rather than to TextAttack's 512."""
    tokenizer, model = transformers.AutoTokenizer.from_pretrained(name), kind.from_pretrained(name).eval()

    @torch.no_grad()
    def run(texts: Sequence[str]) -> np.ndarray:
        batch = tokenizer(list(texts), padding=True, truncation=True, return_tensors="pt")
        return read(model(**batch)[0], batch["attention_mask"]).numpy()

    return run


def wrap(model: Classifier, name: str) -> Any:
    """A recurrent model is scored by our `predict_proba`, and a transformer by `transformers`."""
    wrapper = textward.to_textattack(model)
    if model.cheap:
        return wrapper
    predict = stock(name, transformers.AutoModelForSequenceClassification, lambda logits, _: logits.softmax(1))
    return type("Stock", (type(wrapper),), {"__call__": lambda self, texts: predict(texts)})(model)


class _Table(textattack.shared.AbstractWordEmbedding):
    """Our lexicon. Each word is its own index."""

    def __init__(self, ours: Attack) -> None:
        self.lexicon = neighbours(ours.lexicon)
        self.min_cosine = next((s.min_cosine for s in ours.threat.sources if hasattr(s, "min_cosine")), -1)

    def nearest_neighbours(self, index: str, topn: int) -> list[str]:
        return self.lexicon.nearest(index, topn, self.min_cosine)

    def word2index(self, word: str) -> str:
        return word

    def get_mse_dist(self, a: str, b: str) -> float:
        return 0.0

    def get_cos_sim(self, a: str, b: str) -> float:
        return 1.0

    index2word = __getitem__ = word2index


class _Encoder(SentenceEncoder):
    def __init__(self, ours: Any, model_name: str = "", **settings: Any) -> None:
        super().__init__(**settings | {"metric": "cosine", "threshold": ours.min_similarity})
        self.embed = stock(ours.encoder, transformers.AutoModel, lambda states, mask: (states * mask[..., None]).sum(1))

    def encode(self, sentences: Sequence[str]) -> np.ndarray:
        return self.embed(sentences)


def build(ours: Any, wrapper: Any) -> Any:
    recipe = recipe_class(ours.name.replace("_", "-"))
    module, masked_lm = sys.modules[recipe.__module__], textattack.transformations.WordSwapMaskedLM
    gpt2 = textattack.constraints.grammaticality.language_models.GPT2
    stand_ins = {
        "UniversalSentenceEncoder": lambda **settings: _Encoder(ours, **settings),
        "SBERT": lambda **settings: _Encoder(ours, **settings),
        "WordSwapMaskedLM": lambda **settings: masked_lm(masked_language_model=ours.masked_lm, **settings),
        "GPT2": lambda **settings: gpt2(ours.language_model, **settings),
        "ThoughtVector": lambda **_: textattack.constraints.pre_transformation.RepeatModification(),  # needs vectors
    }
    with ExitStack() as stack:
        for name in stand_ins.keys() & vars(module).keys():
            stack.enter_context(mock.patch.object(module, name, stand_ins[name]))
        stack.enter_context(
            mock.patch("textattack.shared.WordEmbedding.counterfitted_GLOVE_embedding", lambda: _Table(ours))
        )
        # Its wheel lacks a file of look-alike letters, which TextBugger opens but does not use.
        glyphs = sys.modules[textattack.transformations.WordSwapHomoglyphSwap.__module__]
        stack.enter_context(mock.patch.object(glyphs, "open", mock.mock_open(read_data=""), create=True))
        attack = recipe.build(wrapper)
    for part in (*attack.pre_transformation_constraints, *attack.constraints, attack.transformation):
        if hasattr(part, "stopwords"):
            part.stopwords = wordnet().stop_words
        if isinstance(part, gpt2):  # as it comes, it scores a word as if no space stood before it
            part.tokenizer.add_prefix_space = True
        if isinstance(part, masked_lm):
            part._encode_text = lambda text, of=part: of._lm_tokenizer(
                text, truncation=True, padding=True, return_tensors="pt"
            )
    return attack


def _give_up(*_: Any) -> None:
    raise TimeoutError


def run_textattack(ours: Attack, wrapper: Any, split: Split, limit: float) -> tuple[dict[int, Outcome], float, float]:
    """Outcomes by row, mean queries and seconds, for the texts that begin within `limit` seconds.

    Loading is not timed. A text that alone takes over `limit` is left out: BERT-Attack stalls on long words.
    """
    attack, results, seconds = build(ours, wrapper), {}, 0.0
    textattack.shared.utils.set_seed(0)
    attack.goal_function.target_max_score = None
    for label in set(split.labels):
        attack.attack("a good film to warm up with", label)
    signal.signal(signal.SIGALRM, _give_up)
    for row, right in enumerate(wrapper(split.texts).argmax(1) == split.labels):
        # With a target score, TextAttack would also work on texts that are already misclassified.
        attack.goal_function.target_max_score = ours.target_score if right else None
        start = time.perf_counter()
        with suppress(TimeoutError):
            signal.alarm(int(min(limit, 10**6)) + 1)
            results[row] = attack.attack(split.texts[row], split.labels[row])
            signal.alarm(0)
            seconds += time.perf_counter() - start
        if seconds > limit:
            break
    outcomes = {row: _OUTCOMES[type(result).__name__] for row, result in results.items()}
    queries = [results[row].num_queries for row in results if outcomes[row] != Outcome.MISCLASSIFIED]
    return outcomes, float(np.mean(queries or [0])), seconds
