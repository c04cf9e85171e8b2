"""The evaluation that `train` ends with and `evaluate` runs alone."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from textward import api
from textward.attacks import Attack
from textward.commands.config import RunOptions
from textward.commands.stages import Cache, LoggedAttacker
from textward.data import Split
from textward.detectors import Detector
from textward.errors import TextwardError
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

    def add_quality(self, figures: dict[str, Any], runs: Mapping[str, Results]) -> None:
        for name, results in runs.items():
            figures["attacks"][name] |= api.quality(
                results, self.similarity, self.acceptability, getattr(self, "device", "auto")
            )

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

    @classmethod
    def of(cls, options: AuditOptions, config: Mapping[str, Any]) -> "Auditor":
        detectors = Detector.choose(config["detector"], "detector.")
        transfer_attacks = make_attacks(options.transfer_attack, "transfer_attack.")
        options.check_quality()
        return cls(options, choose_attacks(config), detectors, transfer_attacks)

    def describe(self) -> dict[str, Any]:
        return {"attack": self.attacks, "detector": self.detectors, "transfer_attack": self.transfer_attacks}

    def run(
        self,
        folder: Path,
        model: Classifier,
        split: Split,
        validation: Split | None,
        victim: Classifier | None,
        control: Classifier | None,
        imported: Results = (),
    ) -> dict[str, Any]:
        """The figures of a record. Detectors' thresholds are set on `validation`, unless that is `split` itself."""
        seed = self.options.seed
        attacker = LoggedAttacker(folder, seed, Cache(self.options.cache_dir), victim)
        audit = Audit(model, split, self.attacks, self.options, seed, attacker)
        figures = audit.robustness()
        self.options.add_quality(figures, audit.runs)
        if victim is not None:
            figures |= audit.transfer(victim, control, self.transfer_attacks)
        if imported:
            originals = Split([result.original for result in imported], [result.label for result in imported])
            figures["imported"] = (
                api.quality(imported, self.options.similarity, self.options.acceptability)
                | audit.transfer_figures(imported, control)
                | rate(correct(model, originals)).fields("original_accuracy")
            )
            if figures["imported"]["original_accuracy"] < 1 / len(model.labels):
                figures["warnings"].append(
                    "The model gets most of the imported originals wrong. Do the class numbers match?"
                )
        if self.detectors:
            detectors = [detector.make(model=model) for detector in self.detectors]
            figures |= audit.detection(detectors, None if validation is split else validation)
        return figures
