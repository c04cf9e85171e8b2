"""The data module that serves every data set."""

from collections.abc import Sequence
from functools import cached_property
from importlib.resources import files
from typing import Any, Self

import torch
import yaml
from lightning import LightningDataModule
from torch.utils.data import DataLoader

from textward.data import Split
from textward.data.sources import Corpus, Source, read_corpus
from textward.defenses import Perturbation
from textward.errors import unknown
from textward.settings import Count, Natural, PositiveShare

from .batches import Batch, Batches, LengthSampler


class TextDataModule(LightningDataModule):
    """Serves batches of `(ids, lengths, labels)`, encoded by the tokenizer of the module being trained.

    Args:
        name: the data set's folder under TEXTWARD_DATA.
        labels: class names, in the order of the data's label numbers.
        hub_id: its id on the Hugging Face Hub.
        source: which copy to read.
        validation_share: the part of train to hold out, where the data has no validation split.
        split_seed: seeds that choice. It is apart from `seed`, so runs with different seeds hold out the same rows.
        seed: seeds the order of batches and the perturbation.
        extra: examples to train on beside the training split, such as an adversarial pool.
        perturbation: applied to training texts as they are read, afresh every epoch.
    """

    def __init__(
        self,
        name: str,
        labels: Sequence[str],
        hub_id: str | None = None,
        source: Source = "auto",
        validation_share: PositiveShare = 0.1,
        split_seed: Natural = 0,
        batch_size: Count = 32,
        num_workers: Natural = 0,
        seed: int = 0,
        extra: Split | None = None,
        perturbation: Perturbation | None = None,
    ) -> None:
        super().__init__()
        self.name: str = name
        self._labels, self.hub_id, self.source = labels, hub_id, source
        self.validation_share, self.split_seed = validation_share, split_seed
        self.batch_size, self.num_workers = batch_size, num_workers
        self.seed, self.extra, self.perturbation = seed, extra, perturbation
        self._first_epoch = 0

    @classmethod
    def named(cls, name: str, **overrides: Any) -> Self:
        """A built-in data set, such as `imdb`, as its file in `configs/data` describes it."""
        configs = {file.name.removesuffix(".yaml"): file for file in (files("textward.configs") / "data").iterdir()}
        if name not in configs:
            raise unknown("data set", name, configs)
        settings = yaml.safe_load(configs[name].read_text(encoding="utf-8"))
        del settings["_target_"]
        return cls(**settings | overrides)

    @cached_property
    def corpus(self) -> Corpus:
        corpus = read_corpus(self.name, self._labels, self.hub_id, self.source)
        splits = corpus.splits
        if "validation" not in splits:
            splits["train"], splits["validation"] = splits["train"].carve(self.validation_share, self.split_seed)
        return corpus

    def identity(self) -> dict[str, Any]:
        """What a checkpoint records, so that evaluation finds the same data and the same held-out rows."""
        return {"name": self.name, "validation_share": self.validation_share, "split_seed": self.split_seed}

    def state_dict(self) -> dict[str, Any]:
        return {"epoch": self.trainer.fit_loop.epoch_progress.current.processed if self.trainer else 0}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        # On resuming, Lightning starts the loader before it restores its own count of epochs.
        self._first_epoch = state_dict["epoch"]

    @property
    def training(self) -> Split:
        """All that is trained on."""
        return self.corpus.splits["train"] + (self.extra or Split([], []))

    def train_dataloader(self) -> DataLoader[Batch]:
        return self._loader(self.training, training=True)

    def val_dataloader(self) -> DataLoader[Batch]:
        return self._loader(self.corpus.splits["validation"])

    def test_dataloader(self) -> DataLoader[Batch]:
        return self._loader(self.corpus.splits["test"])

    def _loader(self, split: Split, training: bool = False) -> DataLoader[Batch]:
        trainer: Any = self.trainer
        tokenizer = trainer.lightning_module.classifier.tokenizer
        batches = Batches(split, tokenizer, self.perturbation if training else None, self.seed)
        workers = self.num_workers if training else 0
        return DataLoader(
            batches,
            batch_size=None,
            sampler=LengthSampler(
                batches.lengths,
                self.batch_size,
                self.seed if training else None,
                max(self._first_epoch, trainer.current_epoch),
            ),
            num_workers=workers,
            persistent_workers=workers > 0,
            # Without its own generator, a loader draws from the stream that dropout uses.
            generator=torch.Generator().manual_seed(self.seed),
        )
