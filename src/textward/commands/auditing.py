"""The evaluation that `train` ends with and `evaluate` runs alone."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from textward import api
from textward.attacks import Attack
from textward.commands.config import Request, RunOptions
from textward.commands.stages import Cache, LoggedAttacker
from textward.data import Split
from textward.detectors import Detector, stored
from textward.errors import TextwardError
from textward.evaluation.calibration import Calibration
from textward.evaluation.protocol import Audit, Evaluation
from textward.evaluation.robustness import Results, correct
from textward.evaluation.statistics import rate
from textward.models import Classifier
from textward.models.helpers import ENCODER, SentenceEncoder
from textward.settings import Component, Spec


@dataclass(frozen=True, kw_only=True)
class QualityOptions:
    """What to measure of the examples.

    Args:
        similarity: true, or a sentence encoder's name, to measure how well examples keep their meaning.
        acceptability: true, or a CoLA model's name, to measure their grammar.
    """

    similarity: bool | str = False
    acceptability: bool | str = False

    def quality(self, results: Results) -> dict[str, Any]:
        return api.quality(results, self.similarity, self.acceptability, getattr(self, "device", "auto"))

    def add_quality(self, figures: dict[str, Any], runs: Mapping[str, Results]) -> None:
        for name, results in runs.items():
            figures["attacks"][name] = self.quality(results) | figures["attacks"][name]

    def check_quality(self) -> None:
        """Fetch the models now, rather than fail after the attacks."""
        if self.similarity:
            SentenceEncoder.load(ENCODER if self.similarity is True else self.similarity, "cpu")
        api.quality([], False, self.acceptability, "cpu")


@dataclass(frozen=True, kw_only=True)
class AuditOptions(QualityOptions, Evaluation, RunOptions):
    """What an evaluation takes.

    Args:
        transfer_attack: more attacks to run on the victim alone, for transfer accuracy.
    """

    transfer_attack: Spec = ()


def make_attacks(spec: Spec, prefix: str) -> list[Attack]:
    """Making them, and naming their lexicons, shows a mistake or a missing file at once."""
    attacks = [attack.make() for attack in Attack.choose(spec, prefix)]
    for attack in attacks:
        attack.identity()
    return attacks


def choose_attacks(config: Mapping[str, Any]) -> list[Attack]:
    attacks = make_attacks(config["attack"], "attack.")
    if not attacks:
        raise TextwardError("Name at least one attack, as in attack=pwws.")
    return attacks


@dataclass(frozen=True)
class Auditor:
    options: AuditOptions
    attacks: list[Attack]
    detectors: list[Component[Detector]]
    transfer_attacks: list[Attack]
    several: bool  # whether the run is one of a sweep or a study, whose jobs share their work

    @classmethod
    def of(cls, options: AuditOptions, request: Request) -> "Auditor":
        config = request.config
        detectors = Detector.choose(config["detector"], "detector.")
        transfer_attacks = make_attacks(options.transfer_attack, "transfer_attack.")
        options.check_quality()
        for name in options.adaptive:
            if name not in (known := [detector.cls.name for detector in detectors] + ["msp"] * bool(detectors)):
                raise TextwardError(
                    f"adaptive={name} is not among this run's detectors ({', '.join(dict.fromkeys(known))})."
                )
        return cls(options, choose_attacks(config), detectors, transfer_attacks, request.sweep)

    def describe(self) -> dict[str, Any]:
        return {"attack": self.attacks, "detector": self.detectors, "transfer_attack": self.transfer_attacks}

    def run(
        self,
        folder: Path,
        model: Classifier,
        split: Split,
        splits: Mapping[str, Split],
        victim: Classifier | None,
        control: Classifier | None,
        imported: Results = (),
    ) -> tuple[dict[str, Any], list[Detector]]:
        """The figures of a record, and the detectors, fitted on the training and validation `splits`."""
        seed, cache = self.options.seed, Cache(self.options.cache_dir)
        if victim is not None or self.several:
            cache.require_writable()
        attacker = LoggedAttacker(folder, seed, cache, victim, self.several)
        audit = Audit(model, split, self.attacks, self.options, seed, attacker)
        figures = audit.robustness()
        self.options.add_quality(figures, audit.runs)
        if victim is not None:
            figures |= audit.transfer(victim, control, self.transfer_attacks)
        if imported:
            originals = Split([result.original for result in imported], [result.label for result in imported])
            figures["imported"] = (
                self.options.quality(imported)
                | audit.transfer_figures(imported, control)
                | rate(correct(model, originals)).fields("original_accuracy")
            )
            if figures["imported"]["original_accuracy"] < 1 / len(model.labels):
                figures["warnings"].append(
                    "The model gets most of the imported originals wrong. Do the class numbers match?"
                )
        detectors = [self._detector(detector, model) for detector in self.detectors]
        if detectors:
            validation = None if splits.get("validation") is split else splits.get("validation")
            fit = cache.fit if self.several else Calibration.fit
            found = audit.detection(detectors, validation, splits.get("train"), imported, fit)
            figures |= found | {"warnings": figures["warnings"] + found["warnings"]}
        return figures, detectors

    def _detector(self, component: Component[Detector], model: Classifier) -> Detector:
        """The checkpoint's own, which is what would be deployed, unless a setting asks for something else."""
        fresh = component.make(model=model)
        if fresh.name in stored.names(model) and self.options.calibration_samples is None and stored.storable(fresh):
            saved, defaults = stored.stored(model, fresh.name), type(fresh)(model).settings()
            if fresh.settings() in (defaults, saved.settings()):
                return saved
        return fresh
