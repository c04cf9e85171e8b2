"""What `logger=wandb` sends to Weights & Biases."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from textward.attacks.log import read_log
from textward.errors import TextwardError, first_line
from textward.evaluation.figures import as_json
from textward.evaluation.record import Metrics, Record
from textward.reports.comparison import flatten
from textward.settings import Natural

_STEP = "trainer/global_step"


def under_agent() -> bool:
    """Whether `wandb agent` started this process."""
    return bool(os.environ.get("WANDB_SWEEP_ID"))


@dataclass(frozen=True)
class WeightsAndBiases:
    """The settings of `logger=wandb`.

    Args:
        examples: how many adversarial examples of each attack to send. They quote the data.
        checkpoint: whether to send model.ckpt.
    """

    project: str | None = None
    entity: str | None = None
    name: str | None = None
    group: str | None = None
    tags: Sequence[str] = ()
    offline: bool = False
    examples: Natural = 50
    checkpoint: bool = False

    def __post_init__(self) -> None:
        if getattr(find_spec("wandb"), "origin", None) is None:  # a folder of W&B's logs is found, with no origin
            raise TextwardError("logger=wandb needs the wandb package. Run: pip install wandb")

    @contextmanager
    def start(self, folder: Path, config: Mapping[str, Any]) -> Iterator["WandbRun"]:
        """A W&B run that ends with the block, so that the next job of a sweep gets its own."""
        import wandb

        try:
            run = wandb.init(
                project=self.project or os.environ.get("WANDB_PROJECT", "textward"),
                entity=self.entity,
                name=self.name or folder.name,
                group=self.group,
                tags=self.tags or None,
                mode="offline" if self.offline else None,
                dir=str(folder),
                config=flatten(config, "."),
            )
        except wandb.Error as error:
            raise TextwardError(
                f"W&B could not start ({first_line(error)}). Run `wandb login`, or add logger.offline=true."
            ) from error
        with run:
            run.define_metric("*", step_metric=_STEP)
            yield WandbRun(run, self)


class WandbRun:
    def __init__(self, run: Any, settings: WeightsAndBiases) -> None:
        self.run = run
        self.settings = settings
        self._sent: set[tuple[object, str]] = set()

    def log_history(self, rows: Sequence[Metrics]) -> None:
        """Send what is new in the training history, which in a resumed run begins with the earlier epochs."""
        for row in rows:
            step = row["step"]
            if new := {name: value for name, value in row.items() if name != "step" and (step, name) not in self._sent}:
                self._sent.update((step, name) for name in new)
                self.run.log({_STEP: step, **new})

    def publish(self, record: Record, folder: Path) -> None:
        import wandb

        if record.trained:
            self.log_history(record.trained.training.history)
        kept = {name: value for name, value in record.kept.items() if "/" in name}
        # Logged once, so that a sweep ranks the checkpoint that was kept, whether it takes the last value or the best.
        logged: dict[str, object] = {name: value for name, value in kept.items() if name == "val/tradeoff"}
        for detector, attacks in (record.detectors or {}).items():
            for attack, figures in attacks.items():
                if figures.roc:
                    points = [list(point) for point in zip(figures.roc.fpr, figures.roc.tpr, strict=True)]
                    table = wandb.Table(["fpr", "tpr"], points)
                    title = f"ROC: {detector} against {attack}"
                    logged[f"roc/{detector}/{attack}"] = wandb.plot.line(table, "fpr", "tpr", title=title)
        if rows := list(self._examples(record, folder)):
            logged["examples"] = wandb.Table(["attack", "label", "prediction", "original", "text", "edits"], rows)
        self.run.log(logged)
        parts = {
            part: value for part, value in as_json(record).items() if part not in ("config", "training", "examples")
        }
        summary = flatten(parts, "/") | kept
        self.run.summary.update({name: value for name, value in summary.items() if isinstance(value, float)})
        if self.settings.checkpoint and (folder / "model.ckpt").exists():
            self.run.log_artifact(str(folder / "model.ckpt"), name=f"model-{self.run.id}", type="model")

    def _examples(self, record: Record, folder: Path) -> Iterator[list[str]]:
        if not (record.robustness and record.classes):
            return
        for attack in record.robustness.attacks:
            log = folder / "attacks" / f"{attack}.jsonl"
            found = [result for result in read_log(log) if result.succeeded] if log.exists() else []
            for result in found[: self.settings.examples]:
                edits = ", ".join(f"{edit.old} → {edit.new}" for edit in result.edits)
                texts = [text.encode(errors="replace").decode() for text in (result.original, result.text, edits)]
                yield [attack, record.classes[result.label], record.classes[result.prediction], *texts]
