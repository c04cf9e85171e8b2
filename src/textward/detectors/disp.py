"""Learning to discriminate perturbations."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import numpy as np
import torch
from torch import nn

from textward.data import Split
from textward.detectors.base import Detector, Finding
from textward.detectors.importance import confidence_lost
from textward.detectors.tuning import Tuned, Weights, passages
from textward.lexicons import typos, wordnet
from textward.models.helpers import pieces_in
from textward.settings import Count, Natural, Positive
from textward.text import Document, Swap, Swaps
from textward.text.scanner import is_word, match_case

_AUTO_CLASS = "AutoModelForMaskedLM"
_PERTURBED = 0.15  # of the words that are not stop words, in training
_TRIED = 20  # of the likeliest pieces, to find one that is a whole word

Passage = tuple[Document, Swaps]


class _Memory(Weights):
    head: torch.Tensor


def _perturbed(text: str, rng: Random) -> Passage:
    document = Document(text)
    swaps = []
    for index, word in enumerate(document.words):
        if word.lower() in wordnet().stop_words or rng.random() >= _PERTURBED:
            continue
        if found := (rng.random() < 0.5 and wordnet().candidates(word)) or typos.four_slips(word, rng):
            swaps.append((index, rng.choice(found)))
    return document, tuple(swaps)


@dataclass(kw_only=True, eq=False)
class DISP(Detector):
    """Zhou et al., EMNLP 2019, scored as the TextDefense paper does, by the confidence that restoring costs.

    A discriminator learns to find random typos and synonyms, and a restorer to fill those places from their context.
    Here they are two heads on one masked language model, and the restorer picks a word of its vocabulary, where the
    paper's estimates an embedding and looks up the nearest word.

    Args:
        base: the masked language model to start from.
        samples: how many training texts to learn from.
    """

    learns = True
    calibration_texts = 500

    base: str = "google-bert/bert-base-uncased"
    samples: Count = 10_000
    epochs: Count = 1
    learning_rate: Positive = 5e-5
    seed: Natural = 0

    def learn(self, training: Split, progress: str | None) -> None:
        rng = Random(self.seed)
        views = map(self.model.view, training.sample(self.samples, self.seed).texts)
        texts = sorted((v.document.text[a:b] for v in views for a, b in passages(v.document, v.visible)), key=len)

        def loss(batch: Sequence[str]) -> torch.Tensor:
            made = [_perturbed(text, rng) for text in batch]
            suspicion = self._suspicion(made)
            truth = [index in dict(swaps) for document, swaps in made for index in range(len(document.words))]
            value = nn.functional.binary_cross_entropy_with_logits(
                suspicion, suspicion.new_tensor(truth), reduction="sum"
            )
            pieces = self._tuned.tokenizer.encode_words([doc.words[index] for doc, swaps in made for index, _ in swaps])
            # Only a word of one piece can be given back.
            wanted = [int(ids[0]) if len(ids := np.frombuffer(row, np.int32)) == 1 else -100 for row in pieces]
            if wanted:
                logits = self._fills(made)
                value = value + nn.functional.cross_entropy(
                    logits, torch.tensor(wanted, device=logits.device), reduction="sum"
                )
            return value / max(1, len(truth))

        with Tuned.seeded(self.seed):
            self._tuned = Tuned.pretrained(self.base, _AUTO_CLASS, self.model)
            network = self._tuned.network
            self._head = nn.Parameter(torch.zeros(network.config.hidden_size, device=network.device))
            self._tuned.train(texts, loss, self.learning_rate, self.epochs, progress, [self._head])

    def _at_words(self, module: nn.Module, made: Sequence[Passage], changed_only: bool) -> torch.Tensor:
        """The module's output at the first piece of each word, for one passage after another, with their swaps made."""
        rows, offsets = self._tuned.tokenizer.encode_with_offsets([document.apply(swaps) for document, swaps in made])
        texts, places = [], []
        for row, ((document, swaps), pieces) in enumerate(zip(made, offsets, strict=True)):
            spans = document.spans_after(swaps)
            spans = [spans[index] for index, _ in swaps] if changed_only else spans
            texts += [row] * len(spans)
            places += [min(pieces_in(pieces, span), default=0) for span in spans]
        return module(**self._tuned.inputs(rows))[0][texts, places].float()

    def _suspicion(self, made: Sequence[Passage]) -> torch.Tensor:
        """Each word's log-odds of having been perturbed. They start low, since most words are not."""
        return (self._at_words(self._tuned.network.base_model, made, False) @ self._head).float() - 2

    def _fills(self, made: Sequence[Passage]) -> torch.Tensor:
        """Logits over the vocabulary for every swap, with its word masked."""
        mask = self._tuned.tokenizer.special["mask_token"]
        masked = [(document, tuple((index, mask) for index, _ in swaps)) for document, swaps in made if swaps]
        return self._at_words(self._tuned.network, masked, True)

    @torch.no_grad()
    def _mend(self, texts: list[str]) -> list[list[Swap]]:
        documents = [Document(text) for text in texts]
        suspicion = self._suspicion([(document, ()) for document in documents]).split([len(d.words) for d in documents])
        flagged = [(values > 0).nonzero()[:, 0].tolist() for values in suspicion]
        made = [(document, tuple((i, "") for i in found)) for document, found in zip(documents, flagged, strict=True)]
        fills = iter(self._fills(made).topk(_TRIED).indices.tolist() if any(flagged) else ())

        def restored(word: str) -> str:
            guesses = (text.strip() for text in self._tuned.tokenizer.decode([[piece] for piece in next(fills)]))
            return match_case(next(filter(is_word, guesses), word), word)

        return [[(index, restored(document.words[index])) for index, _ in swaps] for document, swaps in made]

    def inspect_batch(self, texts: list[str]) -> list[Finding]:
        views = list(map(self.view, texts))
        parts = [(row, span) for row, view in enumerate(views) for span in passages(view.document, view.visible)]
        swaps: list[list[Swap]] = [[] for _ in texts]
        for start in range(0, len(parts), 16):
            batch = parts[start : start + 16]
            for (row, (first, _)), found in zip(
                batch, self._mend([texts[row][a:b] for row, (a, b) in batch]), strict=True
            ):
                before = sum(end <= first for _, end in views[row].document.spans)
                swaps[row] += [(before + index, new) for index, new in found if before + index < views[row].visible]
        scores = confidence_lost(
            self.model, texts, [view.document.apply(made) for view, made in zip(views, swaps, strict=True)]
        )
        return [Finding(score, list(dict(made))) for score, made in zip(scores, swaps, strict=True)]

    def memory(self) -> _Memory:
        return {**self._tuned.state(), "head": self._head.detach().cpu()}

    def recall(self, memory: _Memory) -> None:
        self._tuned = Tuned.from_state(memory, _AUTO_CLASS, self.model)
        self._head = nn.Parameter(memory["head"].to(self._tuned.network.device))
