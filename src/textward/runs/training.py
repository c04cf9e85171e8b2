"""One resumable training of one model."""

import logging
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from lightning import Callback, LightningModule, Trainer
from lightning.pytorch.callbacks import LambdaCallback, TQDMProgressBar
from lightning.pytorch.loggers import Logger
from lightning.pytorch.plugins.environments import LightningEnvironment
from lightning.pytorch.strategies import DDPStrategy
from lightning.pytorch.utilities.exceptions import MisconfigurationException

from textward import ranks
from textward.data import Split
from textward.data.corpus import Corpus
from textward.defenses import Defense
from textward.errors import TextwardError, first_line
from textward.models import checkpoint
from textward.models.devices import has_bfloat16, require_supported, resolve_device
from textward.progress import refresh_seconds
from textward.runs.allocator import release_freed_memory
from textward.runs.best_checkpoint import BestCheckpoint
from textward.runs.distributed import started_outside
from textward.runs.history import History, Listener
from textward.runs.keys import incidental
from textward.settings import Component
from textward.storage import Json

_SET_HERE = ("logger", "callbacks", "enable_checkpointing", "default_root_dir")


class _Bar(TQDMProgressBar):
    """One bar for each epoch, titled with the model that is training."""

    def __init__(self, title: str) -> None:
        super().__init__(refresh_rate=1 if refresh_seconds() < 1 else 250)
        self.title = title

    def on_train_epoch_start(self, trainer: Trainer, *args: Any) -> None:
        super().on_train_epoch_start(trainer, *args)
        self.train_progress_bar.set_description(f"{self.title}, epoch {trainer.current_epoch}")

    def init_validation_tqdm(self) -> Any:
        bar = super().init_validation_tqdm()
        bar.disable = True
        return bar

    def get_metrics(
        self, trainer: Trainer, pl_module: LightningModule
    ) -> dict[str, int | str | float | dict[str, float]]:
        return dict(trainer.progress_bar_metrics)


def _mixed_precision(accelerator: str) -> str:
    on_gpu = accelerator in ("gpu", "cuda") and torch.cuda.is_available()
    if has_bfloat16(torch.device("cuda" if on_gpu else "cpu")):
        return "bf16-mixed"
    return "16-mixed" if on_gpu else "32-true"


def trainer_settings(given: Mapping[str, Any], module: type) -> Json:
    """The user's arguments to Lightning's Trainer, checked."""
    if given.get("accelerator") == "auto":  # Lightning would also pick Apple's GPU, which lacks operations used here
        given = {**given, "accelerator": resolve_device()}
    if given.get("accelerator") == "mps":
        require_supported("mps")
    if given.get("precision") == "auto":
        mixed = getattr(module, "mixed_precision", False)
        wanted = mixed in (True, given["accelerator"])
        given = {**given, "precision": _mixed_precision(given["accelerator"]) if wanted else "32-true"}
    checked = Component.of(Trainer, given, "trainer.", _SET_HERE).settings
    return {name: checked[name] for name in given}


