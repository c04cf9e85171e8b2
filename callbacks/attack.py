"""Attacks the model as it trains."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from lightning import Callback, LightningModule, Trainer
from lightning.pytorch.utilities.seed import isolate_rng

from textward.attacks import Attack, AttackResult, run_attack
from textward.data import Split
from textward.evaluation.detection import attacked_and_clean
from textward.evaluation.robustness import correct, successes, summarise
from textward.models import Classifier
from textward.models.neural import evaluating
from textward.settings import Count, Spec

Metrics = dict[str, float | None]


class AttackCallback(Callback):
    """Attacks the same validation texts whenever the trainer validates, leaving training bit for bit unchanged.

    Logs `attack/<name>/success_rate`, `attack/<name>/accuracy_under_attack` and, given a victim,
    `val/transfer_accuracy`.

    Args:
        attack: its name, or a mapping of its name and settings.
        samples: how many texts to attack, at most half of the validation split.
        every_n_steps: measure this often too, with `val/loss` and `val/accuracy`.
        victim: a plain model. It is attacked once, and those examples give transfer accuracy.
    """

    def __init__(
        self,
        attack: Spec = "guided",
        samples: Count = 100,
        every_n_steps: Count | None = None,
        seed: int = 0,
        victim: Classifier | None = None,
    ) -> None:
        self.attack = Attack.choose_one(attack, "callbacks.attack.").make()
        self.samples, self.every_n_steps, self.seed, self.victim = samples, every_n_steps, seed, victim
        self._transfer: Split | None = None
        self._latest: tuple[int, Metrics] | None = None

    def on_validation_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if trainer.sanity_checking:
            return
        # An epoch may end on a step that has just been measured.
        if self._latest and self._latest[0] == trainer.global_step and trainer.state.fn == "fit":
            metrics = self._latest[1]
        else:
            with self._aside(trainer, pl_module) as (model, validation):
                metrics = self.measure(model, validation)
        pl_module.log_dict(_known(metrics))

    def on_train_batch_end(
        self, trainer: Trainer, pl_module: LightningModule, outputs: Any, batch: Any, batch_idx: int
    ) -> None:
        step = trainer.global_step
        # Under gradient accumulation, several batches end on one step.
        if not self.every_n_steps or not step or step % self.every_n_steps or (self._latest or (0,))[0] == step:
            return
        with self._aside(trainer, pl_module) as (model, validation):
            self._latest = step, self.measure(model, validation)
            log_proba = model.predict_log_proba(validation.texts)
        clean = {
            "val/loss": float(-log_proba[np.arange(len(validation)), validation.labels].mean()),
            "val/accuracy": float((log_proba.argmax(1) == validation.labels).mean()),
        }
        # Straight to the loggers: through `log`, these would reach checkpoint selection and early stopping.
        for logger in trainer.loggers:
            logger.log_metrics({"epoch": trainer.current_epoch, **clean, **_known(self._latest[1])}, step - 1)

    @contextmanager
    def _aside(self, trainer: Any, module: Any) -> Iterator[tuple[Classifier, Split]]:
        """The model and the validation data, in a block that leaves no trace on training."""
        with isolate_rng(include_cuda=module.device.type == "cuda"), evaluating(module):
            yield module.classifier, trainer.datamodule.corpus.splits["validation"]

    def measure(self, model: Classifier, validation: Split) -> Metrics:
        sample, clean = attacked_and_clean(validation, self.samples, self.seed)
        results = run_attack(model, self.attack, sample.texts, sample.labels, seed=self.seed)
        figures = summarise(results)
        metrics = {
            f"attack/{self.attack.name}/{key}": figures[key] for key in ("success_rate", "accuracy_under_attack")
        }
        if self.victim is not None and self._transfer is None:
            self._transfer = successes(
                run_attack(self.victim, self.attack, sample.texts, sample.labels, seed=self.seed)
            )
        if self._transfer:
            metrics["val/transfer_accuracy"] = float(correct(model, self._transfer).mean())
        return metrics | self.more_metrics(model, results, clean)

    def more_metrics(self, model: Classifier, results: list[AttackResult], clean: Split) -> Metrics:
        """For subclasses: figures from the attack's results and as many other clean texts."""
        return {}


def _known(metrics: Metrics) -> dict[str, float]:
    return {name: value for name, value in metrics.items() if value is not None}
