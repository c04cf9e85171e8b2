"""The training loop that every network shares."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from lightning import LightningModule
from lightning.pytorch.utilities.types import OptimizerLRScheduler
from torchmetrics.classification import MulticlassAccuracy

from textward.defenses import Defense, Objective
from textward.defenses.objective import Batch
from textward.models import checkpoint as portable
from textward.models.neural import NeuralClassifier

_STAGES = ("train", "val", "test")


class ClassifierModule(LightningModule):
    """Trains a `NeuralClassifier` with AdamW, by cross-entropy or by the loss of its `defense`.

    The network depends on the data's classes and words, so it is built in `setup`, from the data module.
    Subclasses save the hyperparameters `learning_rate`, `weight_decay`, `warmup`, `decay` and `seed`.
    """

    classifier: NeuralClassifier
    mixed_precision: bool | str = False  # whether `trainer.precision=auto` uses it, or on which accelerator alone

    def __init__(self, defense: Defense | None = None) -> None:
        super().__init__()
        self.defense = defense or Defense()  # its pool and its perturbation go to the data module
        self._recent_losses: list[torch.Tensor] = []
        self._steps = 0  # that training will take, if that is known

    def build(self, texts: Sequence[str], labels: Sequence[str]) -> NeuralClassifier:
        raise NotImplementedError

    def _adopt(self, classifier: NeuralClassifier) -> None:
        self.classifier = classifier
        self.network = classifier.network.train()
        self.objective = Objective(self.network)
        accuracy = partial(MulticlassAccuracy, len(classifier.labels), validate_args=False)
        self.accuracies = torch.nn.ModuleDict({f"{stage}_all": accuracy(average="micro") for stage in _STAGES})
        self.class_accuracy: Any = accuracy(average=None)  # of the validation or the test that is under way

    def setup(self, stage: str) -> None:
        data = self.trainer.datamodule  # type: ignore[attr-defined]
        if not hasattr(self, "classifier"):
            torch.manual_seed(self.hparams["seed"])
            # Not the pool: its examples are copies of training texts, and would make their rare words look common.
            texts = data.corpus.split("train").texts
            self._adopt(self.defense.prepare(self.build(texts, data.corpus.labels), texts))
        if stage == "fit" and self.defense.acts:
            self.objective = self.defense.objective(self.classifier, data.training.texts)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint[portable.KEY] = portable.to_state(self.classifier)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        if not hasattr(self, "classifier"):
            self._adopt(portable.from_state(checkpoint[portable.KEY]))

    def on_train_batch_start(self, batch: Batch, batch_idx: int) -> None:
        # Dropout depends on the step alone, so a resumed run repeats the uninterrupted one.
        entropy = np.random.SeedSequence([self.hparams["seed"], self.current_epoch, batch_idx, self.global_rank])
        seed = int(entropy.generate_state(1)[0])
        # torch.manual_seed would take a millisecond to note the seed for devices that are not in use.
        (torch.default_generator if self.device.type == "cpu" else torch).manual_seed(seed)

    def forward(self, ids: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        return self.network(ids, lengths)

    def _log(self, stage: str, labels: torch.Tensor, logits: torch.Tensor, **metrics: torch.Tensor) -> None:
        accuracy: Any = self.accuracies[f"{stage}_all"]
        accuracy.update(logits.detach(), labels)
        named = {f"{stage}/{name}": value for name, value in (metrics | {"accuracy": accuracy}).items()}
        self.log_dict(
            named, on_step=False, on_epoch=True, batch_size=len(labels), prog_bar=stage == "val", sync_dist=True
        )

    def _score(self, batch: Batch, stage: str) -> None:
        ids, lengths, labels = batch
        logits = self(ids, lengths)
        loss = torch.nn.functional.cross_entropy(logits, labels)
        self._log(stage, labels, logits, loss=loss, **self.objective.validate(batch, logits))
        self.class_accuracy.update(logits, labels)

    def _log_classes(self, stage: str) -> None:
        """The accuracy on each class that has texts."""
        with self.class_accuracy.sync_context(should_sync=self.trainer.world_size > 1):
            has_texts = (self.class_accuracy.tp + self.class_accuracy.fn) > 0
        rows = zip(self.classifier.labels, self.class_accuracy.compute(), has_texts.tolist(), strict=True)
        figures = {f"class/{name}/{stage}_accuracy": value for name, value, seen in rows if seen}
        self.log_dict(figures, sync_dist=True, reduce_fx="max")  # every rank has the same
        self.class_accuracy.reset()

    def training_step(self, batch: Batch, batch_idx: int) -> torch.Tensor:
        loss, logits = self.objective(batch, self.global_step / self._steps if self._steps else 1.0)
        self._log("train", batch[2], logits, loss=loss)
        self._recent_losses.append(loss.detach())
        if self.trainer.world_size > 1:  # DDP averages over ranks, whose shares of a batch may differ by a text
            texts = loss.new_tensor(len(batch[2]), dtype=torch.float32)
            loss = loss * texts / self.trainer.strategy.reduce(texts.clone(), reduce_op="mean")
        return loss

    def on_train_epoch_start(self) -> None:
        self._recent_losses = []

    def on_test_epoch_end(self) -> None:
        self._log_classes("test")

    def on_validation_epoch_end(self) -> None:
        self._log_classes("val")
        # `train/loss` is a whole epoch's, so a trainer that validates more often gets the loss since it last did.
        if self._recent_losses and self.trainer.state.fn == "fit" and self.trainer.val_check_interval != 1.0:
            self.log("train/recent_loss", torch.stack(self._recent_losses).mean(), sync_dist=True)
        self._recent_losses = []

    def validation_step(self, batch: Batch, batch_idx: int) -> None:
        self._score(batch, "val")

    def test_step(self, batch: Batch, batch_idx: int) -> None:
        self._score(batch, "test")

    def configure_optimizers(self) -> OptimizerLRScheduler:
        rate = self.hparams["learning_rate"]
        table = self.network.embedding.weight
        matrices = [p for p in self.parameters() if p.ndim > 1 and p is not table]
        groups: list[dict[str, Any]] = [
            {"params": [table], "lr": rate * self.hparams.get("embedding_boost", 1)},
            {"params": matrices},
            {"params": [p for p in self.parameters() if p.ndim <= 1], "weight_decay": 0.0},
        ]
        # Lightning cannot clip the gradients of a fused optimizer under mixed precision.
        fused = not self.trainer.gradient_clip_val
        optimizer = torch.optim.AdamW(groups, rate, weight_decay=self.hparams["weight_decay"], fused=fused or None)
        steps = self.trainer.estimated_stepping_batches
        if steps <= 0 or steps == float("inf"):  # training has no set end to plan for
            return optimizer
        self._steps = int(steps)
        warm = int(self.hparams["warmup"] * steps)
        decay = self.hparams["decay"]

        def factor(step: int) -> float:
            if step < warm:
                return (step + 1) / warm
            return max(0.0, steps - step) / max(1, steps - warm) if decay else 1.0

        scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, factor)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": scheduler, "interval": "step"}}
