"""`textward train`."""

import sys
import time
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

from lightning import Callback, LightningDataModule, LightningModule

from textward import api
from textward.commands.auditing import AuditOptions, Auditor
from textward.commands.config import Request, component, plain, read_options
from textward.commands.distributed import on_ranks
from textward.commands.job import Job
from textward.commands.keys import job_key
from textward.commands.overrides import groups
from textward.commands.stages import Cache
from textward.commands.subject import DATA_SUPPLIED, load_peer
from textward.commands.training import Training, trainer_settings
from textward.commands.weights_and_biases import Session, choose_logger
from textward.data import Split
from textward.defenses import Defense
from textward.detectors import stored
from textward.errors import TextwardError
from textward.evaluation.record import new_record, training_figures
from textward.models import Classifier, checkpoint
from textward.settings import Count

_CALLBACK_SUPPLIED = ("seed", "victim", "model", "texts", "labels")


@dataclass(frozen=True, kw_only=True)
class Options(AuditOptions):
    """What `train` takes.

    Args:
        monitor: chooses the checkpoint. auto: val/accuracy, or for online val/robust_accuracy. Or val/loss.
        patience: stop after this many validations in a row that are no better.
        evaluate: whether to evaluate the chosen checkpoint.
        split: the data to evaluate on. auto: test, but validation in a sweep.
        control: true, false or a checkpoint. auto: train one unless defense.victim is given.
    """

    monitor: Literal["auto", "val/accuracy", "val/loss", "val/robust_accuracy"] = "auto"
    patience: Count | None = None
    evaluate: bool = True
    split: Literal["auto", "validation", "test"] = "auto"
    control: str = "auto"


