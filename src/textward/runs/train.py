"""The job that trains a model, and evaluates it."""

import sys
import time
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal, Self

from lightning import Callback, LightningDataModule, LightningModule

from textward import api, ranks
from textward.data import Split
from textward.defenses import Defense, Pool
from textward.detectors import stored
from textward.errors import TextwardError
from textward.evaluation.figures import as_json
from textward.evaluation.record import PoolFigures, Progress, Record, Trained
from textward.models import Classifier, checkpoint
from textward.models.filter import Filter
from textward.models.neural import NeuralClassifier
from textward.runs import cache
from textward.runs.audited_model import DATA_SUPPLIED, load_peer, model_classes, relabelled
from textward.runs.auditing import AuditSpec, Peers, audited
from textward.runs.distributed import on_ranks
from textward.runs.job import Job
from textward.runs.spec import FilterSpec, Request, component, derived, group
from textward.runs.training import Training, trainer_settings
from textward.runs.weights_and_biases import WandbRun
from textward.settings import Component, Count
from textward.storage import Json

_CALLBACK_SUPPLIED = ("seed", "victim", "model", "texts", "labels")


@dataclass(frozen=True, kw_only=True)
class TrainSpec(FilterSpec, AuditSpec):
    """What `train` takes.

    Args:
        monitor: chooses the checkpoint. auto: val/accuracy, or for online val/robust_accuracy. Or val/loss.
        patience: stop after this many validations in a row that are no better.
        evaluate: whether to evaluate the chosen checkpoint.
        split: the data to evaluate on. auto: test, but validation in a sweep.
        control: true, false or a checkpoint. auto: train one unless defense.victim is given.
    """

    model: Component[Any] = group(lambda request: component(request, "model", LightningModule, ("seed", "defense")))
    data: Component[Any] = group(lambda request: component(request, "data", LightningDataModule, DATA_SUPPLIED))
    defense: Component[Defense] = group(lambda request: Defense.choose_one(request.config["defense"], "defense."))
    trainer: Json = group(lambda request: request.config["trainer"])
    callbacks: Component[Any] | None = group(
        lambda request: component(request, "callbacks", Callback, _CALLBACK_SUPPLIED)
    )
    monitor: Literal["auto", "val/accuracy", "val/loss", "val/robust_accuracy"] = "auto"
    patience: Count | None = None
    evaluate: bool = True
    split: Literal["auto", "validation", "test"] = "auto"
    control: str = "auto"
    model_choice: str = derived(lambda request: request.choices["model"])
    model_given: tuple[str, ...] = derived(lambda request: tuple(request.config["model"]))

    @classmethod
    def of(cls, request: Request) -> Self:
        config = request.config | {"control": str(request.config.get("control", "auto"))}
        if config.get("split", "auto") == "auto":
            config["split"] = "validation" if request.several else "test"
        return super().of(replace(request, config=config))