@dataclass(frozen=True)
class Training:
    """All that decides a plain model's weights."""

    model: Component[Any]
    data: Component[Any]
    corpus: Corpus
    trainer: Mapping[str, Any]
    monitor: str
    patience: int | None
    seed: int
    progress_bar: bool = incidental(True)

    def make_trainer(self, callbacks: Sequence[Callback] = (), loggers: Sequence[Logger] = (), **more: Any) -> Trainer:
        for library in ("lightning.pytorch", "lightning.fabric"):
            logging.getLogger(library).setLevel(logging.WARNING)
        warnings.filterwarnings("ignore", ".*(does not have many workers|LeafSpec|smaller than the logging interval)")
        settings = {"enable_model_summary": False, **self.trainer, **more}
        settings |= {"enable_checkpointing": bool(loggers), "enable_progress_bar": self.progress_bar}
        # Left to find Slurm, Lightning would write checkpoints of its own on a requeue, and resume from anyone's.
        settings["plugins"] = [LightningEnvironment()]
        if ranks.count() > 1:
            # Some transformers have weights that a classifier never uses.
            settings["strategy"] = DDPStrategy(find_unused_parameters=True)
        try:
            return Trainer(**settings, callbacks=list(callbacks), logger=list(loggers))
        except (MisconfigurationException, ValueError, TypeError) as error:
            raise TextwardError(f"Lightning refuses the trainer settings: {first_line(error)}") from error

    def devices(self) -> tuple[str, int]:
        """The device that this process trains on, and the number of ranks."""
        trainer = self.make_trainer()
        device = trainer.strategy.root_device
        size = trainer.num_devices * trainer.num_nodes
        require_supported(device.type)
        if size > 1 and device.type == "cuda" and trainer.device_ids != list(range(trainer.num_devices)):
            raise TextwardError("Choose GPUs with CUDA_VISIBLE_DEVICES, and give trainer.devices their number.")
        if size > 1 and self.trainer.get("strategy", "auto") not in ("auto", "ddp"):
            raise TextwardError("Several devices train by DDP, which needs no trainer.strategy. Remove it.")
        if trainer.num_nodes > 1 and not started_outside():
            raise TextwardError("Several nodes need a process for each device. Start them with torchrun or srun.")
        return device.type if size > 1 else str(device), size

    def fit(
        self,
        folder: Path,
        title: str,
        extra: Split | None = None,
        defense: Defense | None = None,
        callbacks: Sequence[Callback] = (),
        listener: Listener | None = None,
    ) -> None:
        """Train, or resume, until `folder` has the model.ckpt that was best on validation data."""
        if (folder / "model.ckpt").exists():
            return
        defense = defense or Defense()
        pool = defense.pool()
        fresh = None
        if pool and pool.fresh_from is not None:
            fresh = partial(pool.for_epoch, train=self.corpus.split("train"), seed=self.seed, folder=folder)
        module = self.model.make(seed=self.seed, defense=defense)
        perturbation = defense.perturbation()
        data = self.data.make(seed=self.seed, extra=extra, perturbation=perturbation, fresh=fresh, loaded=self.corpus)

        history = History(folder / "metrics.csv", listener)
        # A checkpoint from before the first fresh pool would be undefended, however accurate.
        first_epoch = (pool and pool.fresh_from) or 0
        best = BestCheckpoint(folder / "last.ckpt", history, self.monitor, self.patience, first_epoch)
        bars = [_Bar(title)] if self.progress_bar else []
        hooks = ("on_train_epoch_start", "on_validation_start", "on_fit_end")
        release_memory = LambdaCallback(**dict.fromkeys(hooks, lambda *_: release_freed_memory()))
        more = {"reload_dataloaders_every_n_epochs": 1} if fresh else {}
        trainer = self.make_trainer(
            [*callbacks, *bars, release_memory, best], [history], default_root_dir=folder, **more
        )
        resume = best.last if best.last.exists() else None
        if resume:
            checkpoint.read(resume)  # names any damage, and refuses a file that would run code
        with _explaining_failures():
            trainer.fit(module, datamodule=data, ckpt_path=resume)

        step = trainer.global_step - 1
        if best.best:
            module.load_state_dict(best.best["weights"])
            step = best.best["step"]
        if waiting := [callback for callback in callbacks if not getattr(callback, "during_fit", True)]:
            self.make_trainer([*waiting, *bars]).validate(module, datamodule=data, verbose=False)
            for callback in waiting:
                history.log_metrics(callback.metrics, step)  # type: ignore[attr-defined]
        module.classifier.extras |= {"data": data.identity(), "training": {"step": step, "history": history.rows}}
        ranks.on_first(checkpoint.save, module.classifier, folder / "model.ckpt")


@contextmanager
def _explaining_failures() -> Iterator[None]:
    try:
        yield
    except SystemExit:
        # Lightning exits by itself on Ctrl-C, and on SIGTERM does so with the status of success.
        raise KeyboardInterrupt from None
    except MisconfigurationException as error:
        raise TextwardError(f"Lightning refuses the trainer settings: {first_line(error)}") from error
    except torch.OutOfMemoryError as error:
        raise TextwardError("The GPU's memory is full. Lower data.batch_size or model.max_length.") from error
    except RuntimeError as error:
        if "DataLoader worker" not in first_line(error):
            raise
        raise TextwardError(
            f"{first_line(error).rstrip('. ')}. The same command resumes; data.num_workers=0 needs less memory."
        ) from error
