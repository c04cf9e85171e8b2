"""The evaluation that `train` ends with and `evaluate` runs alone."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from textward.attacks import Attack
from textward.commands.config import RunOptions
from textward.commands.stages import Cache, LoggedAttacker
from textward.data import Split
from textward.detectors import Detector
from textward.errors import TextwardError
from textward.evaluation.protocol import Audit, Evaluation
from textward.models import Classifier
from textward.settings import Component


@dataclass(frozen=True, kw_only=True)
class AuditOptions(Evaluation, RunOptions):
    pass


def choose_attacks(config: Mapping[str, Any]) -> list[Component[Attack]]:
    attacks = Attack.choose(config["attack"], "attack.")
    if not attacks:
        raise TextwardError("Name at least one attack, as in attack=pwws.")
    return attacks


@dataclass(frozen=True)
class Auditor:
    options: AuditOptions
    attacks: list[Component[Attack]]
    detectors: list[Component[Detector]]

    @classmethod
    def of(cls, options: AuditOptions, config: Mapping[str, Any]) -> "Auditor":
        return cls(options, choose_attacks(config), Detector.choose(config["detector"], "detector."))

    def describe(self) -> dict[str, Any]:
        return {"attack": self.attacks, "detector": self.detectors}

    def run(
        self,
        folder: Path,
        model: Classifier,
        split: Split,
        validation: Split | None,
        victim: Classifier | None,
        control: Classifier | None,
    ) -> dict[str, Any]:
        """The figures of a record. Detectors' thresholds are set on `validation`, unless that is `split` itself."""
        seed = self.options.seed
        attacker = LoggedAttacker(folder, seed, Cache(self.options.cache_dir), victim)
        audit = Audit(model, split, [attack.make() for attack in self.attacks], self.options, seed, attacker)
        figures = audit.robustness()
        if victim is not None:
            figures |= audit.transfer(victim, control)
        if self.detectors:
            detectors = [detector.make(model=model) for detector in self.detectors]
            figures |= audit.detection(detectors, None if validation is split else validation)
        return figures
