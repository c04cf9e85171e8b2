"""The data module that serves every data set."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import torch
from lightning import LightningDataModule
from torch.utils.data import DataLoader

from textward.data import Split
from textward.data.corpus import Corpus
from textward.data.sources import SPLIT_SETTINGS, DataSource, preset
from textward.defenses import Perturbation
from textward.models import Classifier
from textward.settings import Count, Natural
from textward.storage import Json

from .batches import Batch, Batches, LengthSampler


@dataclass(kw_only=True, eq=False, repr=False)
class TextDataModule(DataSource, LightningDataModule):  # type: ignore[misc]  # both declare `name`
    """Serves batches of `(ids, lengths, labels)`, encoded by the tokenizer of the module being trained.

    It takes the settings of `DataSource`, and:

    Args:
        seed: seeds the order of batches and the perturbation.
        extra: examples to train on beside the training split, such as an adversarial pool.
        perturbation: applied to training texts as they are read, afresh every epoch.
        fresh: gives more examples for an epoch, from the model and the epoch's number. It needs a trainer with
            `reload_dataloaders_every_n_epochs=1`.
        loaded: the data that these settings name, if it has been read already.
    """

    batch_size: Count = 32
    num_workers: Natural = 0
    seed: int = 0
    extra: Split | None = None
    perturbation: Perturbation | None = None
    fresh: Callable[[Classifier, int], Split] | None = None
    loaded: Corpus | None = None

    def __post_init__(self) -> None:
        LightningDataModule.__init__(self)
        self._first_epoch = 0
        if self.loaded:
            self.corpus = self.loaded

    @classmethod
    def named(cls, name: str, **overrides: Any) -> Self:
        """A built-in data set, such as `imdb`, as its file in `configs/data` describes it."""
        settings = preset(name)
        del settings["_target_"]
        return cls(**settings | overrides)

    def identity(self) -> Json:
        """What a checkpoint records, so that evaluation finds the same data and the same held-out rows."""
        settings = {name: getattr(self, name) for name in ("name", *SPLIT_SETTINGS)}
        return settings | {"files": bool(self.files), "fingerprint": self.corpus.fingerprint}

    def state_dict(self) -> dict[str, Any]:
        trainer: Any = self.trainer
        return {"epoch": trainer.fit_loop.epoch_progress.current.processed}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        # On resuming, Lightning starts the loader before it restores its own count of epochs.
        self._first_epoch = state_dict["epoch"]

    @property
    def _epoch(self) -> int:
        return max(self._first_epoch, self.trainer.current_epoch if self.trainer else 0)

    @property
    def training(self) -> Split:
        """All that is trained on."""
        return self.corpus.split("train") + (self.extra or Split([], []))

    def train_dataloader(self) -> DataLoader[Batch]:
        trainer: Any = self.trainer
        fresh = self.fresh(trainer.lightning_module.classifier, self._epoch) if self.fresh else Split([], [])
        return self._loader(self.training + fresh, training=True)

    def val_dataloader(self) -> DataLoader[Batch]:
        return self._loader(self.corpus.split("validation"))

    def test_dataloader(self) -> DataLoader[Batch]:
        return self._loader(self.corpus.split("test"))

    def _loader(self, split: Split, training: bool = False) -> DataLoader[Batch]:
        trainer: Any = self.trainer
        tokenizer = trainer.lightning_module.classifier.tokenizer
        batches = Batches(split, tokenizer, self.perturbation if training else None, self.seed)
        workers, seed = (self.num_workers, self.seed) if training else (0, None)
        return DataLoader(
            batches,
            batch_size=None,
            sampler=LengthSampler(
                batches.lengths, self.batch_size, seed, self._epoch, trainer.global_rank, trainer.world_size
            ),
            num_workers=workers,
            persistent_workers=workers > 0,
            # Without its own generator, a loader draws from the stream that dropout uses.
            generator=torch.Generator().manual_seed(self.seed),
        )
