"""The training loop that every network shares."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from lightning import LightningModule
from lightning.pytorch.utilities.types import OptimizerLRScheduler
from torch import nn

from textward.models import checkpoint as portable
from textward.models.neural import NeuralClassifier

Batch = Sequence[torch.Tensor]  # ids, lengths, labels


class ClassifierModule(LightningModule):
    """Trains a `NeuralClassifier` by cross-entropy, with AdamW.

    The network depends on the data's classes and words, so it is built in `setup`, from the data module.
    Subclasses save the hyperparameters `learning_rate`, `weight_decay`, `warmup`, `decay` and `seed`.
    """

    classifier: NeuralClassifier
    mixed_precision = False  # whether `trainer.precision=auto` uses it

    def __init__(self) -> None:
        super().__init__()
        self._recent_losses: list[torch.Tensor] = []

    def build(self, texts: Sequence[str], labels: Sequence[str]) -> NeuralClassifier:
        raise NotImplementedError

    def _adopt(self, classifier: NeuralClassifier) -> None:
        self.classifier, self.network = classifier, classifier.network.train()

    def setup(self, stage: str) -> None:
        if not hasattr(self, "classifier"):
            data = self.trainer.datamodule  # type: ignore[attr-defined]
            torch.manual_seed(self.hparams["seed"])
            self._adopt(self.build(data.training.texts, data.corpus.labels))

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint[portable.KEY] = portable.to_state(self.classifier)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        if not hasattr(self, "classifier"):
            self._adopt(portable.from_state(checkpoint[portable.KEY]))

    def on_train_batch_start(self, batch: Batch, batch_idx: int) -> None:
        # Dropout depends on the step alone, so a resumed run repeats the uninterrupted one.
        entropy = np.random.SeedSequence([self.hparams["seed"], self.current_epoch, batch_idx])
        torch.manual_seed(int(entropy.generate_state(1)[0]))

    def forward(self, ids: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        return self.network(ids, lengths)

    def _step(self, batch: Batch, stage: str) -> torch.Tensor:
        ids, lengths, labels = batch
        logits = self(ids, lengths)
        loss = nn.functional.cross_entropy(logits, labels)
        metrics = {f"{stage}/loss": loss, f"{stage}/accuracy": (logits.argmax(1) == labels).float().mean()}
        self.log_dict(metrics, on_step=False, on_epoch=True, batch_size=len(labels), prog_bar=stage == "val")
        return loss

    def training_step(self, batch: Batch, batch_idx: int) -> torch.Tensor:
        loss = self._step(batch, "train")
        self._recent_losses.append(loss.detach())
        return loss

    def on_train_epoch_start(self) -> None:
        self._recent_losses = []

    def on_validation_epoch_end(self) -> None:
        # `train/loss` is a whole epoch's, so a trainer that validates more often gets the loss since it last did.
        if self._recent_losses and self.trainer.state.fn == "fit" and self.trainer.val_check_interval != 1.0:
            self.log("train/recent_loss", torch.stack(self._recent_losses).mean())
        self._recent_losses = []

    def validation_step(self, batch: Batch, batch_idx: int) -> None:
        self._step(batch, "val")

    def test_step(self, batch: Batch, batch_idx: int) -> None:
        self._step(batch, "test")

    def configure_optimizers(self) -> OptimizerLRScheduler:
        groups: list[dict[str, Any]] = [
            {"params": [p for p in self.parameters() if p.ndim > 1], "weight_decay": self.hparams["weight_decay"]},
            {"params": [p for p in self.parameters() if p.ndim <= 1], "weight_decay": 0.0},
        ]
        # Lightning cannot clip the gradients of a fused optimizer under mixed precision.
        fused = self.device.type == "cpu" and not self.trainer.gradient_clip_val
        optimizer = torch.optim.AdamW(groups, lr=self.hparams["learning_rate"], fused=fused or None)
        steps = self.trainer.estimated_stepping_batches
        if steps <= 0 or steps == float("inf"):  # training has no set end to plan for
            return optimizer
        warm, decay = int(self.hparams["warmup"] * steps), self.hparams["decay"]

        def factor(step: int) -> float:
            if step < warm:
                return (step + 1) / warm
            return max(0.0, steps - step) / max(1, steps - warm) if decay else 1.0

        scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, factor)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": scheduler, "interval": "step"}}
