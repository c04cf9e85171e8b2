"""What a masked language model would put in one word's place."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from textward.models.helpers import Helper, pieces_in
from textward.models.subword import Subwords
from textward.models.tokenizer import unpack
from textward.text.scanner import is_word

JUDGE = "distilbert/distilbert-base-uncased"
_RANKED = 2000  # pieces. All the others share the last rank.
_SLOTS_AT_ONCE = 256

Passage = tuple[str, str, str]  # the text before a word, the word, and the text after it


@dataclass(frozen=True)
class Slot:
    """The model's distribution at one place, kept as the state that gives it, which is far smaller."""

    tokenizer: Subwords
    decoder: tuple[np.ndarray, np.ndarray]  # weight and bias
    state: np.ndarray
    log_total: float
    top_logits: np.ndarray  # the highest first
    top_ids: np.ndarray

    def pieces(self, word: str) -> list[int]:
        return unpack(self.tokenizer.encode_words([word])).tolist()

    def standing(self, word: str) -> tuple[float, int]:
        """The mean log-probability of the word's pieces, and how many pieces are likelier than that."""
        weight, bias = self.decoder
        pieces = self.pieces(word)
        logit = float((weight[pieces] @ self.state + bias[pieces]).mean())
        likelier = (self.top_logits > logit) & (self.top_ids != pieces[0])
        return logit - self.log_total, int(likelier.sum())

    def likeliest(self, count: int) -> list[str]:
        """The whole words among the `count` likeliest pieces."""
        found = self.tokenizer.decode(self.top_ids[:count, None].tolist())
        return [word for word in map(str.strip, found) if is_word(word)]


class SlotReader(Helper):
    """Two slots for a `Passage`: with the word hidden in a copy that follows the original, and with it left in view.

    The original tells the model what is meant, so that it offers synonyms rather than any word that fits.
    """

    auto_class = "AutoModelForMaskedLM"

    def __init__(self, name: str, device: str) -> None:
        super().__init__(name, device)
        # The last layer costs half as much as all the others, and only one token needs it.
        self._decoder = self.model.get_output_embeddings()
        [path] = [path for path, part in self.model.named_modules() if part is self._decoder]
        self.model.set_submodule(path, nn.Identity())
        self._on_host = (self._decoder.weight.numpy(force=True), self._decoder.bias.numpy(force=True))

    def __call__(self, items: Sequence[Passage], fast: bool) -> list[tuple[Slot, Slot]]:
        mask = self.tokenizer.special["mask_token"]
        separator = self.tokenizer.special.get("sep_token", "")
        marked = []
        for before, word, after in items:
            marked += [(f"{before}{word}{after} {separator} {before}", mask, after), (before, word, after)]
        rows, offsets = self.tokenizer.encode_with_offsets(list(map("".join, marked)))
        spans = [(len(before), len(before) + len(word)) for before, word, _ in marked]
        places = [min(pieces_in(found, span), default=0) for found, span in zip(offsets, spans, strict=True)]
        states = self._map(rows, fast, lambda row, outputs: outputs[places[row]].float())
        slots: list[Slot] = []
        for start in range(0, len(states), _SLOTS_AT_ONCE):
            slots += self._slots(torch.stack(states[start : start + _SLOTS_AT_ONCE]))
        return list(zip(slots[::2], slots[1::2], strict=True))

    @torch.no_grad()
    def _slots(self, states: torch.Tensor) -> list[Slot]:
        logits = self._decoder(states.to(self.device))
        top = logits.topk(min(_RANKED, logits.shape[1]))
        totals = logits.logsumexp(1).tolist()
        rows = zip(states.numpy(), totals, top.values.cpu().numpy(), top.indices.int().cpu().numpy(), strict=True)
        return [Slot(self.tokenizer, self._on_host, *row) for row in rows]
