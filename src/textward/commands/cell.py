"""One cell of a study's grid: an ordinary training job, an ordinary evaluation, or one after the other."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from textward import api
from textward.commands import evaluate, train
from textward.commands.config import Request
from textward.commands.job import Job
from textward.commands.keys import content_key
from textward.commands.launch import compose
from textward.commands.loopback import serving
from textward.data.sources import SPLITS
from textward.storage import digest

_TRAINING = {"model", "defense", "trainer", "callbacks", "monitor", "patience"}
_BOTH = {"data", "seed", "logger"}
_PEERS = ("victim", "control")


def _served(request: Request, key: str) -> Job:
    """Filed under the key of the model itself, since its port changes every time."""
    return replace(evaluate.plan(request), key=digest([key, "served"]), plan=partial(_served, request, key))


@dataclass(frozen=True)
class CellJobs:
    """The two are kept apart, so that studies that evaluate a model differently still share its training.

    `victim=auto` and `control=auto` stand for the plain models that the `train` command would use.
    `victim.data=yelp` and the like train the victim otherwise, and `evaluate.data=yelp` evaluates on other data.
    With `serve=true`, the evaluation sees the model only through HTTP.
    """

    options: Mapping[str, str]
    cache_dir: Path

    @property
    def _trains(self) -> bool:
        return "checkpoint" not in self.options

    @property
    def _evaluates(self) -> bool:
        return self.options.get("evaluate", "true").lower() != "false"

    @property
    def _serves(self) -> bool:
        return self.options.get("serve", "false").lower() == "true"

    def _prefixed(self, role: str) -> dict[str, str]:
        prefix = f"{role}."
        return {key.removeprefix(prefix): value for key, value in self.options.items() if key.startswith(prefix)}

    def _request(self, verb: str, more: Mapping[str, object]) -> Request:
        def takes(key: str) -> bool:
            group = key.partition(".")[0]
            own = group in ("evaluate", "serve") or key.startswith("victim.") or (group == "http" and self._serves)
            return not own and (group in _BOTH or (group in _TRAINING) == (verb == "train"))

        options = {key: value for key, value in self.options.items() if takes(key)} | dict(more)
        options |= {"cache_dir": self.cache_dir, "output_dir": self.cache_dir / "jobs"}
        return compose(verb, [f"{key}={value}" for key, value in options.items()])

    def _training(self, **more: str) -> train.Plan:
        return train.Plan(self._request("train", {"evaluate": "false", **more}))

    def _evaluation(self, **models: object) -> Request:
        return self._request("evaluate", self._prefixed("evaluate") | models)

    def check(self) -> str:
        """Refuse a mistake before any work, and return a key to the contents of the cell's inputs."""
        if not self._trains:
            return evaluate.plan(self._evaluation()).key
        request = self._evaluation(checkpoint="to be trained")
        options, auditor = evaluate.check(request)
        files = {split: Path(path) for split in SPLITS if (path := (request.config.get("data") or {}).get(split))}
        named = (options.victim, options.control)
        peers = [api.load(peer, "cpu").fingerprint() for peer in named if peer and peer != "auto"]
        others = [self._training(**changes).job.key] if (changes := self._prefixed("victim")) else []
        inputs = {"data": files, "adversarial": options.adversarial, "peers": peers, **auditor.describe()}
        return content_key([self._training().job.key, others, inputs])

    def finish(self) -> tuple[dict[str, Any], list[Path]]:
        """The jobs' records as one, and their folders."""
        record: dict[str, Any] = {"warnings": []}
        folders: list[Path] = []
        models: dict[str, Any] = {"checkpoint": self.options.get("checkpoint")}
        if self._trains:
            plan = self._training()
            record, models["checkpoint"] = plan.job.finish(), plan.job.folder
            folders.append(plan.job.folder)
            for role in _PEERS:
                if self._evaluates and self.options.get(role) == "auto":
                    changes = self._prefixed(role)
                    models[role] = (self._training(**changes) if changes else plan).plain_checkpoint(role)
        if self._evaluates:
            job = evaluate.plan(self._evaluation(**models))
            with ExitStack() as stack:
                if self._serves:
                    url = stack.enter_context(serving(api.load(models["checkpoint"])))
                    http = {key: value for key, value in self.options.items() if key.startswith("http.")}
                    job = _served(self._evaluation(**models | http | {"checkpoint": url}), job.key)
                evaluated = job.finish()
            record |= evaluated | {"warnings": record["warnings"] + evaluated["warnings"]}
            folders.append(job.folder)
        return record, folders
