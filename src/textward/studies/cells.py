"""One cell of a study's grid: an ordinary training job, an ordinary evaluation, or one after the other."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from textward import api
from textward.data.sources import SPLITS
from textward.evaluation.record import Record
from textward.runs.evaluate import EvaluateJob, EvaluateSpec
from textward.runs.keys import content_key
from textward.runs.spec import Request
from textward.runs.train import TrainJob, TrainSpec
from textward.storage import digest
from textward.studies.loopback import serving

Options = Mapping[str, str]  # as the study's file has them

_TRAINING = {"model", "defense", "trainer", "callbacks", "monitor", "patience"}
_BOTH = {"data", "seed", "logger"}


def _under(prefix: str, options: Options) -> dict[str, str]:
    return {key.removeprefix(prefix): value for key, value in options.items() if key.startswith(prefix)}


@dataclass(frozen=True)
class Finished:
    record: Record  # of both jobs, as one
    folders: list[Path]


@dataclass(frozen=True)
class Cell:
    """The two jobs are kept apart, so that studies that evaluate a model differently still share its training.

    `victim=auto` and `control=auto` stand for the plain models that the `train` command would use.
    `victim.data=yelp` and the like train the victim otherwise, and `evaluate.data=yelp` evaluates on other data.
    With `serve=true`, the evaluation sees the model only through HTTP.
    """

    grid: str
    options: Options
    training: TrainSpec | None
    victim_training: TrainSpec | None
    evaluation: EvaluateSpec

    @classmethod
    def of(cls, grid: str, options: Options, cache_dir: Path, compose: Callable[[str, Options], Request]) -> Self:
        """`compose` reads a verb's options."""
        for_training = {"evaluate": "false"}
        for_evaluation = {"checkpoint": "to be trained"}
        for key, value in options.items():
            group = key.partition(".")[0]
            if group in _TRAINING | _BOTH:
                for_training[key] = value
            if group not in (*_TRAINING, "evaluate", "serve") and not key.startswith("victim."):
                for_evaluation[key] = value
        folders = {"cache_dir": str(cache_dir), "output_dir": str(cache_dir / "jobs")}
        training = victim_training = None
        if "checkpoint" not in options:
            training = TrainSpec.of(compose("train", for_training | folders))
            if changes := _under("victim.", options):
                victim_training = TrainSpec.of(compose("train", for_training | changes | folders))
        evaluation = EvaluateSpec.of(compose("evaluate", for_evaluation | _under("evaluate.", options) | folders))
        return cls(grid, options, training, victim_training, evaluation)

    def _is_set(self, option: str, default: str) -> bool:
        return self.options.get(option, default).lower() != "false"

    @property
    def evaluates(self) -> bool:
        return self._is_set("evaluate", "true")

    def key(self) -> str:
        """Of the contents of the cell's inputs. Making it refuses a mistake before any work."""
        spec = replace(self.evaluation, http=None) if self._is_set("serve", "false") else self.evaluation
        if self.training is None:
            return EvaluateJob(spec).key
        trainings = [TrainJob(training).key for training in (self.training, self.victim_training) if training]
        files = [Path(spec.data[split]) for split in SPLITS if spec.data.get(split)]
        peers = [api.load(peer, "cpu") for peer in (spec.victim, spec.control) if peer and peer != "auto"]
        return content_key([trainings, spec.key(**spec.attack_inputs(), files=files, peers=peers)])

    def finish(self) -> Finished:
        spec = self.evaluation
        if self.training is None:
            return self._evaluate(spec)
        job = TrainJob(self.training)
        trained = job.finish()
        if not self.evaluates:
            return Finished(trained, [job.folder])
        spec = replace(spec, checkpoint=str(job.folder))
        if spec.victim == "auto":
            victim_job = TrainJob(self.victim_training) if self.victim_training else job
            spec = replace(spec, victim=str(victim_job.plain_checkpoint("victim")))
        if spec.control == "auto":
            spec = replace(spec, control=str(job.plain_checkpoint("control")))
        evaluated = self._evaluate(spec)
        record = replace(
            evaluated.record, trained=trained.trained, warnings=trained.warnings + evaluated.record.warnings
        )
        return Finished(record, [job.folder, *evaluated.folders])

    def _evaluate(self, spec: EvaluateSpec) -> Finished:
        if not self._is_set("serve", "false"):
            job = EvaluateJob(spec)
            return Finished(job.finish(), [job.folder])
        local = EvaluateJob(replace(spec, http=None))
        with serving(local.audited.model) as url:
            job = EvaluateJob(replace(spec, checkpoint=url))
            job.key = digest([local.key, "served"])  # that of the model itself, since its port changes every time
            return Finished(job.finish(), [job.folder])
