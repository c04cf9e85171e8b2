"""What `logger=wandb` sends to Weights & Biases."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from textward.attacks.log import read_log
from textward.commands.config import component
from textward.errors import TextwardError, first_line
from textward.reports.comparison import flatten
from textward.settings import Component, Natural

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
    def session(self, folder: Path, config: Mapping[str, Any]) -> Iterator["Session"]:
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
            yield Session(run, self)


def choose_logger(config: Mapping[str, Any]) -> Component[WeightsAndBiases] | None:
    return component(config, "logger", WeightsAndBiases) if config["logger"] else None


class Session:
    def __init__(self, run: Any, settings: WeightsAndBiases) -> None:
        self.run, self.settings = run, settings
        self._sent: set[tuple[int, str]] = set()

    def log_history(self, rows: Sequence[Mapping[str, Any]]) -> None:
        """Send what is new in the training history, which in a resumed run begins with the earlier epochs."""
        for row in rows:
            step = row["step"]
            if new := {name: value for name, value in row.items() if name != "step" and (step, name) not in self._sent}:
                self._sent.update((step, name) for name in new)
                self.run.log({_STEP: step, **new})

    def publish(self, record: Mapping[str, Any], folder: Path) -> None:
        import wandb

        training = record.get("training", {})
        self.log_history(training.get("history", ()))
        kept = {name: value for name, value in training.get("kept", {}).items() if "/" in name}
        # Logged once, so that a sweep ranks the checkpoint that was kept, whether it takes the last value or the best.
        logged = {name: value for name, value in kept.items() if name == "val/tradeoff"}
        for detector, attacks in record.get("detectors", {}).items():
            for attack, figures in attacks.items():
                if roc := figures.get("roc"):
                    table = wandb.Table(["fpr", "tpr"], [list(p) for p in zip(roc["fpr"], roc["tpr"], strict=True)])
                    title = f"ROC: {detector} against {attack}"
                    logged[f"roc/{detector}/{attack}"] = wandb.plot.line(table, "fpr", "tpr", title=title)
        if rows := list(self._examples(record, folder)):
            logged["examples"] = wandb.Table(["attack", "label", "prediction", "original", "text", "edits"], rows)
        self.run.log(logged)
        figures = {part: value for part, value in record.items() if part not in ("config", "training", "examples")}
        self.run.summary.update({n: v for n, v in (flatten(figures, "/") | kept).items() if isinstance(v, float)})
        if self.settings.checkpoint and (folder / "model.ckpt").exists():
            self.run.log_artifact(str(folder / "model.ckpt"), name=f"model-{self.run.id}", type="model")

    def _examples(self, record: Mapping[str, Any], folder: Path) -> Iterator[list[str]]:
        for log in (folder / "attacks" / f"{attack}.jsonl" for attack in record.get("attacks", ())):
            found = [result for result in read_log(log) if result.succeeded] if log.exists() else []
            for result in found[: self.settings.examples]:
                label, prediction = (record["classes"][number] for number in (result.label, result.prediction))
                edits = ", ".join(f"{edit.old} → {edit.new}" for edit in result.edits)
                texts = (result.original, result.text, edits)
                yield [log.stem, label, prediction, *(text.encode(errors="replace").decode() for text in texts)]
