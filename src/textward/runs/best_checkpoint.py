"""Keeps the best weights and a resumable checkpoint."""

from contextlib import nullcontext
from pathlib import Path
from typing import Any, TypedDict

import torch
from lightning import LightningModule, Trainer
from lightning.pytorch.callbacks import Checkpoint

from textward.runs.history import History
from textward.storage import replacing

_BY_EPOCH = ("train/loss", "train/accuracy")


class _Best(TypedDict):
    merit: float
    step: int
    weights: dict[str, torch.Tensor]


class BestCheckpoint(Checkpoint):
    """Remembers the weights with the best validation `monitor`, and writes `last` after every epoch.

    The best weights and the history travel inside `last`, so one atomic write keeps the three in step.
    Training stops after `patience` validations in a row that are no better. Those before `first_epoch` do not count.
    """

    def __init__(self, last: Path, history: History, monitor: str, patience: int | None, first_epoch: int = 0) -> None:
        self.last = last
        self.history = history
        self.monitor = monitor
        self.patience = patience
        self.first_epoch = first_epoch
        self.best: _Best | None = None
        self.stale = 0

    def _stop_if_stale(self, trainer: Trainer) -> None:
        trainer.should_stop |= self.patience is not None and self.stale >= self.patience

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._stop_if_stale(trainer)  # a run may be resumed after its last epoch

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if trainer.sanity_checking or trainer.current_epoch < self.first_epoch:
            return
        value = float(trainer.callback_metrics[self.monitor])
        merit = -value if self.monitor.endswith("loss") else value
        self.stale += 1
        if self.best is None or merit > self.best["merit"]:
            weights = {name: weight.to("cpu", copy=True) for name, weight in pl_module.state_dict().items()}
            self.best = {"merit": merit, "step": trainer.global_step - 1, "weights": weights}
            self.stale = 0
        self._stop_if_stale(trainer)

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        # Lightning logs the epoch's training metrics only after this hook, too late for the checkpoint.
        metrics: dict[str, torch.Tensor] = trainer.callback_metrics
        training = {name: float(value) for name, value in metrics.items() if name in _BY_EPOCH}
        self.history.log_metrics({"epoch": trainer.current_epoch, **training}, trainer.global_step - 1)
        # Every rank must make this call, and only the first writes.
        with replacing(self.last) if trainer.is_global_zero else nullcontext(self.last) as path:
            trainer.save_checkpoint(path, weights_only=False)

    def state_dict(self) -> dict[str, Any]:
        return {"best": self.best, "history": self.history.rows, "stale": self.stale}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.best, self.history.rows, self.stale = (state_dict[key] for key in ("best", "history", "stale"))
