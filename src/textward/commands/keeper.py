"""Keeps the best weights and a resumable checkpoint."""

from pathlib import Path
from typing import Any

import torch
from lightning import LightningModule, Trainer
from lightning.pytorch.callbacks import Checkpoint

from textward.commands.tracking import History
from textward.storage import replacing


class Keeper(Checkpoint):
    """Remembers the weights with the best validation `monitor`, and writes `last` after every epoch.

    The best weights and the history travel inside `last`, so one atomic write keeps the three in step.
    """

    def __init__(self, last: Path, history: History, monitor: str) -> None:
        self.last, self.history, self.monitor = last, history, monitor
        self.best: dict[str, Any] | None = None

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if trainer.sanity_checking:
            return
        merit = float(trainer.callback_metrics[self.monitor]) * (-1 if self.monitor.endswith("loss") else 1)
        if self.best is None or merit > self.best["merit"]:
            weights = {name: weight.to("cpu", copy=True) for name, weight in pl_module.state_dict().items()}
            self.best = {"merit": merit, "step": trainer.global_step - 1, "weights": weights}

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        # Lightning logs the epoch's training metrics only after this hook, too late for the checkpoint.
        metrics: dict[str, torch.Tensor] = trainer.callback_metrics
        training = {name: float(value) for name, value in metrics.items() if name.startswith("train/")}
        self.history.log_metrics({"epoch": trainer.current_epoch, **training}, trainer.global_step - 1)
        with replacing(self.last) as scratch:
            trainer.save_checkpoint(scratch, weights_only=False)

    def state_dict(self) -> dict[str, Any]:
        return {"best": self.best, "history": self.history.rows}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.best, self.history.rows = state_dict["best"], state_dict["history"]
