"""A training run's metrics, kept in metrics.csv."""

import csv
import io
import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from lightning.pytorch.loggers import Logger

from textward import ranks
from textward.evaluation.record import Metrics
from textward.storage import write_text

Listener = Callable[[list[Metrics]], None]


class History(Logger):
    """Writes one row a measured step. Lightning's CSV logger would delete the earlier rows of a resumed run."""

    name, version = "history", 0

    def __init__(self, path: Path, listener: Listener | None = None) -> None:
        super().__init__()
        self.path = path
        self.listener = listener
        self.rows: list[Metrics] = []

    def log_hyperparams(self, params: Any, *args: Any, **kwargs: Any) -> None:
        """They are in config.yaml."""

    def log_metrics(self, metrics: Mapping[str, Any], step: int | None = None) -> None:
        row = next((row for row in reversed(self.rows) if row["step"] == step), None)
        if row is None:
            row = {"epoch": None, "step": step}
            self.rows.append(row)
        row |= {name: value if math.isfinite(value) else None for name, value in metrics.items()}
        if not ranks.is_first():
            return
        text = io.StringIO()
        writer = csv.DictWriter(text, list(dict.fromkeys(name for row in self.rows for name in row)))
        writer.writeheader()
        writer.writerows(self.rows)
        write_text(self.path, text.getvalue())
        if self.listener:
            self.listener(self.rows)
