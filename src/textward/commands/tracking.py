"""Where a training run's metrics go: always to metrics.csv, and to W&B on request."""

import csv
import io
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from lightning.pytorch.loggers import Logger, WandbLogger

from textward.errors import TextwardError, first_line
from textward.storage import write_text


class History(Logger):
    """Writes one row a measured step. Lightning's CSV logger would delete the earlier rows of a resumed run."""

    name, version = "history", 0

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path
        self.rows: list[dict[str, Any]] = []

    def log_hyperparams(self, params: Any, *args: Any, **kwargs: Any) -> None:
        """They are in config.yaml."""

    def log_metrics(self, metrics: Mapping[str, Any], step: int | None = None) -> None:
        if not self.rows or self.rows[-1]["step"] != step:
            self.rows.append({"epoch": None, "step": step})
        self.rows[-1] |= {name: value if math.isfinite(value) else None for name, value in metrics.items()}
        text = io.StringIO()
        writer = csv.DictWriter(text, list(dict.fromkeys(name for row in self.rows for name in row)))
        writer.writeheader()
        writer.writerows(self.rows)
        write_text(self.path, text.getvalue())


def flatten(values: Mapping[str, Any], joiner: str, prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in values.items():
        flat |= flatten(value, joiner, prefix + name + joiner) if isinstance(value, Mapping) else {prefix + name: value}
    return flat


@dataclass(frozen=True)
class WeightsAndBiases:
    """The settings of `logger=wandb`."""

    project: str = "textward"
    entity: str | None = None
    name: str | None = None
    group: str | None = None
    tags: Sequence[str] = ()
    offline: bool = False

    def __post_init__(self) -> None:
        if getattr(find_spec("wandb"), "origin", None) is None:  # a folder of W&B's logs is found, with no origin
            raise TextwardError("logger=wandb needs the wandb package. Run: pip install wandb")

    @contextmanager
    def run(self, folder: Path, config: Mapping[str, Any]) -> Iterator[WandbLogger]:
        """A W&B run that ends with the block, so that the next job of a sweep gets its own."""
        import wandb

        try:
            run = wandb.init(
                project=self.project,
                entity=self.entity,
                name=self.name or folder.name,
                group=self.group,
                tags=self.tags or None,
                mode="offline" if self.offline else None,
                dir=folder,
                config=flatten(config, "."),
            )
        except wandb.Error as error:
            raise TextwardError(
                f"W&B could not start ({first_line(error)}). Run `wandb login`, or add logger.offline=true."
            ) from error
        with run:
            yield WandbLogger(experiment=run)