class Plan:
    """Checks every setting and input when it is made, so that a mistake costs no training time."""

    def __init__(self, request: Request) -> None:
        self.request, config = request, request.config
        options = read_options(Options, config | {"control": str(config.get("control", "auto"))}, groups("train"))
        if options.split == "auto":
            options = replace(options, split="validation" if request.sweep else "test")
        self.options, self.cache = options, Cache(options.cache_dir)
        self.auditor = Auditor.of(options, request)

        defense = Defense.choose_one(config["defense"], "defense.")
        self.defense = defense.make()
        self.pool, self.defended = self.defense.pool(), self.defense.acts
        self.defense.perturbation()  # so that a mistake in it shows now
        if options.monitor == "val/robust_accuracy" != self.defense.monitor:
            raise TextwardError("Only defense=online logs val/robust_accuracy. Choose another monitor.")
        self.callback = component(config, "callbacks", Callback, _CALLBACK_SUPPLIED) if config["callbacks"] else None
        if self.callback:
            self.callback.make()
        logger = choose_logger(config)
        wandb = logger.make() if logger else None

        model = component(config, "model", LightningModule, ("seed",))
        data: Any = component(config, "data", LightningDataModule, DATA_SUPPLIED)
        trainer = trainer_settings(config["trainer"], model.cls)
        if self.pool and 0 < (trainer.get("max_epochs") or 0) <= (self.pool.fresh_from or 0):
            raise TextwardError(f"{self.defense.name} would train only its clean epochs. Raise trainer.max_epochs.")
        corpus = data.make().corpus
        monitor = self.defense.monitor if options.monitor == "auto" else options.monitor
        plain_monitor = monitor.replace("robust_", "")
        self.plain = Training(model, data, corpus, trainer, plain_monitor, options.patience, options.seed)
        preferred = {
            k: v for k, v in self.defense.model_defaults.items() if k in model.settings.keys() - config["model"].keys()
        }
        model = replace(model, settings=model.settings | preferred)
        self.training = replace(self.plain, model=model, monitor=monitor)
        self.training.corpus.split("train")
        self.device, self.ranks = self.training.devices()

        self.wants_control = options.control.lower() == "true" or (
            options.control == "auto" and not self.defense.victim
        )
        named_control = None if options.control.lower() in ("auto", "true", "false", "none") else options.control
        if (named_control or options.control.lower() == "true") and not (self.defended or self.defense.victim):
            raise TextwardError("A control is for transfer accuracy. Add a defense, or defense.victim=CKPT.")
        self.peers = {
            option: load_peer(source, option, self.training.corpus.labels, self.device)
            for option, source in (("defense.victim", self.defense.victim), ("control", named_control))
            if source
        }

        self.name = f"{request.choices['model']}-{data.settings['name']}-{self.defense.name}"
        parts = {"model": model, "data": data, "defense": defense, "trainer": trainer, "callbacks": self.callback}
        self.config = {**asdict(options), **parts, "logger": logger, **self.auditor.describe()}
        self.job = Job(
            self.name,
            self._key(),
            options,
            self.config,
            request.sweep,
            self._work,
            wandb,
            self.ranks,
            lambda: Plan(request).job,
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.request,)

    def _key(self) -> str:
        peers = {option: peer.fingerprint() for option, peer in self.peers.items()}
        defense = self.defense.identity() | {"victim": None, "pool": self.pool and self.pool.attack}
        contents = {"defense": defense, "trainer": self.training.deciding, "corpus": self.training.corpus.fingerprint}
        return job_key(self.config | contents | peers)

    def plain_checkpoint(self, role: str) -> Path:
        """The `victim` or the `control`: the same model with no defense. A control has the next seed."""
        if role == "victim" and self.defense.victim:
            return Path(self.defense.victim)
        return on_ranks(self.ranks, partial(self._train_plain, role))

    def _train_plain(self, role: str) -> Path:
        training = replace(self.plain, seed=self.options.seed + (role == "control"))
        return self.cache.plain_model(training, f"Plain {role}")

    def _make_pool(self, victim: Classifier | None, record: dict[str, Any]) -> Split | None:
        if self.pool is None or self.pool.fresh_from is not None or victim is None:
            return None
        train = self.training.corpus.splits["train"]
        examples, wanted = (self.cache.pool(self.pool, victim, train, self.options.seed), self.pool.wanted(train))
        record["pool"] = {"size": len(examples), "wanted": wanted, "attack": plain(self.pool.attack)}
        record["pool"]["lexicon"] = self.pool.attack.lexicon_name
        if len(examples) < wanted:
            shortfall = (
                f"The training data yields only {len(examples):,} of the {wanted:,} adversarial examples wanted."
            )
            record["warnings"].append(shortfall)
            print(shortfall, file=sys.stderr)
        return examples

    def _work(self, folder: Path, session: Session | None) -> dict[str, Any]:
        self.cache.require_writable()
        record = new_record(self.name, plain(self.config), self.training.corpus, self.options.split)
        splits, victim = self.training.corpus.splits, self.peers.get("defense.victim")
        # With no fixed pool to make, only transfer accuracy needs a victim.
        needed = self.options.evaluate or self.callback or (self.pool and self.pool.fresh_from is None)
        if victim is None and self.defended and needed:
            victim = api.load(self.plain_checkpoint("victim"), self.device)
        extra = self._make_pool(victim, record)
        callbacks = [self.callback.make(seed=self.options.seed, victim=victim)] if self.callback else []
        listener = session.log_history if session else None
        start, resumed = time.monotonic(), any((folder / name).exists() for name in ("last.ckpt", "model.ckpt"))
        self.training.fit(folder, self.name, extra, self.defense, callbacks, listener)
        record["training_seconds"] = None if resumed else time.monotonic() - start
        model = api.load(folder, self.device)
        if not self.defended:
            self.cache.offer_plain_model(self.training, model)
        record["training"] = training_figures(**model.extras["training"])
        if not self.options.evaluate:
            return record
        control = self.peers.get("control")
        if victim is not None and self.wants_control:
            control = api.load(self.plain_checkpoint("control"), self.device)
        figures, detectors = self.auditor.run(folder, model, splits[self.options.split], splits, victim, control)
        if fitted := [found for found in detectors if found.threshold is not None and stored.storable(found)]:
            for detector in fitted:
                stored.store(detector)
            checkpoint.save(model, folder / "model.ckpt")
        return record | figures | {"warnings": record["warnings"] + figures["warnings"]}


def run(request: Request) -> Path:
    return Plan(request).job.show()
