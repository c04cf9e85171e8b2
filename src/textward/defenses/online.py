"""Our defense: every batch is attacked against the current weights."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import nn

from textward.defenses.lexical import LexicalDefense
from textward.defenses.objective import Batch, Objective, unit_rows
from textward.defenses.swaps import SwapTable
from textward.models.network import gradients
from textward.models.neural import NeuralClassifier, without_dropout
from textward.settings import Positive, PositiveShare, Share
from textward.text.scanner import is_word, tokens

_VALIDATION_STEPS = 2


@dataclass(frozen=True, kw_only=True)
class Online(LexicalDefense):
    """Descends from FGPM (Wang et al., AAAI 2021) and TRADES (Zhang et al., ICML 2019).

    One backward pass ranks every swap, and the best are made at once. The loss is the clean cross-entropy, plus the KL
    divergence from the clean prediction to the attacked one. A recurrent model also pools by sum, which keeps it close
    enough to linear for one step to find the worst case, and starts its embeddings near zero, so that a rare synonym
    brings no noise.

    Args:
        strength: the weight of the KL term. More is more robust, and less accurate on clean text.
        max_rate: the share of words to swap.
        ramp: the share of training over which that rate rises from zero.
    """

    name = "online"
    monitor = "val/robust_accuracy"
    model_defaults = {"pooling": "sum", "embedding_scale": 0.01, "embedding_boost": 5.0}  # noqa: RUF012

    strength: Positive = 1.0
    max_rate: PositiveShare = 0.25
    ramp: Share = 0.3

    def prepare(self, model: NeuralClassifier, texts: Sequence[str]) -> NeuralClassifier:
        return self.with_synonyms(model)

    def objective(self, model: NeuralClassifier, texts: Sequence[str]) -> Objective:
        ids = model.network.embedding.num_embeddings
        words = filter(is_word, dict.fromkeys(token for text in texts for token in tokens(text)))
        return _Tied(model.network, self, SwapTable(model.tokenizer, ids, words, self.threat.substitutes))


@dataclass
class _Tied(Objective):
    settings: Online
    table: SwapTable

    def __call__(self, batch: Batch, progress: float) -> tuple[torch.Tensor, torch.Tensor]:
        ids, lengths, labels = batch
        settings = self.settings
        rate = settings.max_rate * (progress / settings.ramp if progress < settings.ramp else 1)
        with without_dropout(self.network):
            gradient, _ = gradients(self.network, ids, lengths, labels)
        swapped, new_lengths = self.table.attack(self.network, ids, lengths, gradient, rate)
        both = nn.utils.rnn.pad_sequence([*ids, *swapped], batch_first=True, padding_value=self.table.pad_id)
        clean, attacked = self.network(both, torch.cat([lengths, new_lengths])).float().log_softmax(1).chunk(2)
        divergence = nn.functional.kl_div(attacked, clean, reduction="batchmean", log_target=True)
        return nn.functional.nll_loss(clean, labels) + settings.strength * divergence, clean

    def validate(self, batch: Batch, logits: torch.Tensor) -> dict[str, torch.Tensor]:
        """More than one step, since a model can learn to fool the one step that it is trained on."""
        with torch.inference_mode(False), without_dropout(self.network):
            ids, lengths, labels = (part.clone() for part in batch)
            held = logits.argmax(1) == labels
            gradient = gradients(self.network, ids, lengths, labels)[0]
            for _ in range(_VALIDATION_STEPS):
                swapped = self.table.attack(self.network, ids, lengths, gradient, self.settings.max_rate)
                found, logits = gradients(self.network, *swapped, labels)
                held = held & (logits.argmax(1) == labels)
                if not torch.equal(swapped[1], lengths):  # sub-words have moved, so the gradients no longer line up
                    break
                gradient = unit_rows(gradient) / 2 + unit_rows(found)
        return {"robust_accuracy": held.float().mean()}
