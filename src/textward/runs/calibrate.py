"""The job that fits detectors to a model, and saves them together."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from textward import ranks
from textward.data import Split
from textward.data.columns import Columns, read_texts
from textward.detectors import Detector, stored
from textward.errors import TextwardError
from textward.evaluation.calibration import Calibration
from textward.evaluation.protocol import quickest_attack
from textward.evaluation.record import Record
from textward.evaluation.robustness import successes
from textward.models import checkpoint
from textward.models.neural import NeuralClassifier
from textward.runs.audited_model import ModelSpec
from textward.runs.auditing import read_detectors
from textward.runs.cache import LoggedAttacker
from textward.runs.model_job import ModelJob
from textward.runs.spec import group
from textward.runs.weights_and_biases import WandbRun
from textward.settings import Component, Count

_ENOUGH = 1000  # with fewer clean texts, a 5% threshold is often out by over a point


@dataclass(frozen=True, kw_only=True)
class CalibrateSpec(ModelSpec):
    """What `calibrate` takes.

    Args:
        split: the clean texts that set the threshold. The model must not have been trained on them.
        samples: how many of them to use.
        corpus: a file of unlabelled texts to learn from, in place of the training split.
    """

    detector: list[Component[Detector]] = group(read_detectors)
    split: Literal["validation", "test"] = "validation"
    samples: Count = 5000
    corpus: Path | None = None


class CalibrateJob(ModelJob[CalibrateSpec]):
    @property
    def name(self) -> str:
        return "-".join(["calibrate", self.audited.data_name, *(detector.name for detector in self.detectors)])

    @cached_property
    def detectors(self) -> list[Detector]:
        detectors = [detector.make(model=self.audited.model) for detector in self.spec.detector]
        if not (detectors and all(map(stored.storable, detectors))):
            raise TextwardError("A checkpoint holds textward's own detectors, with a model that is not a black box.")
        return detectors

    @cached_property
    def training_texts(self) -> Split | list[str] | None:
        if self.spec.corpus is None:
            return self.audited.splits.get("train")
        *_, rows = read_texts(self.spec.corpus, Columns(labelled=False, prefix=None))
        return [text for _, text in rows]

    def inputs(self) -> dict[str, object]:
        return super().inputs() | {"corpus": [self.audited.corpus, self.spec.corpus]}

    def work(self, wandb: WandbRun | None) -> Record:
        spec = self.spec
        model = self.audited.model
        assert isinstance(model, NeuralClassifier)
        attacker = LoggedAttacker(spec, self.folder)
        calibration = Calibration(
            self.audited.splits[spec.split],
            self.training_texts,
            lambda texts: successes(attacker(model, quickest_attack(model)(), texts, "calibration")).texts,
            spec.seed,
            spec.samples,
        )
        record = self.new_record()
        figures = {}
        for detector in self.detectors:
            count = calibration.fit(detector, f"Fitting {detector.name}")
            figures[detector.name] = {"threshold": detector.threshold, "clean_count": count, **detector.settings()}
            if count < _ENOUGH and detector.threshold_by == "fpr":
                record = record.warned(f"{count} clean texts give {detector.name} only a rough false-positive rate.")
        stored.store(model, self.detectors)
        ranks.on_first(checkpoint.save, model, self.folder / "model.ckpt")
        return replace(record, calibration=figures)