class TrainJob(Job[TrainSpec]):
    @property
    def name(self) -> str:
        return f"{self.spec.model_choice}-{self.spec.data.settings['name']}-{self.defense.name}"

    @cached_property
    def defense(self) -> Defense:
        return self.spec.defense.make()

    @cached_property
    def pool(self) -> Pool | None:
        return self.defense.pool()

    @cached_property
    def plain(self) -> Training:
        """The same training with no defense."""
        spec = self.spec
        trainer = trainer_settings(spec.trainer, spec.model.cls)
        progress_bar = trainer.pop("enable_progress_bar", True)
        self._check(trainer)
        corpus = spec.data.make().corpus
        corpus.split("train")
        Filter.of(corpus.labels, spec.positive, spec.threshold)  # so that a mistake shows before training
        monitor = self.defense.monitor if spec.monitor == "auto" else spec.monitor
        monitor = monitor.replace("robust_", "")
        return Training(spec.model, spec.data, corpus, trainer, monitor, spec.patience, spec.seed, progress_bar)

    @cached_property
    def training(self) -> Training:
        spec = self.spec
        open_settings = spec.model.settings.keys() - set(spec.model_given)
        preferred = {name: value for name, value in self.defense.model_defaults.items() if name in open_settings}
        model = replace(spec.model, settings=spec.model.settings | preferred)
        return replace(
            self.plain, model=model, monitor=self.defense.monitor if spec.monitor == "auto" else spec.monitor
        )

    def _check(self, trainer: Json) -> None:
        """The settings that must suit each other."""
        spec = self.spec
        if spec.callbacks:
            spec.callbacks.make()
        if self.defense.acts:
            spec.model.require("defense")
        if self.defense.perturbation():
            spec.data.require("perturbation")
        if self.pool:
            spec.data.require("extra" if self.pool.fresh_from is None else "fresh")
        if self.pool and 0 < (trainer.get("max_epochs") or 0) <= (self.pool.fresh_from or 0):
            raise TextwardError(f"{self.defense.name} would train only its clean epochs. Raise trainer.max_epochs.")
        if spec.monitor == "val/robust_accuracy" and self.defense.monitor != spec.monitor:
            raise TextwardError("Only defense=online logs val/robust_accuracy. Choose another monitor.")
        has_victim = self.defense.acts or self.defense.victim
        if spec.control.lower() not in ("auto", "false", "none") and not has_victim:
            raise TextwardError("A control is for transfer accuracy. Add a defense, or defense.victim=CKPT.")

    @cached_property
    def _devices(self) -> tuple[str, int]:
        return self.training.devices()

    @property
    def device(self) -> str:
        return self._devices[0]

    @property
    def rank_count(self) -> int:
        return self._devices[1]

    @cached_property
    def named_victim(self) -> NeuralClassifier | None:
        return load_peer(self.defense.victim, "defense.victim", self.training.corpus.labels, self.device)

    @cached_property
    def named_control(self) -> NeuralClassifier | None:
        control = None if self.spec.control.lower() in ("auto", "true", "false", "none") else self.spec.control
        return load_peer(control, "control", self.training.corpus.labels, self.device)

    def resolved(self) -> dict[str, object]:
        return {"model": self.training.model, "trainer": self.training.trainer}

    def inputs(self) -> dict[str, object]:
        return self.spec.attack_inputs() | {
            "corpus": self.training.corpus,
            "defense": self.defense.identity() | {"victim": self.named_victim, "pool": self.pool},
            "control": self.named_control or self.spec.control,
        }

    def plain_checkpoint(self, role: str) -> Path:
        """The `victim` or the `control`: the same model with no defense. A control has the next seed."""
        if role == "victim" and self.defense.victim:
            return Path(self.defense.victim)
        return on_ranks(self.rank_count, partial(self._train_plain, role))

    def _train_plain(self, role: str) -> Path:
        training = replace(self.plain, seed=self.spec.seed + 1) if role == "control" else self.plain
        with cache.entry(self.spec.cache_dir, "model", (training,)) as folder:
            if (folder / "model.ckpt").exists():
                print(f"Plain {role}: cached in {folder}", file=sys.stderr)
            training.fit(folder, f"Plain {role}")
            ranks.on_first((folder / "last.ckpt").unlink, missing_ok=True)
        return folder / "model.ckpt"

    def _fixed_pool(self, pool: Pool, victim: Classifier) -> tuple[Split, PoolFigures]:
        train = self.training.corpus.splits["train"]
        arguments = (victim, train, self.spec.seed)
        with cache.entry(self.spec.cache_dir, "pool", (pool, *arguments)) as folder:
            examples = pool.build(*arguments, folder)
        return examples, PoolFigures(len(examples), pool.wanted(train), as_json(pool.attack), pool.attack.lexicon_name)

    def work(self, wandb: WandbRun | None) -> Record:
        spec = self.spec
        cache.require_writable(spec.cache_dir)
        record = Record.start(self.name, self.config, self.training.corpus, spec.split)
        fixed_pool = self.pool if self.pool and self.pool.fresh_from is None else None
        victim = self.named_victim
        # With no fixed pool to make, only transfer accuracy needs a victim.
        if victim is None and self.defense.acts and (fixed_pool or spec.evaluate or spec.callbacks):
            victim = api.load(self.plain_checkpoint("victim"), self.device)
        extra, pool = self._fixed_pool(fixed_pool, victim) if fixed_pool and victim else (None, None)
        if pool and pool.size < pool.wanted:
            shortfall = (
                f"The training data yields only {pool.size:,} of the {pool.wanted:,} adversarial examples wanted."
            )
            record = record.warned(shortfall)
            print(shortfall, file=sys.stderr)

        callbacks = [spec.callbacks.make(seed=spec.seed, victim=victim)] if spec.callbacks else []
        resumed = any((self.folder / name).exists() for name in ("last.ckpt", "model.ckpt"))
        start = time.monotonic()
        self.training.fit(self.folder, self.name, extra, self.defense, callbacks, wandb.log_history if wandb else None)
        seconds = None if resumed else time.monotonic() - start
        model = api.load(self.folder, self.device).with_filter(None)
        if not self.defense.acts:  # so it is the victim that a defended run would train
            with cache.entry(spec.cache_dir, "model", (self.training,)) as folder:
                if not (folder / "model.ckpt").exists():
                    ranks.on_first(checkpoint.save, model, folder / "model.ckpt")
        record = replace(record, trained=Trained(Progress.of(**model.extras["training"]), seconds, pool))
        model = self._as_asked(model)
        if model.filter:
            ranks.on_first(checkpoint.save, model, self.folder / "model.ckpt")
        if not spec.evaluate:
            return record

        control = self._control() if victim else None
        peers = Peers(victim and self._as_asked(victim), control and self._as_asked(control))
        splits = relabelled(self.training.corpus, model_classes(self.training.corpus, model))
        record, detectors = audited(record, spec, self.folder, model, splits, peers)
        if fitted := [found for found in detectors if found.threshold is not None and stored.storable(found)]:
            stored.store(model, fitted)
            ranks.on_first(checkpoint.save, model, self.folder / "model.ckpt")
        return record

    def _as_asked(self, model: NeuralClassifier) -> NeuralClassifier:
        """Training knows no threshold. The finished models take it."""
        return model.with_filter(self.spec.positive, self.spec.threshold)

    def _control(self) -> NeuralClassifier | None:
        asked = self.spec.control.lower()
        if asked == "true" or (asked == "auto" and not self.defense.victim):
            return api.load(self.plain_checkpoint("control"), self.device)
        return self.named_control
