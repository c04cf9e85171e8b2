"""Attacks the model as it trains."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from lightning import Callback, LightningModule, Trainer
from lightning.pytorch.utilities.seed import isolate_rng

from textward import ranks
from textward.attacks import Attack, AttackResult, run_attack
from textward.data import Split, as_labels
from textward.errors import TextwardError
from textward.evaluation import doubts
from textward.evaluation.detection import attacked_and_clean, left_over
from textward.evaluation.protocol import quickest_attack
from textward.evaluation.robustness import correct, successes, summarise
from textward.models import Classifier
from textward.models.neural import evaluating
from textward.settings import Count, Selection
from textward.text import as_texts

Metrics = dict[str, float | None]


@dataclass(kw_only=True, eq=False, repr=False)
class AttackCallback(Callback):
    """Attacks the same validation texts whenever the trainer validates, leaving training bit for bit unchanged.

    Logs `attack/<name>/success_rate`, `attack/<name>/accuracy_under_attack` and, given a victim,
    `val/transfer_accuracy`. A trainer that does not validate is measured at the end of each epoch. Accuracy under
    attack is left out where it would show nothing, as for a model that still gives every text one class.

    Args:
        attack: its name, or a mapping of its name and settings. None: `guided`, or `pwws` on a black box.
        samples: how many texts to attack, at most half of the validation texts.
        every_n_steps: measure this often too, with `val/loss` and `val/accuracy` for textward's own modules.
        during_fit: False: measure only in `trainer.validate`. The `train` command runs that on the kept checkpoint.
        victim: a plain model. It is attacked once, and those examples give transfer accuracy.
        model: for other modules than textward's: `textward.from_callable` around the module being trained.
        texts, labels: the validation data, for other data modules than textward's.
    """

    attack: Selection | None = None
    samples: Count = 100
    every_n_steps: Count | None = None
    during_fit: bool = True
    seed: int = 0
    victim: Classifier | None = None
    model: Classifier | None = None
    texts: Sequence[str] | None = None
    labels: Sequence[int | str] | None = None

    def __post_init__(self) -> None:
        self._attack = Attack.choose_one(self.attack, "callbacks.attack.").make() if self.attack else None
        if self._attack:
            self._attack.identity()  # so that a missing lexicon shows before training
        self._transfer: Split | None = None
        self._measured_step: int | None = None
        self.metrics: dict[str, float] = {}  # the latest

    def on_fit_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._measured_step = None
        with self._aside(trainer, pl_module) as (model, _):  # so that a mistake shows before an epoch is spent
            self._attack_for(model).require_support(model)

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if not trainer.enable_validation:
            self.on_validation_epoch_end(trainer, pl_module)

    def on_validation_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        fitting = trainer.state.fn == "fit"
        if trainer.sanity_checking or (fitting and not self.during_fit):
            return
        # An epoch may end on a step that has just been measured.
        if not (fitting and self._measured_step == trainer.global_step):
            with self._aside(trainer, pl_module) as (model, validation):
                self.metrics = _known(self.measure(model, validation))
        pl_module.log_dict(self.metrics, sync_dist=True, reduce_fx="max")  # every rank has the same

    def on_train_batch_end(
        self, trainer: Trainer, pl_module: LightningModule, outputs: Any, batch: Any, batch_idx: int
    ) -> None:
        step = trainer.global_step
        # Under gradient accumulation, several batches end on one step.
        if not self.every_n_steps or not step or step % self.every_n_steps or self._measured_step == step:
            return
        with self._aside(trainer, pl_module) as (model, validation):
            self._measured_step = step
            self.metrics = _known(self.measure(model, validation))
            clean = {} if self.model else _clean_metrics(model, validation)  # another module has its own
        # Straight to the loggers: through `log`, these would reach checkpoint selection and early stopping.
        for logger in trainer.loggers:
            logger.log_metrics({"epoch": trainer.current_epoch, **clean, **self.metrics}, step - 1)

    @contextmanager
    def _aside(self, trainer: Any, module: Any) -> Iterator[tuple[Classifier, Split]]:
        """The model and the validation data, in a block that leaves no trace on training."""
        model = self.model or getattr(module, "classifier", None)
        if not isinstance(model, Classifier):
            raise TextwardError("Give the callback model=textward.from_callable(predict, class_names).")
        if self.texts is not None and self.labels is not None and len(self.texts) == len(self.labels) > 1:
            validation = Split(as_texts(self.texts), as_labels(self.labels, model.labels))
        elif self.texts is None and self.labels is None and hasattr(trainer.datamodule, "corpus"):
            validation = trainer.datamodule.corpus.split("validation")
        else:
            raise TextwardError("Give the callback validation data: texts=[...] and as many labels=[...].")
        on_gpu = module.device.type == "cuda"
        several = trainer.world_size > 1
        with isolate_rng(include_cuda=on_gpu), evaluating(module), torch.no_grad(), ranks.together(several):
            yield model, validation

    def _attack_for(self, model: Classifier) -> Attack:
        return self._attack or quickest_attack(model)()

    def measure(self, model: Classifier, validation: Split) -> Metrics:
        shuffled = validation.sample(None, self.seed)
        sample, clean = attacked_and_clean(shuffled, self.samples)
        attack = self._attack_for(model)
        results = run_attack(model, attack, sample, seed=self.seed)
        log_proba = model.predict_log_proba(sample.texts)
        right = model.decision.classes(log_proba) == sample.labels
        guessing = doubts.no_better_than_a_guess(sample, right, model.labels, results)
        figures = summarise(results, guessing or doubts.gives_only_labels(model, sample, log_proba))
        metrics = {
            f"attack/{attack.name}/success_rate": figures.success_rate.value,
            f"attack/{attack.name}/accuracy_under_attack": figures.accuracy_under_attack.value,
        }
        if self.victim is not None and self._transfer is None:
            self._transfer = successes(run_attack(self.victim, self._attack_for(self.victim), sample, seed=self.seed))
        if self._transfer:
            metrics["val/transfer_accuracy"] = float(correct(model, self._transfer).mean())
        return metrics | self.more_metrics(model, results, clean, left_over(shuffled, self.samples))

    def more_metrics(self, model: Classifier, results: list[AttackResult], clean: Split, spare: Split) -> Metrics:
        """For subclasses: figures from the attack's results, as many other clean texts, and the rest."""
        return {}


def _clean_metrics(model: Classifier, validation: Split) -> dict[str, float]:
    log_proba = np.array(ranks.shared(validation.texts, model.predict_log_proba))
    return {
        "val/loss": float(-log_proba[np.arange(len(validation)), validation.labels].mean()),
        "val/accuracy": float((model.decision.classes(log_proba) == validation.labels).mean()),
    }


def _known(metrics: Metrics) -> dict[str, float]:
    return {name: value for name, value in metrics.items() if value is not None}
