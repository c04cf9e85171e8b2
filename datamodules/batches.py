"""Makes padded batches of texts of like length."""

import math
from collections.abc import Iterator

import numpy as np
import torch
from torch.utils.data import Dataset, DistributedSampler

from textward.data import Split
from textward.defenses import Perturbation
from textward.errors import TextwardError
from textward.models.tokenizer import Tokenizer, pad, row_lengths

# The epoch travels with the rows, because persistent loader workers never see `set_epoch`.
BatchKey = tuple[int, list[int]]
Batch = tuple[torch.Tensor, torch.Tensor, torch.Tensor]  # ids, lengths, labels

_BATCHES_SORTED_TOGETHER = 50


class Batches(Dataset[Batch]):
    """Texts are tokenised once. Only those that a perturbation changes are tokenised again."""

    def __init__(self, split: Split, tokenizer: Tokenizer, perturbation: Perturbation | None, seed: int) -> None:
        self.split = split
        self.tokenizer = tokenizer
        self.perturbation = perturbation
        self.seed = seed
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


class LengthSampler(DistributedSampler[BatchKey]):
    """Shuffles, sorts stretches by length, and shuffles the batches. With no seed, only sorts.

    Several ranks split each batch, so a step sees the same texts on any number of devices, and none twice.
    """

    def __init__(
        self, lengths: np.ndarray, batch_size: int, seed: int | None, epoch: int, rank: int = 0, ranks: int = 1
    ) -> None:
        if min(batch_size, len(lengths)) < ranks:
            raise TextwardError(f"{ranks} devices need data.batch_size, and each split, to be at least {ranks}.")
        self.lengths = lengths
        self.batch_size = batch_size
        self.order_seed = seed
        self.epoch = epoch
        self.rank = rank
        self.num_replicas = ranks

    def __len__(self) -> int:
        # A last batch with too few texts to go round joins the one before it.
        return math.ceil((len(self.lengths) - self.num_replicas + 1) / self.batch_size)

    def __iter__(self) -> Iterator[BatchKey]:
        rows = np.arange(len(self.lengths))
        places = np.arange(len(self))
        stretches = np.zeros_like(rows)
        if self.order_seed is not None:
            stretches = rows // (self.batch_size * _BATCHES_SORTED_TOGETHER)
            rng = np.random.default_rng([self.order_seed, self.epoch])
            rows = rng.permutation(rows)
            places = rng.permutation(places)
        batches = np.split(rows[np.lexsort((self.lengths[rows], stretches))], np.arange(1, len(self)) * self.batch_size)
        return iter([(self.epoch, batches[place][self.rank :: self.num_replicas].tolist()) for place in places])
