"""`textward train`."""

import sys
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal

from hydra.core.hydra_config import HydraConfig
from lightning import Callback, LightningDataModule, LightningModule
from lightning.pytorch.loggers import Logger

from textward import api
from textward.commands.auditing import AuditOptions, Auditor
from textward.commands.config import component, content_key, plain, read_options
from textward.commands.folder import run_in_folder
from textward.commands.overrides import groups
from textward.commands.stages import Cache
from textward.commands.subject import DATA_SUPPLIED, load_peer
from textward.commands.tracking import WeightsAndBiases, flatten
from textward.commands.training import Training, trainer_settings
from textward.data import Split
from textward.defenses import Defense
from textward.errors import TextwardError
from textward.evaluation.record import new_record
from textward.models import Classifier

_CALLBACK_SUPPLIED = ("seed", "victim", "model", "texts", "labels")


@dataclass(frozen=True, kw_only=True)
class Options(AuditOptions):
    """What `train` takes.

    Args:
        monitor: the validation metric that chooses the checkpoint: val/accuracy or val/loss.
        evaluate: whether to evaluate the chosen checkpoint.
        split: the data to evaluate on. auto: test, but validation in a sweep.
        control: true, false or a checkpoint. auto: train one unless defense.victim is given.
    """

    monitor: Literal["val/accuracy", "val/loss"] = "val/accuracy"
    evaluate: bool = True
    split: Literal["auto", "validation", "test"] = "auto"
    control: str = "auto"


class TrainJob:
    """Checks every setting and input when it is made, so that a mistake costs no training time."""

    def __init__(self, config: dict[str, Any], sweep: bool) -> None:
        options = read_options(Options, config | {"control": str(config.get("control", "auto"))}, groups("train"))
        if options.split == "auto":
            options = replace(options, split="validation" if sweep else "test")
        self.options, self.cache = options, Cache(options.cache_dir)
        self.auditor = Auditor.of(options, config)

        defense = Defense.choose_one(config["defense"], "defense.")
        self.defense = defense.make()
        self.pool, self.perturbation = self.defense.pool(), self.defense.perturbation()
        self.callback = component(config, "callbacks", Callback, _CALLBACK_SUPPLIED) if config["callbacks"] else None
        if self.callback:
            self.callback.make()
        logger = component(config, "logger", WeightsAndBiases) if config["logger"] else None
        self.wandb = logger.make() if logger else None

        model = component(config, "model", LightningModule, ("seed",))
        data: Any = component(config, "data", LightningDataModule, DATA_SUPPLIED)
        trainer = trainer_settings(config["trainer"], model.cls)
        self.training = Training(model, data, data.make().corpus, trainer, options.monitor, options.seed)
        self.training.corpus.split("train")
        self.device = str(self.training.make_trainer().strategy.root_device)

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

        self.name = f"{HydraConfig.get().runtime.choices['model']}-{data.settings['name']}-{self.defense.name}"
        parts = {"model": model, "data": data, "defense": defense, "trainer": trainer, "callbacks": self.callback}
        self.config = {**asdict(options), **parts, "logger": logger, **self.auditor.describe()}

    @property
    def defended(self) -> bool:
        return bool(self.pool or self.perturbation)

    def key(self) -> str:
        peers = {option: peer.fingerprint() for option, peer in self.peers.items()}
        defense = self.defense.describe() | {"victim": None}
        return content_key(self.config | {"defense": defense, "corpus": self.training.corpus.fingerprint} | peers)

    def work(self, folder: Path) -> dict[str, Any]:
        record = new_record(self.name, plain(self.config), self.training.corpus, self.options.split)
        with self.wandb.run(folder, record["config"]) if self.wandb else nullcontext() as logger:
            self._train_and_evaluate(folder, record, [logger] if logger else [])
            if logger:
                figures = {part: value for part, value in record.items() if part not in ("config", "data")}
                numbers = {name: value for name, value in flatten(figures, "/").items() if isinstance(value, float)}
                logger.experiment.summary.update(numbers)
        return record

    def _plain_model(self, title: str, seed: int) -> Classifier:
        return api.load(self.cache.plain_model(replace(self.training, seed=seed), title), self.device)

    def _make_pool(self, victim: Classifier | None, record: dict[str, Any]) -> Split | None:
        if self.pool is None or victim is None:
            return None
        train = self.training.corpus.splits["train"]
        examples, wanted = (self.cache.pool(self.pool, victim, train, self.options.seed), self.pool.wanted(train))
        record["pool"] = {"size": len(examples), "wanted": wanted, "attack": plain(self.pool.attack.describe())}
        if len(examples) < wanted:
            shortfall = (
                f"The training data yields only {len(examples):,} of the {wanted:,} adversarial examples wanted."
            )
            record["warnings"].append(shortfall)
            print(shortfall, file=sys.stderr)
        return examples

    def _train_and_evaluate(self, folder: Path, record: dict[str, Any], loggers: list[Logger]) -> None:
        seed, splits = self.options.seed, self.training.corpus.splits
        victim = self.peers.get("defense.victim")
        if victim is None and self.defended:
            victim = self._plain_model("Plain victim", seed)
        extra = self._make_pool(victim, record)
        callbacks = [self.callback.make(seed=seed, victim=victim)] if self.callback else []
        self.training.fit(folder, self.name, extra, self.perturbation, callbacks, loggers)
        model = api.load(folder, self.device)
        if not self.defended:
            self.cache.offer_plain_model(self.training, model)
        record["training"] = model.extras["training"]
        if not self.options.evaluate:
            return
        control = self.peers.get("control")
        if victim is not None and self.wants_control:
            control = self._plain_model("Control", seed + 1)
        figures = self.auditor.run(folder, model, splits[self.options.split], splits["validation"], victim, control)
        record |= figures | {"warnings": record["warnings"] + figures["warnings"]}


def run(config: dict[str, Any], sweep: bool) -> None:
    job = TrainJob(config, sweep)
    run_in_folder(job.name, job.key(), job.options, job.config, sweep, job.work)
