"""One cell of a study's grid: an ordinary training job, an ordinary evaluation, or one after the other."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from textward.commands import evaluate, train
from textward.commands.config import Request
from textward.commands.launch import compose

_TRAINING = {"model", "defense", "trainer", "callbacks", "monitor", "patience"}
_BOTH = {"data", "seed", "logger"}
_PEERS = ("victim", "control")


@dataclass(frozen=True)
class CellJobs:
    """The two are kept apart, so that studies that evaluate a model differently still share its training.

    `victim=auto` and `control=auto` stand for the plain models that the `train` command would use.
    """

    options: Mapping[str, str]
    cache_dir: Path

    @property
    def _trains(self) -> bool:
        return "checkpoint" not in self.options

    @property
    def _evaluates(self) -> bool:
        return self.options.get("evaluate", "true").lower() != "false"

    def _request(self, verb: str, **more: object) -> Request:
        def takes(key: str) -> bool:
            group = key.partition(".")[0]
            return key != "evaluate" and (group in _BOTH or (group in _TRAINING) == (verb == "train"))

        options = {key: value for key, value in self.options.items() if takes(key)} | more
        options |= {"cache_dir": self.cache_dir, "output_dir": self.cache_dir / "jobs"}
        return compose(verb, [f"{key}={value}" for key, value in options.items()])

    def _training(self) -> train.Plan:
        return train.Plan(self._request("train", evaluate="false"))

    def check(self) -> str:
        """Refuse a mistake before any work, and return a key to the contents of the cell's inputs."""
        if not self._trains:
            return evaluate.plan(self._request("evaluate")).key
        evaluate.check(self._request("evaluate", checkpoint="to be trained"))
        return self._training().job.key

    def finish(self) -> tuple[dict[str, Any], list[Path]]:
        """The jobs' records as one, and their folders."""
        record: dict[str, Any] = {"warnings": []}
        folders, models = [], {}
        if self._trains:
            plan = self._training()
            record, models["checkpoint"] = plan.job.finish(), plan.job.folder
            folders.append(plan.job.folder)
            for role in _PEERS:
                if self._evaluates and self.options.get(role) == "auto":
                    models[role] = plan.plain_checkpoint(role)
        if self._evaluates:
            job = evaluate.plan(self._request("evaluate", **models))
            evaluated = job.finish()
            record |= evaluated | {"warnings": record["warnings"] + evaluated["warnings"]}
            folders.append(job.folder)
        return record, folders
