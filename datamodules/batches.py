"""Makes padded batches of texts of like length."""

import math
from collections.abc import Iterator

import numpy as np
import torch
from torch.utils.data import Dataset, Sampler

from textward.data import Split
from textward.defenses import Perturbation
from textward.models.tokenizer import Tokenizer, pad, row_lengths

# The epoch travels with the rows, because persistent loader workers never see `set_epoch`.
BatchKey = tuple[int, list[int]]
Batch = tuple[torch.Tensor, torch.Tensor, torch.Tensor]  # ids, lengths, labels

_BATCHES_SORTED_TOGETHER = 50


class Batches(Dataset[Batch]):
    """Texts are tokenised once. Only those that a perturbation changes are tokenised again."""

    def __init__(self, split: Split, tokenizer: Tokenizer, perturbation: Perturbation | None, seed: int) -> None:
        self.split, self.tokenizer, self.perturbation, self.seed = split, tokenizer, perturbation, seed
        self.rows = tokenizer.encode(split.texts)
        self.lengths = row_lengths(self.rows)

    def __getitem__(self, key: BatchKey) -> Batch:
        epoch, numbers = key
        rows = {number: self.rows[number] for number in numbers}
        if self.perturbation:
            texts = {number: self.perturbation(self.split.texts[number], self.seed, epoch) for number in numbers}
            changed = {number: text for number, text in texts.items() if text != self.split.texts[number]}
            rows.update(zip(changed, self.tokenizer.encode(list(changed.values())), strict=True))
        ids, lengths = pad(list(rows.values()), self.tokenizer.pad_id)
        return ids, lengths, torch.tensor([self.split.labels[number] for number in numbers])


class LengthSampler(Sampler[BatchKey]):
    """Shuffles, sorts stretches by length, and shuffles the batches. With no seed, only sorts."""

    def __init__(self, lengths: np.ndarray, batch_size: int, seed: int | None, epoch: int) -> None:
        self.lengths, self.batch_size, self.seed, self.epoch = lengths, batch_size, seed, epoch

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return math.ceil(len(self.lengths) / self.batch_size)

    def __iter__(self) -> Iterator[BatchKey]:
        rows, starts = np.arange(len(self.lengths)), np.arange(len(self)) * self.batch_size
        stretches = np.zeros_like(rows)
        if self.seed is not None:
            stretches = rows // (self.batch_size * _BATCHES_SORTED_TOGETHER)
            rng = np.random.default_rng([self.seed, self.epoch])
            rows, starts = rng.permutation(rows), rng.permutation(starts)
        rows = rows[np.lexsort((self.lengths[rows], stretches))]
        return iter([(self.epoch, rows[start : start + self.batch_size].tolist()) for start in starts])
